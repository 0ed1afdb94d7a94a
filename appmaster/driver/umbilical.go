package driver

import (
	"context"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/engine"
)

// umbilical is the driver's end of program.Umbilical. It runs in its caller's
// goroutine, so a slow attempt holds up nobody else.
type umbilical struct {
	driver  *driver
	attempt string
}

func (u umbilical) Report(progress *mrpb.Progress) {
	u.driver.inbox.post(engine.Progressed{Attempt: u.attempt, Progress: progress})
}

func (u umbilical) FetchFailed(failure *mrpb.FetchFailure) {
	u.driver.inbox.post(engine.FetchFailed{Attempt: u.attempt, Failure: failure})
}

func (u umbilical) NextMapOutputs(ctx context.Context) ([]*mrpb.MapOutput, error) {
	d := u.driver
	for {
		d.mu.Lock()
		outputs, announced := d.engine.MapOutputs(u.attempt), d.announced
		d.mu.Unlock()
		if len(outputs) > 0 {
			return outputs, nil
		}
		select {
		case <-announced:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
