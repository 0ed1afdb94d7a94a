// Package scheduler decides which application gets which node's resources, and
// keeps track of the containers that result. docs/scheduling.md has the rules.
//
// It is pure. Each event is a method call, and Schedule returns the actions
// that follow from the events so far; the same calls always give the same
// actions. The caller owns every clock and stream, and delivers a peer's
// messages only from its latest stream, starting with its report or hello.
// Before that first message it calls Schedule, so that nothing meant for the
// old stream goes to the new one.
//
// Nothing here is stored. A new leader makes a new Scheduler, tells it what
// Raft knows (SetQueues, ExpectNode, AddApplication, RecoverMaster), and learns the rest
// as NodeManagers and AppMasters reconnect.
package scheduler

import (
	"maps"
	"slices"
	"time"

	"github.com/weftmr/weft/rm/queues"
)

// Scheduler is not safe for concurrent use.
type Scheduler struct {
	term   uint64
	serial int // of the last container granted
	turn   uint64
	now    time.Duration

	nodes     map[string]*node
	hosts     map[string][]*node // by host and by ID
	numbering numbering
	pools     pools
	total     Resources // of the usable nodes
	away      int       // nodes that have no stream and are not yet lost
	unheard   int       // those of them that have not reported in this term
	withdrawn int       // nodes that are unhealthy or draining
	closed    []*node   // to new AppMasters

	tree queues.Tree
	// queues starts with root, and has each before its children. strays takes
	// the applications whose queue has been removed as they end.
	queues       []*queue
	named        map[string]*queue
	root, strays *queue

	// An application with unmet demand is in line or, if nothing it wants could
	// be granted even when every task had ended, parked.
	apps map[string]*application
	// wanted counts those in line by the least that they could use.
	wanted   multiset[Resources]
	stopping []*application

	containers map[string]*container
	// admitted holds the applications that have an AppMaster, oldest first.
	admitted []*application
	// largest counts the admitted applications' largest containers.
	largest  multiset[shape]
	promises []promise

	// Since the last round: anything has changed; a node, a queue or an AppMaster has; Tick was called.
	changed, roomChanged, ticked bool
	round                        round
	actions                      []Action
}

// New returns the scheduler for one Raft term, with the queues of a fresh cluster.
func New(term uint64) *Scheduler {
	s := &Scheduler{
		term:       term,
		nodes:      map[string]*node{},
		hosts:      map[string][]*node{},
		apps:       map[string]*application{},
		wanted:     multiset[Resources]{},
		containers: map[string]*container{},
		largest:    multiset[shape]{},
		round:      round{reservations: map[shape]int{}},
	}
	s.SetQueues(queues.OrFresh(nil))
	return s
}

// Schedule grants what it can and returns the actions due. Call it after each
// batch of events. A grant costs O(log nodes + log applications), and the call
// itself one cheap pass over the queues and the applications held by a limit.
func (s *Scheduler) Schedule() []Action {
	s.forgetStopped()
	for s.changed || s.roomChanged {
		if s.roomChanged {
			s.reconsider()
		}
		s.allocate()
		s.changed = false
		// Either of these may take back a grant, which frees its room at once.
		s.breakDeadlock()
		if s.ticked {
			s.ticked = false
			s.reclaim()
		}
	}
	actions := s.actions
	s.actions = nil
	return actions
}

// inOrder returns a map's values by key, wherever their order could show.
func inOrder[V any](m map[string]V) []V {
	values := make([]V, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}
