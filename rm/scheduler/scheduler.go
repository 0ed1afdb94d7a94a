// Package scheduler decides which application gets which node's resources, and
// keeps track of the containers that result.
//
// It is pure. Each event is a method call, and Schedule returns the actions
// that follow from the events so far; the same calls always give the same
// actions. The caller owns every clock and stream, and delivers a peer's
// messages only from its latest stream, starting with its report or hello.
// Before that first message it calls Schedule, so that nothing meant for the
// old stream goes to the new one.
//
// Nothing here is stored. A new leader makes a new Scheduler, tells it what
// Raft knows (ExpectNode, AddApplication, RecoverMaster), and learns the rest
// as NodeManagers and AppMasters reconnect.
package scheduler

import (
	"maps"
	"slices"

	"github.com/weftmr/weft/rm/queues"
)

// Scheduler is not safe for concurrent use.
type Scheduler struct {
	term   uint64
	serial int // of the last container granted

	nodes     map[string]*node
	index     nodeIndex
	total     Resources // of the usable nodes
	away      int       // nodes that have no stream and are not yet lost
	unheard   int       // those of them that have not reported in this term
	withdrawn int       // nodes that are unhealthy or draining

	apps map[string]*application
	// An application with unmet demand is in queue or, if nothing it wants
	// could be granted even when every task had ended, in parked.
	queue  queue
	parked []*application
	// roomChanged is set when a node or an AppMaster comes or goes.
	roomChanged bool
	turn        uint64
	stopping    []*application

	containers map[string]*container
	// admitted holds the applications that have an AppMaster, oldest first.
	admitted []*application
	// largest counts the admitted applications by their largest container.
	largest map[Resources]int
	// coordinators is what is held by AppMasters that expect to ask for more.
	coordinators Resources

	tree    queues.Tree
	actions []Action
}

// New returns the scheduler for one Raft term.
func New(term uint64) *Scheduler {
	return &Scheduler{
		term:       term,
		nodes:      map[string]*node{},
		apps:       map[string]*application{},
		containers: map[string]*container{},
		largest:    map[Resources]int{},
	}
}

// Schedule grants what it can and returns the actions due. Call it after each
// batch of events. A grant costs O(log nodes + log applications), and the call
// itself one cheap pass over the running applications.
func (s *Scheduler) Schedule() []Action {
	s.forgetStopped()
	neediest := s.allocate()
	s.updateGiveBacks(neediest)
	s.breakDeadlock()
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
