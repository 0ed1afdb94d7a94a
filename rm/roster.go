package rm

import (
	"fmt"
	"iter"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/scheduler"
)

// roster is every node that the cluster remembers. It is kept in Raft and
// includes those lately lost, so that what could ever fit does not change with
// a failover or a reboot.
type roster struct {
	nodes  map[string]*liveNode
	joined signal
	// sums are by selector, and dropped after a change.
	sums map[api.Selector]*rosterSums
}

type liveNode struct {
	record  *statepb.Node
	session *session[platformpb.NodeCommand]

	incarnation uint64
	// status is what this leader makes of reported.
	reported, status *platformpb.NodeStatus
	// drainAsked covers the time until the node's own status says so.
	drainAsked bool
	heard      time.Duration // by the leader's clock
	heardAt    time.Time
}

func (n *liveNode) capacity() scheduler.Resources { return scheduler.ResourcesOf(n.record.Capacity) }

func (n *liveNode) state() NodeState {
	switch {
	case n.record.LostUnixMs != 0:
		return NodeLost
	case n.session == nil:
		return NodeDisconnected
	case n.status.GetProblem() != "":
		return NodeUnhealthy
	case n.status.GetDraining():
		return NodeDraining
	}
	return NodeRunning
}

// maxSelectors bounds the sums that are kept.
const maxSelectors = 1000

type rosterSums struct {
	nodes    int
	capacity scheduler.Resources
	// The greatest amount of each resource on any node, and on any other.
	largest, second scheduler.Resources
}

// sum covers the nodes that have the labels.
func (r *roster) sum(labels api.Selector) *rosterSums {
	if sums := r.sums[labels]; sums != nil {
		return sums
	}
	sums := new(rosterSums)
	for n := range r.having(labels) {
		if n.state() != NodeLost {
			sums.nodes++
			sums.capacity = sums.capacity.Plus(n.capacity())
		}
		sums.second = sums.second.Max(sums.largest.Min(n.capacity()))
		sums.largest = sums.largest.Max(n.capacity())
	}
	if r.sums == nil || len(r.sums) == maxSelectors {
		r.sums = map[api.Selector]*rosterSums{}
	}
	r.sums[labels] = sums
	return sums
}

func (r *roster) having(labels api.Selector) iter.Seq[*liveNode] {
	return func(yield func(*liveNode) bool) {
		for _, n := range r.nodes {
			if labels.Matches(n.record.Labels) && !yield(n) {
				return
			}
		}
	}
}

// largestBeside bounds the containers that could run while a master does.
func (r *roster) largestBeside(master *platformpb.Container, labels api.Selector) scheduler.Resources {
	sums, n := r.sum(labels), r.nodes[master.NodeId]
	if n == nil {
		return sums.largest
	}
	elsewhere, own := sums.largest, n.capacity()
	if own.MemoryMB == elsewhere.MemoryMB {
		elsewhere.MemoryMB = sums.second.MemoryMB
	}
	if own.Millicores == elsewhere.Millicores {
		elsewhere.Millicores = sums.second.Millicores
	}
	return elsewhere.Max(own.Minus(scheduler.ResourcesOf(master.Resources)))
}

// checkFit refuses an application that could not run even on idle nodes. With
// no nodes at all there is no telling, and it is let wait.
func (r *roster) checkFit(spec *platformpb.ApplicationSpec, largestContainer *platformpb.Resources) error {
	master, largest := scheduler.ResourcesOf(spec.MasterResources), scheduler.ResourcesOf(largestContainer)
	labels := api.Selector(spec.Labels)
	var forMaster, forLargest, forEither int
	for n := range r.having(labels) {
		if master.Plus(largest).Fits(n.capacity()) {
			return nil
		}
		fitsMaster, fitsLargest := master.Fits(n.capacity()), largest.Fits(n.capacity())
		if fitsMaster {
			forMaster++
		}
		if fitsLargest {
			forLargest++
		}
		if fitsMaster || fitsLargest {
			forEither++
		}
		if forMaster > 0 && forLargest > 0 && forEither > 1 {
			return nil
		}
	}
	switch most := r.sum(labels).largest; {
	case len(r.nodes) == 0:
		return nil
	case most == scheduler.Resources{}:
		return fmt.Errorf("%w: no node has the labels %s", ErrTooLarge, labels)
	case master.Max(largest).Lacks(most) != "":
		return fmt.Errorf("%w: it needs %s, and no node that it may use has any", ErrTooLarge, master.Max(largest).Lacks(most))
	case forLargest == 0:
		return fmt.Errorf("%w: a task needs %v, and no node has more than %v", ErrTooLarge, largest, most)
	case forMaster == 0:
		return fmt.Errorf("%w: the AppMaster needs %v, and no node has more than %v", ErrTooLarge, master, most)
	default:
		return fmt.Errorf("%w: a task needs %v beside the AppMaster's %v, and the only node that fits either has %v",
			ErrTooLarge, largest, master, most)
	}
}
