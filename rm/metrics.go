package rm

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weftmr/weft/api/platformpb"
)

const nodesWantedHelp = "Nodes of the present average size that would hold all that runs or waits."

// gauges holds all that newGauge has made.
var gauges []*prometheus.Desc

func newGauge(name, help string, labels ...string) *prometheus.Desc {
	gauges = append(gauges, prometheus.NewDesc("weft_rm_"+name, help, labels, nil))
	return gauges[len(gauges)-1]
}

// Every member reports these.
var (
	leaderGauge    = newGauge("leader", "1 if this member leads.")
	termGauge      = newGauge("raft_term", "The latest Raft term that this member knows.")
	votersGauge    = newGauge("raft_voters", "Members that have a vote.")
	committedGauge = newGauge("raft_commit_index", "The last Raft entry that this member knows to be committed.")
	appliedGauge   = newGauge("raft_applied_index", "The last Raft entry that this member has applied.")
	silenceGauge   = newGauge("raft_last_contact_seconds", "Time since this follower heard from a leader.")
)

// Only the leader reports these.
var (
	applicationsGauge = newGauge("applications", "Unfinished applications.", "state")
	pendingAgeGauge   = newGauge("longest_pending_seconds", "Age of the oldest application that has never had an AppMaster.")
	nodesGauge        = newGauge("nodes", "Nodes that the cluster remembers.", "state")
	nodesWantedGauge  = newGauge("nodes_wanted", nodesWantedHelp)
	containersGauge   = newGauge("containers", "Containers granted or running.")
	memoryGauge       = newGauge("memory_bytes", "Memory of the nodes that are not lost.", "kind")
	vcoresGauge       = newGauge("vcores", "Virtual cores of the nodes that are not lost.", "kind")
	queueMemoryGauge  = newGauge("queue_memory_bytes", "Memory of a queue and those below it.", "queue", "kind")
	queueVCoresGauge  = newGauge("queue_vcores", "Virtual cores of a queue and those below it.", "queue", "kind")
	queueAppsGauge    = newGauge("queue_applications", "Applications in a queue and those below it.", "queue", "state")
)

// metrics is a prometheus.Collector. Its counters and histograms tell what this
// process did as leader.
type metrics struct {
	server                                                    *Server
	submitted, launched, preempted, masterFailures, nodesLost prometheus.Counter
	finished                                                  *prometheus.CounterVec
	commits                                                   prometheus.Histogram
	allocations                                               *prometheus.HistogramVec
}

func newMetrics(s *Server) *metrics {
	options := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: "weft_rm_" + name + "_total", Help: help}
	}
	m := &metrics{
		server:         s,
		submitted:      prometheus.NewCounter(options("applications_submitted", "Applications accepted.")),
		launched:       prometheus.NewCounter(options("containers_launched", "Containers sent to nodes.")),
		preempted:      prometheus.NewCounter(options("containers_preempted", "Containers stopped to make room for other work.")),
		masterFailures: prometheus.NewCounter(options("appmaster_failures", "AppMasters that ended without finishing.")),
		nodesLost:      prometheus.NewCounter(options("nodes_lost", "Nodes that timed out.")),
		finished:       prometheus.NewCounterVec(options("applications_finished", "Applications finished."), []string{"outcome"}),
		commits: prometheus.NewHistogram(prometheus.HistogramOpts{
			Name: "weft_rm_raft_commit_duration_seconds", Help: "Time from proposing a Raft entry to applying it.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 4, 8),
		}),
		allocations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "weft_rm_allocation_duration_seconds", Help: "Time that an application waited for its next container.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 12),
		}, []string{"container"}),
	}
	// A series that first appears at 1 shows no increase.
	for _, outcome := range []platformpb.Outcome{platformpb.Outcome_SUCCEEDED, platformpb.Outcome_FAILED, platformpb.Outcome_KILLED} {
		m.finished.WithLabelValues(outcome.String())
	}
	m.allocations.WithLabelValues("appmaster")
	m.allocations.WithLabelValues("task")
	return m
}

func (m *metrics) accumulators() []prometheus.Collector {
	return []prometheus.Collector{m.submitted, m.launched, m.preempted, m.masterFailures, m.nodesLost, m.finished, m.commits, m.allocations}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, accumulator := range m.accumulators() {
		accumulator.Describe(out)
	}
	for _, gauge := range gauges {
		out <- gauge
	}
}

// readings collects gauges, so that the leader's loop never waits for a scraper.
type readings []prometheus.Metric

func (r *readings) add(gauge *prometheus.Desc, value float64, labels ...string) {
	*r = append(*r, prometheus.MustNewConstMetric(gauge, prometheus.GaugeValue, value, labels...))
}

func (r *readings) addResources(memory, vcores *prometheus.Desc, amount *platformpb.Resources, labels ...string) {
	r.add(memory, float64(amount.GetMemoryMb())*(1<<20), labels...)
	r.add(vcores, float64(amount.GetMillicores())/1000, labels...)
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, accumulator := range m.accumulators() {
		accumulator.Collect(out)
	}
	var r readings
	raft := m.server.group.Health()
	r.add(termGauge, float64(m.server.group.Term()))
	r.add(votersGauge, float64(raft.Voters))
	r.add(committedGauge, float64(raft.Committed))
	r.add(appliedGauge, float64(raft.Applied))
	r.add(silenceGauge, raft.Silence.Seconds())
	if l, _ := m.server.current(); l != nil && l.call(l.ctx, func() { l.readWork(&r); l.readNodes(&r) }) == nil {
		r.add(leaderGauge, 1)
	} else {
		r.add(leaderGauge, 0)
	}
	for _, reading := range r {
		out <- reading
	}
}

func (l *leader) readWork(r *readings) {
	states := map[platformpb.Application_State]float64{
		platformpb.Application_PENDING: 0, platformpb.Application_RUNNING: 0, platformpb.Application_FINISHING: 0,
	}
	var longest time.Duration
	for _, a := range l.apps {
		states[a.record.State]++
		if len(a.record.Attempts) == 0 {
			longest = max(longest, time.Since(time.UnixMilli(a.record.SubmittedUnixMs)))
		}
	}
	for state, count := range states {
		r.add(applicationsGauge, count, state.String())
	}
	r.add(pendingAgeGauge, longest.Seconds())
	for _, q := range l.scheduler.Queues() {
		for kind, amount := range map[string]*platformpb.Resources{"guarantee": q.Guarantee, "maximum": q.Maximum, "used": q.Used, "demand": q.Demand} {
			r.addResources(queueMemoryGauge, queueVCoresGauge, amount, q.Name, kind)
		}
		r.add(queueAppsGauge, float64(q.Running), q.Name, platformpb.Application_RUNNING.String())
		r.add(queueAppsGauge, float64(q.Pending), q.Name, platformpb.Application_PENDING.String())
	}
}

func (l *leader) readNodes(r *readings) {
	states := map[NodeState]float64{NodeRunning: 0, NodeUnhealthy: 0, NodeDraining: 0, NodeDisconnected: 0, NodeLost: 0}
	var containers float64
	for _, n := range l.nodes() {
		states[n.State]++
		containers += float64(n.Containers)
	}
	for state, count := range states {
		r.add(nodesGauge, count, string(state))
	}
	r.add(nodesWantedGauge, l.nodesWanted())
	r.add(containersGauge, containers)
	cluster := l.cluster()
	r.addResources(memoryGauge, vcoresGauge, cluster.Capacity, "capacity")
	r.addResources(memoryGauge, vcoresGauge, cluster.Used, "used")
}
