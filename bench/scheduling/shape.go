package main

import (
	"fmt"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

const (
	applications = 1000
	// fanOut queues at the top each hold as many, all with equal guarantees.
	fanOut = 10
	// A node runs this many containers.
	slots = 8
	// leastNodes leaves most of the cluster to tasks.
	leastNodes = 4 * applications / slots
)

var (
	containerSize = &platformpb.Resources{MemoryMb: 2048, Millicores: 1000}
	nodeSize      = &platformpb.Resources{MemoryMb: slots * containerSize.MemoryMb, Millicores: slots * containerSize.Millicores}
	taskSpec      = &platformpb.LaunchSpec{Command: []string{"task"}}
)

// taskSlots is what the AppMasters leave.
func taskSlots(nodes int) int { return nodes*slots - applications }

func queueDefinitions() (all []api.QueueDefinition) {
	for i := range fanOut {
		all = append(all, api.QueueDefinition{Name: fmt.Sprint("p", i), GuaranteePercent: 100 / fanOut})
	}
	for i := range fanOut * fanOut {
		all = append(all, api.QueueDefinition{Name: leafName(i), GuaranteePercent: 100 / (fanOut * fanOut)})
	}
	return all
}

func leafName(i int) string { return fmt.Sprintf("p%d.q%d", i%fanOut, i/fanOut%fanOut) }

func nodeReport(i int) *platformpb.NodeReport {
	id := fmt.Sprint("node-", i)
	return &platformpb.NodeReport{NodeId: id, Incarnation: 1, Url: "https://" + id + ":8042", Rack: fmt.Sprint("rack-", i/40), Capacity: nodeSize}
}

// endlessDemand is for more containers than any cluster here has.
var endlessDemand = &platformpb.Demand{Asks: []*platformpb.Ask{{Id: 1, Resources: containerSize, Total: 1_000_000}}}
