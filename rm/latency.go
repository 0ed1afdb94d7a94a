package rm

import (
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/scheduler"
)

// noteDemand starts or stops the clock on an application's wait for a container.
func (l *leader) noteDemand(appID string) {
	switch a := l.apps[appID]; {
	case !l.scheduler.Wants(appID):
		a.wantingSince = time.Time{}
	case a.wantingSince.IsZero():
		a.wantingSince = time.Now()
	}
}

// measure counts what the scheduler has decided.
func (l *leader) measure(action scheduler.Action) {
	switch action := action.(type) {
	case scheduler.MasterGranted:
		l.noteGrant(action.Container.ApplicationId, "appmaster")
	case scheduler.ToMaster:
		if action.Event.GetGranted() != nil {
			l.noteGrant(action.ApplicationID, "task")
		} else if action.Event.GetExit().GetReason() == platformpb.ContainerExit_PREEMPTED {
			l.server.metrics.preempted.Inc()
		}
	}
}

func (l *leader) noteGrant(appID, kind string) {
	if a := l.apps[appID]; a != nil && !a.wantingSince.IsZero() {
		l.server.metrics.allocations.WithLabelValues(kind).Observe(time.Since(a.wantingSince).Seconds())
		a.wantingSince = time.Time{}
		l.noteDemand(appID)
	}
}
