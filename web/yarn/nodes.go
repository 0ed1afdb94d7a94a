package yarn

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/rm"
)

var nodeStates = []string{"NEW", "RUNNING", "UNHEALTHY", "DECOMMISSIONING", "DECOMMISSIONED", "LOST", "REBOOTED", "SHUTDOWN"}

func nodeState(node rm.Node) string {
	switch node.State {
	case rm.NodeDraining:
		return "DECOMMISSIONING"
	case rm.NodeDisconnected:
		return "RUNNING" // YARN says so until a silent node is lost
	}
	return string(node.State)
}

func (a *API) countNodes(ctx context.Context) (map[string]int, error) {
	nodes, err := a.RM.Nodes(ctx)
	counts := map[string]int{}
	for _, node := range nodes {
		counts[nodeState(node)]++
	}
	return counts, err
}

func (a *API) listNodes(r *Request) (any, error) {
	states, err := r.choices(nodeStates, "states")
	if err != nil {
		return nil, err
	}
	nodes, err := a.RM.Nodes(r.Context())
	nodes = slices.DeleteFunc(nodes, func(node rm.Node) bool { return !among(states, nodeState(node)) })
	return object{"nodes": listOf("node", nodes, describeNode)}, err
}

func (a *API) getNode(r *Request) (any, error) {
	nodes, err := a.nodesByID(r.Context())
	node, found := nodes[r.Vars["node"]]
	if err == nil && !found {
		err = api.CodeNotFound.Errorf("there is no node %.100s", r.Vars["node"])
	}
	return object{"node": describeNode(node)}, err
}

func (a *API) nodesByID(ctx context.Context) (map[string]rm.Node, error) {
	nodes, err := a.RM.Nodes(ctx)
	byID := make(map[string]rm.Node, len(nodes))
	for _, node := range nodes {
		byID[node.ID] = node
	}
	return byID, err
}

// address is HOST:PORT, and empty for a node that has been forgotten.
func address(node rm.Node) string { return strings.TrimPrefix(node.URL, "https://") }

func rack(node rm.Node) string {
	return "/" + strings.TrimPrefix(cmp.Or(node.Rack, "default-rack"), "/")
}

func describeNode(node rm.Node) object {
	described := object{
		"id": node.ID, "rack": rack(node), "state": nodeState(node),
		"nodeHostName": (&url.URL{Host: address(node)}).Hostname(), "nodeHTTPAddress": address(node),
		"lastHealthUpdate": millis(node.LastHeard), "healthReport": node.Problem, "version": hadoopVersion,
		"numContainers": node.Containers,
		"usedMemoryMB":  node.Used.GetMemoryMb(), "availMemoryMB": max(node.Capacity.GetMemoryMb()-node.Used.GetMemoryMb(), 0),
		"usedVirtualCores": cores(node.Used), "availableVirtualCores": max(cores(node.Capacity)-cores(node.Used), 0),
		"usedResource": resource(node.Used), "totalResource": resource(node.Capacity),
	}
	if len(node.Labels) > 0 {
		described["nodeLabels"] = node.Labels
	}
	return described
}
