package yarn

import (
	"cmp"
	"maps"
	"strings"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm"
	"github.com/weftmr/weft/rm/queues"
)

// queueTree shows the queues as the CapacityScheduler's.
type queueTree struct {
	capacity *platformpb.Resources
	// children is by the parent's name, which at the top is empty.
	children map[string][]rm.Queue
}

// rootOf sums up the queues at the top.
func rootOf(all []rm.Queue) rm.Queue {
	root := rm.Queue{Queue: &platformpb.Queue{GuaranteePercent: 100}, Demand: new(platformpb.Resources)}
	for _, q := range all {
		if queues.Parent(q.Name) == "" {
			root.Containers += q.Containers
			root.Asked += q.Asked
			root.Demand.MemoryMb += q.Demand.GetMemoryMb()
			root.Demand.Millicores += q.Demand.GetMillicores()
		}
	}
	return root
}

func (a *API) scheduler(r *Request) (any, error) {
	cluster, clusterErr := a.RM.Cluster(r.Context())
	all, err := a.RM.Queues(r.Context())
	tree := queueTree{cluster.Capacity, map[string][]rm.Queue{}}
	for _, q := range all {
		tree.children[queues.Parent(q.Name)] = append(tree.children[queues.Parent(q.Name)], q)
	}
	return object{"scheduler": object{"schedulerInfo": object{
		"type": "capacityScheduler", "queueName": "root", "queuePath": "root",
		"capacity": 100, "maxCapacity": 100, "usedCapacity": tree.share(cluster.Used),
		"queues": tree.below("", 100, 100),
	}}}, cmp.Or(clusterErr, err)
}

// below describes a queue's children, given its percentages of the cluster.
func (t queueTree) below(parent string, guarantee, maximum float64) object {
	return listOf("queue", t.children[parent], func(q rm.Queue) object {
		used, limit := t.share(q.Used), min(cmp.Or(q.MaximumPercent, 100), maximum)
		shares := object{
			"absoluteCapacity": q.GuaranteePercent, "capacity": percent(q.GuaranteePercent, guarantee),
			"absoluteMaxCapacity": limit, "maxCapacity": percent(limit, maximum),
			// A queue without a guarantee is measured against its maximum.
			"absoluteUsedCapacity": used, "usedCapacity": percent(used, cmp.Or(q.GuaranteePercent, limit)),
		}
		described := object{
			"queueName": strings.TrimPrefix(q.Name, parent+"."), "queuePath": queuePath(q.Name), "state": "RUNNING",
			"numApplications": q.Running + q.Pending, "allocatedContainers": q.Containers, "pendingContainers": q.Asked,
			"resourcesUsed": resource(q.Used), "minEffectiveCapacity": resource(q.Guarantee), "maxEffectiveCapacity": resource(q.Maximum),
			"capacities": object{"queueCapacitiesByPartition": []object{shares}},
		}
		maps.Copy(described, shares)
		shares["partitionName"] = ""
		if q.Leaf {
			maps.Copy(described, object{
				"type": "capacitySchedulerLeafQueueInfo", "numContainers": q.Containers,
				"numActiveApplications": q.Running, "numPendingApplications": q.Pending,
			})
		} else {
			described["queues"] = t.below(q.Name, q.GuaranteePercent, limit)
		}
		return described
	})
}

// share is the percentage of the cluster's memory or cores, whichever is more.
func (t queueTree) share(amount *platformpb.Resources) float64 {
	return max(percent(amount.GetMemoryMb(), t.capacity.GetMemoryMb()), percent(amount.GetMillicores(), t.capacity.GetMillicores()))
}

func percent[N int64 | float64](part, whole N) float64 {
	if whole == 0 {
		return 0
	}
	return 100 * float64(part) / float64(whole)
}
