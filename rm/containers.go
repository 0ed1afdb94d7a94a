package rm

import (
	"context"

	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/rm/state"
)

// StopContainer stops one of an application's containers, if it still runs. Its
// AppMaster sees it PREEMPTED.
func (s *Server) StopContainer(ctx context.Context, appID, containerID string) error {
	app, err := s.controlled(ctx, appID)
	if err != nil {
		return err
	}
	if state.RunningAttempt(app.Application).GetContainer().GetId() == containerID {
		return invalid("%s is the AppMaster's own container: kill %s instead", containerID, app.Id)
	}
	return s.inspect(ctx, func(l *leader) { l.scheduler.Preempt(app.Id, containerID, "stopped by "+access.FromContext(ctx).User) })
}
