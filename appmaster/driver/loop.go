package driver

import (
	"context"
	"sync"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/engine"
)

// statusInterval is the least time between two calls of OnStatus.
const statusInterval = 50 * time.Millisecond

// runStep returns once the step has finished or the job has failed.
func (d *driver) runStep(ctx context.Context, start engine.StartStep) error {
	ticker := time.NewTicker(engine.TickInterval)
	defer ticker.Stop()
	d.handle(d.inbox.take()...)
	d.handle(start)
	for {
		if _, finished := d.history.Step(); finished || d.history.Failure() != "" {
			return nil
		}
		select {
		case <-d.inbox.filled:
			d.handle(d.inbox.take()...)
		case <-ticker.C:
			// An attempt whose report is waiting is not silent.
			d.handle(append(d.inbox.take(), engine.Tick{})...)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (d *driver) handle(events ...engine.Event) {
	for _, event := range events {
		for _, action := range d.decide(event) {
			switch action := action.(type) {
			case engine.Demand:
				d.Placement.Demand(action.Demand)
			case engine.Launch:
				d.Placement.Launch(action.Worker, action.Attempt, umbilical{d, action.Attempt.Id})
			case engine.Kill:
				d.Placement.Kill(action.Worker, action.Attempt)
			case engine.Release:
				d.Placement.Release(action.Worker)
			}
		}
	}
}

// decide asks the engine, and carries out the actions that concern only the
// driver's own state.
func (d *driver) decide(event engine.Event) []engine.Action {
	d.mu.Lock()
	defer d.mu.Unlock()
	if progressed, ok := event.(engine.Progressed); ok {
		d.history.Progress(progressed.Attempt, progressed.Progress)
		signal(d.changed)
	}
	actions := d.engine.Handle(time.Now(), event)
	var records []*mrpb.Record
	for _, action := range actions {
		switch action := action.(type) {
		case engine.Record:
			records = append(records, action.Record)
		case engine.Announce:
			close(d.announced)
			d.announced = make(chan struct{})
		}
	}
	d.apply(records...)
	return actions
}

func (d *driver) pushStatus(ctx context.Context) {
	for {
		select {
		case <-d.changed:
		case <-ctx.Done():
			return
		}
		d.mu.Lock()
		status := d.history.Status()
		d.mu.Unlock()
		d.OnStatus(status)
		select {
		case <-time.After(statusInterval):
		case <-ctx.Done():
		}
	}
}

// inbox is a queue without a bound, so that neither the loop nor those who
// post to it ever wait for the other.
type inbox struct {
	// filled holds a token while events may be waiting.
	filled chan struct{}

	mu     sync.Mutex
	events []engine.Event
	closed bool
}

func newInbox() *inbox { return &inbox{filled: make(chan struct{}, 1)} }

func (in *inbox) post(event engine.Event) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if !in.closed {
		in.events = append(in.events, event)
		signal(in.filled)
	}
}

func (in *inbox) take() []engine.Event {
	in.mu.Lock()
	defer in.mu.Unlock()
	events := in.events
	in.events = nil
	return events
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.events, in.closed = nil, true
}

func signal(token chan<- struct{}) {
	select {
	case token <- struct{}{}:
	default:
	}
}
