// Package state is the ResourceManager's replicated state machine: the
// applications with their attempts, keys, claims and commit decisions, the
// queues, the tokens and the roster of nodes.
//
// Applying an entry reads no clock and depends on no map's order. A stored
// message is never changed, only replaced, so readers may keep what they get.
package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/queues"
)

// recentLimit is how many finished applications stay here as well as in history.
const recentLimit = 64

// Machine implements raft.FSM. Its other methods may be called at any time.
type Machine struct {
	halted chan error

	mu sync.RWMutex
	// err is set by an entry that cannot be read. Skipping one would make this
	// member differ from the others, so nothing is applied after it.
	err       error
	timestamp int64
	submitted int64
	finished  uint64
	apps      map[string]*platformpb.Application
	recent    []string // the finished ones in apps, oldest first
	keys      map[Key][]string
	claims    claims
	reserved  []*statepb.Reservation
	nodes     map[string]*statepb.Node
	queues    queues.Tree
	// queuesConfigured is the hash of the last configured tree.
	queuesConfigured []byte
	tokens           tokens
}

// Result is what applying an entry gives.
type Result struct {
	// Term is the entry's.
	Term uint64
	// Application is the one concerned, as the entry left it.
	Application *platformpb.Application
	// Attached means that a submission matched an application that exists.
	Attached bool
	Err      error
}

// New returns an empty machine.
func New() *Machine {
	m := &Machine{halted: make(chan error, 1)}
	m.load(new(statepb.Snapshot))
	return m
}

// Halted delivers the error of an entry that this version cannot apply.
func (m *Machine) Halted() <-chan error { return m.halted }

// Apply implements raft.FSM, and returns a Result.
func (m *Machine) Apply(log *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := new(statepb.Entry)
	if m.err == nil {
		m.halt(Decode(fmt.Sprintf("Raft entry %d", log.Index), log.Data, entry))
	}
	if m.err != nil {
		return Result{Err: m.err}
	}
	result := m.apply(entry, log.Term)
	result.Term = log.Term
	return result
}

func (m *Machine) halt(err error) {
	if err != nil {
		m.err = err
		m.halted <- err
	}
}

func (m *Machine) apply(entry *statepb.Entry, term uint64) Result {
	if begin, ok := entry.Change.(*statepb.Entry_Begin); ok {
		m.timestamp = cmp.Or(m.timestamp, begin.Begin)
		return Result{}
	}
	if entry.Term != term {
		return Result{Err: ErrStale}
	}
	switch change := entry.Change.(type) {
	case nil:
		m.halt(fmt.Errorf("a Raft entry holds a change that version %d of the format does not have", Version))
		return Result{Err: m.err}
	case *statepb.Entry_Submit:
		return m.submit(change.Submit, entry.UnixMs)
	case *statepb.Entry_ReserveId:
		return m.reserve(change.ReserveId)
	case *statepb.Entry_Restore:
		return m.restore(change.Restore, entry.UnixMs)
	case *statepb.Entry_Expire:
		for len(m.recent) > 0 && m.apps[m.recent[0]].FinishedUnixMs < change.Expire {
			m.forgetOldest()
		}
	case *statepb.Entry_AddToken:
		return Result{Err: m.addToken(change.AddToken)}
	case *statepb.Entry_RevokeToken:
		return Result{Err: m.revokeToken(change.RevokeToken, entry.UnixMs)}
	case *statepb.Entry_PutNode:
		m.nodes[change.PutNode.Id] = change.PutNode
	case *statepb.Entry_RemoveNode:
		delete(m.nodes, change.RemoveNode)
	case *statepb.Entry_ChangeQueues:
		return Result{Err: m.changeQueues(change.ChangeQueues)}
	case *statepb.Entry_QueueSecret:
		return Result{Err: m.setQueueSecret(change.QueueSecret)}
	default:
		return m.advance(entry)
	}
	return Result{}
}

// Timestamp is the one in this cluster's application IDs.
func (m *Machine) Timestamp() int64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.timestamp
}

// Finished counts the applications that ever finished. See statepb.Submit.
func (m *Machine) Finished() uint64 {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.finished
}

// Application returns nil for one that is unknown or only in history.
func (m *Machine) Application(id string) *platformpb.Application {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.apps[id]
}

// Applications returns the unfinished and the lately finished, oldest first.
func (m *Machine) Applications() []*platformpb.Application {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.sortedApplications()
}

func (m *Machine) sortedApplications() []*platformpb.Application {
	return slices.SortedFunc(maps.Values(m.apps), func(a, b *platformpb.Application) int { return CompareIDs(a.Id, b.Id) })
}

// Nodes returns the roster by ID.
func (m *Machine) Nodes() []*statepb.Node {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.sortedNodes()
}

func (m *Machine) sortedNodes() []*statepb.Node {
	return slices.SortedFunc(maps.Values(m.nodes), func(a, b *statepb.Node) int { return cmp.Compare(a.Id, b.Id) })
}
