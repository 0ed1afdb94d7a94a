package rm

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/weftmr/weft/api/platformpb"
)

const nodesWantedHelp = "Nodes of the present average size that would hold all that runs or waits."

var (
	leaderGauge       = prometheus.NewDesc("weft_rm_leader", "1 if this member leads.", nil, nil)
	termGauge         = prometheus.NewDesc("weft_rm_raft_term", "The latest Raft term that this member knows.", nil, nil)
	applicationsGauge = prometheus.NewDesc("weft_rm_applications", "Unfinished applications.", []string{"state"}, nil)
	nodesGauge        = prometheus.NewDesc("weft_rm_nodes", "Nodes that the cluster remembers.", []string{"state"}, nil)
	nodesWantedGauge  = prometheus.NewDesc("weft_rm_nodes_wanted", nodesWantedHelp, nil, nil)
	containersGauge   = prometheus.NewDesc("weft_rm_containers", "Containers granted or running.", nil, nil)
	memoryGauge       = prometheus.NewDesc("weft_rm_memory_bytes", "Memory of the nodes that are not lost.", []string{"kind"}, nil)
	vcoresGauge       = prometheus.NewDesc("weft_rm_vcores", "Virtual cores of the nodes that are not lost.", []string{"kind"}, nil)
)

// metrics is a prometheus.Collector. Counters count what this process did as
// leader, and only the leader reports the gauges of the cluster.
type metrics struct {
	server                                         *Server
	submitted, launched, masterFailures, nodesLost prometheus.Counter
	finished                                       *prometheus.CounterVec
}

func newMetrics(s *Server) *metrics {
	options := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: "weft_rm_" + name + "_total", Help: help}
	}
	return &metrics{
		server:         s,
		submitted:      prometheus.NewCounter(options("applications_submitted", "Applications accepted.")),
		launched:       prometheus.NewCounter(options("containers_launched", "Containers sent to nodes.")),
		masterFailures: prometheus.NewCounter(options("appmaster_failures", "AppMasters that ended without finishing.")),
		nodesLost:      prometheus.NewCounter(options("nodes_lost", "Nodes that timed out.")),
		finished:       prometheus.NewCounterVec(options("applications_finished", "Applications finished."), []string{"outcome"}),
	}
}

func (m *metrics) counters() []prometheus.Collector {
	return []prometheus.Collector{m.submitted, m.launched, m.masterFailures, m.nodesLost, m.finished}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, counter := range m.counters() {
		counter.Describe(out)
	}
	for _, gauge := range []*prometheus.Desc{leaderGauge, termGauge, applicationsGauge, nodesGauge, nodesWantedGauge, containersGauge, memoryGauge, vcoresGauge} {
		out <- gauge
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, counter := range m.counters() {
		counter.Collect(out)
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(termGauge, float64(m.server.group.Term()))

	var cluster Cluster
	var nodes []Node
	var nodesWanted float64
	apps := map[platformpb.Application_State]float64{
		platformpb.Application_PENDING: 0, platformpb.Application_RUNNING: 0, platformpb.Application_FINISHING: 0,
	}
	l, _ := m.server.current()
	if l == nil || l.call(l.ctx, func() {
		cluster, nodes, nodesWanted = l.cluster(), l.nodes(), l.nodesWanted()
		for _, a := range l.apps {
			apps[a.record.State]++
		}
	}) != nil {
		gauge(leaderGauge, 0)
		return
	}
	gauge(leaderGauge, 1)
	for state, count := range apps {
		gauge(applicationsGauge, count, state.String())
	}
	states := map[NodeState]float64{NodeRunning: 0, NodeUnhealthy: 0, NodeDraining: 0, NodeDisconnected: 0, NodeLost: 0}
	var containers float64
	for _, n := range nodes {
		states[n.State]++
		containers += float64(n.Containers)
	}
	for state, count := range states {
		gauge(nodesGauge, count, string(state))
	}
	gauge(nodesWantedGauge, nodesWanted)
	gauge(containersGauge, containers)
	for kind, amount := range map[string]*platformpb.Resources{"capacity": cluster.Capacity, "used": cluster.Used} {
		gauge(memoryGauge, float64(amount.MemoryMb)*(1<<20), kind)
		gauge(vcoresGauge, float64(amount.Millicores)/1000, kind)
	}
}
