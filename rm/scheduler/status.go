package scheduler

import (
	"slices"

	"github.com/weftmr/weft/api/platformpb"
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
	// Containers are held, and Asked are those of Demand.
	Containers, Asked int
}

// maxDemand keeps the sum of absurd asks from overflowing.
const maxDemand = 1 << 50

// census is what applications hold and want, beyond what accounts keep track of.
type census struct {
	masters, demand                     Resources
	running, pending, containers, asked int
}

func (c *census) add(o census) {
	c.masters = c.masters.Plus(o.masters)
	c.demand = c.demand.Plus(o.demand).each(func(amount int64) int64 { return min(amount, maxDemand) })
	c.running, c.pending, c.containers = c.running+o.running, c.pending+o.pending, c.containers+o.containers
	c.asked += o.asked
}

func (a *application) census() census {
	c := census{masters: a.mastersUsed, containers: len(a.containers)}
	if a.master != nil {
		c.running = 1
	} else if a.wantsMaster {
		c.pending = 1
	}
	for k := range a.unmetAsks {
		unmet := int64(a.unmet(k))
		c.add(census{demand: k.size.each(func(amount int64) int64 { return min(amount, maxDemand/unmet) * unmet }), asked: int(unmet)})
	}
	return c
}

// Queues lists the queues by name.
func (s *Scheduler) Queues() []QueueStatus {
	sums := make(map[*queue]census, len(s.queues))
	for _, q := range slices.Backward(s.queues) {
		sum, above := sums[q], sums[q.parent]
		for _, a := range q.apps {
			sum.add(a.census())
		}
		above.add(sum)
		sums[q], sums[q.parent] = sum, above
	}
	list := make([]QueueStatus, len(s.tree))
	for i, definition := range s.tree {
		q := s.named[definition.Name]
		sum := sums[q]
		list[i] = QueueStatus{
			Queue:     definition,
			Leaf:      s.tree.IsLeaf(definition.Name),
			Guarantee: s.total.times(q.guarantee).Proto(),
			Maximum:   s.total.times(s.tree.Maximum(definition.Name) / 100).Proto(),
			Used:      q.used.Proto(), Masters: sum.masters.Proto(), Demand: sum.demand.Proto(),
			Running: sum.running, Pending: sum.pending, Containers: sum.containers, Asked: sum.asked,
		}
	}
	return list
}
