package scheduler

import "github.com/weftmr/weft/api/platformpb"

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

// maxDemand keeps the sum of absurd asks from overflowing.
const maxDemand = 1 << 50

// Queues lists the queues by name.
func (s *Scheduler) Queues() []QueueStatus {
	list := make([]QueueStatus, len(s.tree))
	for i, definition := range s.tree {
		q, status := s.named[definition.Name], &list[i]
		var masters, demand Resources
		for _, below := range s.queues {
			if !q.holds(below) {
				continue
			}
			for _, a := range below.apps {
				masters = masters.Plus(a.mastersUsed)
				for k := range a.unmetAsks {
					unmet := int64(a.unmet(k))
					wanted := k.size.each(func(amount int64) int64 { return min(amount, maxDemand/unmet) * unmet })
					demand = demand.Plus(wanted).each(func(amount int64) int64 { return min(amount, maxDemand) })
				}
				if status.Containers += len(a.containers); a.master != nil {
					status.Running++
				} else if a.wantsMaster {
					status.Pending++
				}
			}
		}
		status.Queue, status.Leaf = definition, s.tree.IsLeaf(definition.Name)
		status.Guarantee = s.total.times(q.guarantee).Proto()
		status.Maximum = s.total.times(s.tree.Maximum(definition.Name) / 100).Proto()
		status.Used, status.Masters, status.Demand = q.used.Proto(), masters.Proto(), demand.Proto()
	}
	return list
}
