package pages

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/rm"
)

const (
	activeShown = 20
	recentShown = 5
)

// Cluster is the front page.
func (s *Site) Cluster(r *http.Request) (*View, error) {
	var page struct {
		rm.Cluster
		Members                  []rm.Member
		Running, Pending, Ailing int
		Charts                   []usageChart
		Active, Recent           []row
		MoreActive               bool
	}
	ctx := r.Context()
	cluster, clusterErr := s.RM.Cluster(ctx)
	members, membersErr := s.RM.Members(ctx)
	nodes, nodesErr := s.RM.Nodes(ctx)
	queues, queuesErr := s.RM.Queues(ctx)
	usage, usageErr := s.RM.Usage(ctx)
	active, more, activeErr := s.rows(ctx, rm.Page{Limit: activeShown, Unfinished: true})
	recent, _, recentErr := s.rows(ctx, rm.Page{Limit: recentShown, Match: func(app *platformpb.Application) bool {
		return app.State == platformpb.Application_FINISHED
	}})
	if err := cmp.Or(clusterErr, membersErr, nodesErr, queuesErr, usageErr, activeErr, recentErr); err != nil {
		return nil, err
	}
	page.Cluster, page.Members, page.Active, page.MoreActive, page.Recent = cluster, members, active, more != "", recent
	for _, node := range nodes {
		if node.State != rm.NodeRunning {
			page.Ailing++
		}
	}
	for _, queue := range queues {
		if queue.Leaf {
			page.Running, page.Pending = page.Running+queue.Running, page.Pending+queue.Pending
		}
	}
	page.Charts = []usageChart{
		drawUsage("Memory", usage, func(u rm.Usage) (int64, int64) { return u.UsedMemoryMB, u.MemoryMB }, megabytes),
		drawUsage("CPU", usage, func(u rm.Usage) (int64, int64) { return u.UsedMillicores, u.Millicores },
			func(n int64) string { return cores(n) + " vcores" }),
	}
	return &View{Template: "cluster", Title: "Cluster", Section: "Cluster", Live: true, Data: page}, nil
}

// Nodes lists the nodes, those in trouble first.
func (s *Site) Nodes(r *http.Request) (*View, error) {
	nodes, err := s.RM.Nodes(r.Context())
	order := map[rm.NodeState]int{rm.NodeRunning: 1}
	slices.SortStableFunc(nodes, func(a, b rm.Node) int { return order[a.State] - order[b.State] })
	return &View{Template: "nodes", Title: "Nodes", Section: "Nodes", Live: true, Data: nodes}, err
}

// Node shows one node, with those of its containers whose applications the user may see.
func (s *Site) Node(r *http.Request) (*View, error) {
	type tenant struct {
		*platformpb.Container
		Of row
	}
	var page struct {
		rm.Node
		Tenants  []tenant
		MayDrain bool
	}
	id := mux.Vars(r)["node"]
	nodes, nodesErr := s.RM.Nodes(r.Context())
	active, _, err := s.RM.Applications(r.Context(), rm.Page{Limit: math.MaxInt, Unfinished: true})
	if err := cmp.Or(nodesErr, err); err != nil {
		return nil, err
	}
	at := slices.IndexFunc(nodes, func(node rm.Node) bool { return node.ID == id })
	if at < 0 {
		return nil, api.CodeNotFound.Errorf("node %.200s is not in the cluster: it has left, or was lost over an hour ago", id)
	}
	page.Node = nodes[at]
	page.MayDrain = access.FromContext(r.Context()).IsAdmin() && (page.State == rm.NodeRunning || page.State == rm.NodeUnhealthy)
	for _, app := range active {
		for _, container := range app.Containers {
			if container.NodeId == id {
				page.Tenants = append(page.Tenants, tenant{container, s.row(r.Context(), app)})
			}
		}
	}
	return &View{Template: "node", Title: id, Section: "Nodes", Live: true, Data: page}, nil
}

// Drain gives a node no more work. The node may be gone at once, so it leads to the list.
func (s *Site) Drain(w http.ResponseWriter, r *http.Request) error {
	if err := s.RM.Drain(r.Context(), mux.Vars(r)["node"]); err != nil {
		return err
	}
	return seeOther(w, r, "/nodes")
}

// Queues shows the tree, with each queue's dominant share of the cluster.
func (s *Site) Queues(r *http.Request) (*View, error) {
	type line struct {
		rm.Queue
		Label                                string
		Depth                                int
		UsedX, DemandX, GuaranteeX, MaximumX string
	}
	cluster, clusterErr := s.RM.Cluster(r.Context())
	queues, err := s.RM.Queues(r.Context())
	if err := cmp.Or(clusterErr, err); err != nil {
		return nil, err
	}
	dominant := func(amounts ...*platformpb.Resources) float64 {
		var memory, cpu int64
		for _, amount := range amounts {
			memory, cpu = memory+amount.GetMemoryMb(), cpu+amount.GetMillicores()
		}
		return max(share(memory, cluster.Capacity.MemoryMb), share(cpu, cluster.Capacity.Millicores))
	}
	x := func(share float64) string { return humanize.FtoaWithDigits(100*share, 1) + "%" }
	var lines []line
	for _, q := range queues {
		lines = append(lines, line{
			Queue: q, Label: q.Name[strings.LastIndexByte(q.Name, '.')+1:], Depth: min(strings.Count(q.Name, "."), 4),
			UsedX: x(dominant(q.Used)), DemandX: x(min(dominant(q.Used, q.Demand), dominant(q.Maximum))),
			GuaranteeX: x(dominant(q.Guarantee)), MaximumX: x(dominant(q.Maximum)),
		})
	}
	return &View{Template: "queues", Title: "Queues", Section: "Queues", Live: true, Data: lines}, nil
}
