package rm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
)

func TestNodesWantedFollowsDemand(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	r := startRig(t, 1, func(c *Config) { c.Metrics = registry })
	want := func(nodes int) {
		t.Helper()
		text := fmt.Sprintf("# HELP weft_rm_nodes_wanted %s\n# TYPE weft_rm_nodes_wanted gauge\nweft_rm_nodes_wanted %d\n", nodesWantedHelp, nodes)
		r.until(fmt.Sprint(nodes, " nodes are wanted"), func() bool {
			return testutil.GatherAndCompare(registry, strings.NewReader(text), "weft_rm_nodes_wanted") == nil
		})
	}
	want(0)
	r.submit(newSpec())
	want(1)

	// A node has 4 GB and 2 cores, and the AppMaster takes a little of each.
	m := r.addNode("n1").nextMaster()
	m.demand(10, resources(128, 1000))
	want(6)
	m.demand(15, resources(2048, 10))
	want(8)
}
