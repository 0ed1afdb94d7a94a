package rm

import (
	"cmp"
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/history"
	"github.com/weftmr/weft/rm/scheduler"
	"github.com/weftmr/weft/rm/state"
)

// maxBatch is how many events may share one round of scheduling.
const maxBatch = 256

// leader is a Server during one term that it leads.
type leader struct {
	server *Server
	config *Config
	term   uint64
	ctx    context.Context
	stop   context.CancelCauseFunc
	events chan func()
	// arrivals are the events of streams, whose readers do not wait for each.
	arrivals  *mailbox[func()]
	proposals *mailbox[proposal]
	index     *history.Index

	// The rest belongs to the loop.
	scheduler *scheduler.Scheduler
	apps      map[string]*liveApp
	roster    roster
	revision  uint64
	usage     []Usage
	// clock counts ticks rather than real time, so that a pause of this
	// process does not look like the silence of every other.
	clock time.Duration
}

type proposal struct {
	entry  *statepb.Entry
	result chan state.Result
}

// beginTerm starts a leader. Once its first entry is applied, so is every earlier one.
func (s *Server) beginTerm() (*leader, error) {
	timestamp := cmp.Or(s.config.ClusterTimestamp, time.Now().UnixMilli())
	begun := s.append(&statepb.Entry{Change: &statepb.Entry_Begin{Begin: timestamp}})(s.ctx)
	if begun.Err != nil {
		return nil, begun.Err
	}
	l := &leader{
		server:    s,
		config:    &s.config,
		term:      begun.Term,
		events:    make(chan func()),
		arrivals:  newMailbox[func()](),
		proposals: newMailbox[proposal](),
		index:     history.NewIndex(s.archive),
		scheduler: scheduler.New(begun.Term),
		apps:      map[string]*liveApp{},
		roster:    roster{nodes: map[string]*liveNode{}},
		revision:  begun.Term << 32,
	}
	l.ctx, l.stop = context.WithCancelCause(s.ctx)
	l.syncQueues()
	l.inheritNodes(s.machine.Nodes())
	l.inheritApplications(s.machine.Applications())
	s.workers.Go(l.run)
	s.workers.Go(l.submitProposals)
	s.workers.Go(l.retain)
	l.configureQueues()
	return l, nil
}

// append hands an entry to Raft, and returns a function that waits for its result.
func (s *Server) append(entry *statepb.Entry) func(context.Context) state.Result {
	entry.Version, entry.UnixMs = state.Version, time.Now().UnixMilli()
	data, err := proto.Marshal(entry)
	if err != nil {
		return func(context.Context) state.Result { return state.Result{Err: err} }
	}
	timer, wait := prometheus.NewTimer(s.metrics.commits), s.group.Propose(data)
	return func(ctx context.Context) state.Result {
		response, err := wait(ctx)
		if err != nil {
			return state.Result{Err: err}
		}
		timer.ObserveDuration()
		return response.(state.Result)
	}
}

func (l *leader) run() {
	interval := max(l.config.heartbeat()/2, time.Millisecond)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		l.schedule()
		select {
		case event := <-l.events:
			event()
			l.drainEvents()
		case <-l.arrivals.filled:
			for _, event := range l.arrivals.takeAll() {
				event()
			}
		case <-ticker.C:
			l.clock += interval
			l.scheduler.Tick(l.clock)
			l.checkNodes()
			l.checkApplications()
			l.sampleUsage()
		case <-l.ctx.Done():
			for _, a := range l.apps {
				a.stopTimeout()
			}
			return
		}
	}
}

func (l *leader) drainEvents() {
	for range maxBatch {
		select {
		case event := <-l.events:
			event()
		default:
			return
		}
	}
}

// schedule carries out the scheduler's actions.
func (l *leader) schedule() {
	for _, action := range l.scheduler.Schedule() {
		l.measure(action)
		switch action := action.(type) {
		case scheduler.ToNode:
			if start := action.Command.GetStart(); start != nil {
				l.equip(start)
				l.server.metrics.launched.Inc()
			}
			if n := l.roster.nodes[action.NodeID]; n != nil {
				n.session.send(action.Command)
			}
		case scheduler.ToMaster:
			l.apps[action.ApplicationID].session.send(action.Event)
		case scheduler.MasterGranted:
			l.propose(&statepb.Entry{
				ApplicationId: action.Container.ApplicationId,
				Change:        &statepb.Entry_StartAttempt{StartAttempt: action.Container},
			})
		case scheduler.MasterExited:
			l.masterExited(action.Container, action.Exit)
		case scheduler.Stopped:
			a := l.apps[action.ApplicationID]
			a.finalizing = true
			view := l.describe(a)
			l.server.workers.Go(func() { l.finalize(a, view) })
		}
	}
}

// call runs an event on the loop and waits for it. If it fails, the event has not run.
func (l *leader) call(ctx context.Context, event func()) error {
	done := make(chan struct{})
	select {
	case l.events <- func() { event(); close(done) }:
		<-done
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

// post is call for an event that does not matter once the term is over.
func (l *leader) post(event func()) { _ = l.call(l.ctx, event) }

// inspect is call for an event that must see the effects of all before it.
func (l *leader) inspect(ctx context.Context, event func()) error {
	return l.call(ctx, func() {
		l.schedule()
		event()
	})
}

// await waits for a signal from the loop.
func (l *leader) await(ctx context.Context, fired <-chan struct{}) error {
	select {
	case <-fired:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

// propose queues an entry for Raft, in order. Its result comes once the loop
// has caught up with it. An entry can be lost only together with the term.
func (l *leader) propose(entry *statepb.Entry) <-chan state.Result {
	entry.Term = l.term
	result := make(chan state.Result, 1)
	l.proposals.put(proposal{entry, result})
	return result
}

// commit proposes an entry and waits. It is not for the loop.
func (l *leader) commit(ctx context.Context, entry *statepb.Entry) state.Result {
	select {
	case result := <-l.propose(entry):
		return result
	case <-ctx.Done():
		return state.Result{Err: context.Cause(ctx)}
	case <-l.ctx.Done():
		return state.Result{Err: context.Cause(l.ctx)}
	}
}

func (l *leader) submitProposals() {
	_ = l.proposals.deliver(l.ctx, func(p proposal) error { // ends with the term
		wait := l.server.append(p.entry)
		l.server.workers.Go(func() {
			result := wait(l.ctx)
			if result.Application != nil {
				l.post(func() { l.sync(result.Application.Id) })
			} else if p.entry.GetChangeQueues() != nil {
				l.post(l.syncQueues)
			}
			p.result <- result
		})
		return nil
	})
}
