package scheduler

import (
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
)

// QueueStatus is a queue's definition with what it holds and wants, counting
// the queues below it.
type QueueStatus struct {
	*platformpb.Queue
	// Leaf means that it has no children, and so takes applications.
	Leaf bool
	// Guarantee and Maximum are its shares of the nodes now in service.
	Guarantee, Maximum *platformpb.Resources
	// Demand is what is asked for and not yet granted. Masters is a part of Used.
	Used, Masters, Demand *platformpb.Resources
	// Running applications have an AppMaster, and pending ones wait for it.
	Running, Pending int
	Containers       int
}

// SetQueues replaces the tree of queues.
func (s *Scheduler) SetQueues(tree queues.Tree) { s.tree = tree }

// Queues lists the queues by name.
func (s *Scheduler) Queues() []QueueStatus {
	var list []QueueStatus
	for _, q := range s.tree {
		list = append(list, QueueStatus{Queue: q, Leaf: s.tree.IsLeaf(q.Name)})
	}
	return list
}
