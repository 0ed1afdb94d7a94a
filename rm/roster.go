package rm

import (
	"fmt"
	"time"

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
	sums   *rosterSums // nil after a change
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

type rosterSums struct {
	nodes    int
	capacity scheduler.Resources
	// The greatest amount of each resource on any node, and on any other.
	largest, second scheduler.Resources
}

func (r *roster) sum() *rosterSums {
	if r.sums == nil {
		r.sums = new(rosterSums)
		for _, n := range r.nodes {
			if n.state() != NodeLost {
				r.sums.nodes++
				r.sums.capacity = r.sums.capacity.Plus(n.capacity())
			}
			r.sums.second = r.sums.second.Max(r.sums.largest.Min(n.capacity()))
			r.sums.largest = r.sums.largest.Max(n.capacity())
		}
	}
	return r.sums
}

// largestBeside bounds the containers that could run while a master does.
func (r *roster) largestBeside(master *platformpb.Container) scheduler.Resources {
	sums, n := r.sum(), r.nodes[master.NodeId]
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
func (r *roster) checkFit(master, largest scheduler.Resources) error {
	var forMaster, forLargest, forEither int
	for _, n := range r.nodes {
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
	switch most := r.sum().largest; {
	case len(r.nodes) == 0:
		return nil
	case forLargest == 0:
		return fmt.Errorf("%w: a task needs %v, and no node has more than %v", ErrTooLarge, largest, most)
	case forMaster == 0:
		return fmt.Errorf("%w: the AppMaster needs %v, and no node has more than %v", ErrTooLarge, master, most)
	default:
		return fmt.Errorf("%w: a task needs %v beside the AppMaster's %v, and the only node that fits either has %v",
			ErrTooLarge, largest, master, most)
	}
}
