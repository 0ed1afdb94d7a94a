package rm

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/rm/queues"
)

// CheckSubmit gives ErrForbidden unless ctx's user may run applications in a queue.
func (s *Server) CheckSubmit(ctx context.Context, queue string) error {
	if p := access.FromContext(ctx); !p.MaySubmit(s.QueueTree().Lineage(queue)) {
		return fmt.Errorf("%w: %s is not among the submitters of queue %.100s", ErrForbidden, p.User, queues.Canonical(queue))
	}
	return nil
}

// CheckControl gives ErrForbidden unless ctx's user may kill an application, and
// read its logs, settings and output.
func (s *Server) CheckControl(ctx context.Context, app *platformpb.Application) error {
	if !s.mayControl(ctx, app) {
		return fmt.Errorf("%w: only its owner %s or an admin of queue %s may do this with %s, and you are %s",
			ErrForbidden, app.Spec.User, app.Spec.Queue, app.Id, access.FromContext(ctx).User)
	}
	return nil
}

func (s *Server) mayControl(ctx context.Context, app *platformpb.Application) bool {
	return access.FromContext(ctx).MayControl(app.Spec.GetUser(), s.QueueTree().Lineage(app.Spec.GetQueue()))
}

// shown leaves a viewer only the first line of each diagnostic, since the rest quotes logs.
func (s *Server) shown(ctx context.Context, app Application) Application {
	if s.mayControl(ctx, app.Application) {
		return app
	}
	app.Application = proto.CloneOf(app.Application)
	app.Diagnostics, _, _ = strings.Cut(app.Diagnostics, "\n")
	for _, attempt := range app.Attempts {
		attempt.Diagnostics, _, _ = strings.Cut(attempt.Diagnostics, "\n")
	}
	return app
}

func (s *Server) mayView(ctx context.Context, app *platformpb.Application) bool {
	return access.FromContext(ctx).MayView(app.Spec.GetUser(), s.QueueTree().Lineage(app.Spec.GetQueue()))
}

func (s *Server) checkView(ctx context.Context, app *platformpb.Application) error {
	if !s.mayView(ctx, app) {
		return fmt.Errorf("%w: %s is another user's, and %s is not among the viewers of its queue", ErrForbidden, app.Id, access.FromContext(ctx).User)
	}
	return nil
}

// controlled returns an application that ctx's user may change.
func (s *Server) controlled(ctx context.Context, id string) (Application, error) {
	app, err := s.Application(ctx, id)
	if err == nil {
		err = s.CheckControl(ctx, app.Application)
	}
	return app, err
}
