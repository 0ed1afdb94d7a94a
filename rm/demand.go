package rm

import (
	"math"

	"github.com/weftmr/weft/rm/scheduler"
)

// nodesWanted is how many nodes of the present average size would hold all that
// runs or waits. An autoscaler can use it as it is.
func (l *leader) nodesWanted() float64 {
	var wanted scheduler.Resources
	for _, queue := range l.scheduler.Queues() {
		if queue.Leaf {
			wanted = wanted.Plus(scheduler.ResourcesOf(queue.Used)).Plus(scheduler.ResourcesOf(queue.Demand))
		}
	}
	present := l.roster.sum("")
	if present.nodes == 0 {
		return float64(min(wanted.MemoryMB, 1))
	}
	nodesFor := func(amount, capacity int64) float64 {
		return math.Ceil(float64(amount) * float64(present.nodes) / float64(capacity))
	}
	return max(nodesFor(wanted.MemoryMB, present.capacity.MemoryMB), nodesFor(wanted.Millicores, present.capacity.Millicores))
}
