package rm

import (
	"context"
	"errors"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

// noteExit looks out for a container that ran on, on a cut-off node, while its
// application was finalized. Now that it has ended, what it left can go for good.
func (l *leader) noteExit(exit *platformpb.ContainerExit) {
	id, err := api.ParseAppID(exit.ContainerId)
	if err != nil {
		return
	}
	if a := l.apps[id.String()]; a == nil {
		l.tidy(id.String())
	} else if a.finalizing {
		a.outlived = true
	}
}

// tidy tries once. What it misses goes when the application's record expires.
func (l *leader) tidy(id string) {
	l.server.workers.Go(func() {
		app, err := l.server.record(l.ctx, id)
		if finalizer := l.config.Finalizers[app.GetSpec().GetType()]; finalizer != nil && app.State == platformpb.Application_FINISHED {
			secrets, _ := l.server.Secrets(app.Spec) // as in finalize
			err = l.server.confined(l.ctx, app, func(ctx context.Context) error {
				return finalizer.Tidy(ctx, Application{Application: app, Secrets: secrets})
			})
		}
		if err != nil && !errors.Is(err, ErrNotFound) && l.ctx.Err() == nil {
			l.config.Log.Warn("cannot clean up after a container that outlived its application", "application", id, "error", err)
		}
	})
}
