package appclient

import (
	"sync"

	"github.com/weftmr/weft/api/platformpb"
)

// ledger is all that the AppMaster has said and been told. A leader may have
// heard any part of it or none, so each new stream starts from the whole of it.
type ledger struct {
	// changed wakes the sender, and received the caller of Next.
	changed, received signal

	mu sync.Mutex
	// held has the grants whose exit has not been seen.
	held   map[string]*grant
	demand *platformpb.Demand
	report *platformpb.MasterReport
	// unsent is in the order said, which matters between a demand and a release.
	unsent       []*platformpb.MasterMessage
	reportUnsent bool
	unread       []*platformpb.MasterEvent
}

type grant struct {
	container *platformpb.Container
	released  bool
}

type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

func newLedger() *ledger {
	return &ledger{
		changed:  make(signal, 1),
		received: make(signal, 1),
		held:     map[string]*grant{},
		demand:   new(platformpb.Demand),
		report:   new(platformpb.MasterReport),
	}
}

func (l *ledger) sayLocked(message *platformpb.MasterMessage) {
	l.unsent = append(l.unsent, message)
	l.changed.raise()
}

// startOver repeats no launch: a hello voids the grants whose launch did not
// arrive, and their exits say so.
func (l *ledger) startOver() {
	l.mu.Lock()
	defer l.mu.Unlock()
	hello := new(platformpb.MasterHello)
	l.unsent, l.reportUnsent = nil, true
	l.sayLocked(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Hello{Hello: hello}})
	l.sayLocked(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Demand{Demand: l.demand}})
	for _, held := range l.held {
		hello.Containers = append(hello.Containers, held.container)
		if held.released {
			l.sayReleaseLocked(held.container.Id)
		}
	}
}

func (l *ledger) sayReleaseLocked(id string) {
	l.sayLocked(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Release{Release: id}})
}

func (l *ledger) takeUnsent() []*platformpb.MasterMessage {
	l.mu.Lock()
	defer l.mu.Unlock()
	messages := l.unsent
	if l.reportUnsent {
		messages = append(messages, &platformpb.MasterMessage{Body: &platformpb.MasterMessage_Report{Report: l.report}})
	}
	l.unsent, l.reportUnsent = nil, false
	return messages
}

func (l *ledger) setDemand(demand *platformpb.Demand) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.demand = demand
	l.sayLocked(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Demand{Demand: demand}})
}

func (l *ledger) launch(id string, spec *platformpb.LaunchSpec) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.held[id]; held != nil && !held.released {
		l.sayLocked(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Launch{Launch: &platformpb.Launch{ContainerId: id, Spec: spec}}})
	}
}

func (l *ledger) release(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if held := l.held[id]; held != nil && !held.released {
		held.released = true
		l.sayReleaseLocked(id)
	}
}

func (l *ledger) setReport(report *platformpb.MasterReport) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.report, l.reportUnsent = report, true
	l.changed.raise()
}

func (l *ledger) repeatReport() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.reportUnsent = true
}

// receive drops a grant that is already held, and an exit of one that is not.
func (l *ledger) receive(event *platformpb.MasterEvent) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch body := event.Body.(type) {
	case *platformpb.MasterEvent_Granted:
		if l.held[body.Granted.Id] != nil {
			return
		}
		l.held[body.Granted.Id] = &grant{container: body.Granted}
	case *platformpb.MasterEvent_Exit:
		id := body.Exit.ContainerId
		l.sayLocked(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_AcknowledgeExit{AcknowledgeExit: id}})
		if l.held[id] == nil {
			return
		}
		delete(l.held, id)
	}
	l.unread = append(l.unread, event)
	l.received.raise()
}

func (l *ledger) nextEvent() *platformpb.MasterEvent {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unread) == 0 {
		return nil
	}
	event := l.unread[0]
	l.unread = l.unread[1:]
	return event
}
