package yarn

import (
	"cmp"
	"context"
	"path"
	"runtime/debug"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/rm"
)

// clusterInfo says ACTIVE on every member, since every member serves every request.
func (a *API) clusterInfo(r *Request) (any, error) {
	cluster, err := a.RM.Cluster(r.Context())
	build, _ := debug.ReadBuildInfo()
	return object{"clusterInfo": object{
		"id": cluster.Timestamp, "startedOn": millis(a.Started), "state": "STARTED", "haState": "ACTIVE",
		"resourceManagerVersion": hadoopVersion, "resourceManagerBuildVersion": "Weft " + build.Main.Version, "hadoopVersion": hadoopVersion,
	}}, err
}

func (a *API) historyInfo(*Request) (any, error) {
	return object{"historyInfo": object{"startedOn": millis(a.Started), "hadoopVersion": hadoopVersion}}, nil
}

func (a *API) clusterMetrics(r *Request) (any, error) {
	cluster, clusterErr := a.RM.Cluster(r.Context())
	queues, queuesErr := a.RM.Queues(r.Context())
	nodes, nodesErr := a.countNodes(r.Context())
	// Like the queues' counts, these name no application, and so cover all users'.
	states, submitted := map[api.State]int{}, 0
	appsErr := a.eachApp(access.NewContext(r.Context(), access.Root), func(app *platformpb.Application) {
		states[apps.State(app)]++
		submitted++
	})
	root := rootOf(queues)
	return object{"clusterMetrics": object{
		"appsSubmitted": submitted, "appsPending": states[api.Pending], "appsRunning": states[api.Running],
		"appsCompleted": states[api.Succeeded], "appsFailed": states[api.Failed], "appsKilled": states[api.Killed],

		"totalMB": cluster.Capacity.GetMemoryMb(), "totalVirtualCores": cores(cluster.Capacity),
		"allocatedMB": cluster.Used.GetMemoryMb(), "allocatedVirtualCores": cores(cluster.Used),
		"availableMB":           max(cluster.Capacity.GetMemoryMb()-cluster.Used.GetMemoryMb(), 0),
		"availableVirtualCores": max(cores(cluster.Capacity)-cores(cluster.Used), 0),
		"pendingMB":             root.Demand.MemoryMb, "pendingVirtualCores": cores(root.Demand),
		"containersAllocated": root.Containers, "containersPending": root.Asked,
		// Room that is kept for a large request belongs to nobody until it is granted.
		"reservedMB": 0, "reservedVirtualCores": 0, "containersReserved": 0,

		"totalNodes":  nodes["RUNNING"] + nodes["UNHEALTHY"] + nodes["DECOMMISSIONING"] + nodes["LOST"],
		"activeNodes": nodes["RUNNING"], "unhealthyNodes": nodes["UNHEALTHY"], "decommissioningNodes": nodes["DECOMMISSIONING"], "lostNodes": nodes["LOST"],
		// A node that leaves is forgotten.
		"decommissionedNodes": 0, "rebootedNodes": 0, "shutdownNodes": 0,
	}}, cmp.Or(clusterErr, queuesErr, nodesErr, appsErr)
}

// eachApp visits all that ctx's user may see, and collects none.
func (a *API) eachApp(ctx context.Context, visit func(*platformpb.Application)) error {
	_, _, err := a.RM.Applications(ctx, rm.Page{Match: func(app *platformpb.Application) bool {
		visit(app)
		return false
	}})
	return err
}

// beans serves the one bean that monitors read.
func (a *API) beans(r *Request) (any, error) {
	const name = "Hadoop:service=ResourceManager,name=ClusterMetrics"
	pattern := cmp.Or(r.URL.Query().Get("qry"), "*")
	if matches, _ := path.Match(pattern, name); !matches {
		return object{"beans": []object{}}, nil
	}
	nodes, err := a.countNodes(r.Context())
	return object{"beans": []object{{
		"name": name, "modelerType": "ClusterMetrics",
		"NumActiveNMs": nodes["RUNNING"], "NumUnhealthyNMs": nodes["UNHEALTHY"], "NumDecommissioningNMs": nodes["DECOMMISSIONING"], "NumLostNMs": nodes["LOST"],
	}}}, err
}
