package nm

import (
	"net/http"
	"syscall"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type metrics struct {
	registry                         *prometheus.Registry
	launches, fetches, failedUploads prometheus.Counter
	exits, serviceRequests           *prometheus.CounterVec
	serviceSeconds, serviceBytes     *prometheus.HistogramVec
}

func newMetrics(m *Manager) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("weft_node_", registry))
	counter := func(name, help string) prometheus.Counter {
		return factory.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string, value func() int64) {
		factory.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	flag := func(name, help string, condition func() bool) {
		gauge(name, help, func() (value int64) {
			m.view(func() {
				if condition() {
					value = 1
				}
			})
			return value
		})
	}

	flag("connected", "Whether a leading ResourceManager has accepted the node.", func() bool { return m.connected })
	flag("healthy", "Whether the disk is fit for work.", func() bool { return m.diskProblem == "" })
	flag("draining", "Whether the node is leaving.", func() bool { return m.draining })
	gauge("containers", "Containers that are starting or running.", func() (count int64) {
		m.view(func() { count = int64(m.liveCountLocked()) })
		return count
	})
	gauge("memory_capacity_bytes", "Memory offered to containers.", func() int64 { return m.cfg.MemoryMB << 20 })
	gauge("memory_used_bytes", "Resident memory of the containers.", func() (bytes int64) {
		for _, t := range m.tenants() {
			if process := t.process.Load(); process != nil {
				bytes += process.Stats().MemoryBytes
			}
		}
		return bytes
	})
	gauge("disk_free_bytes", "Free space in the node's directory.", func() int64 {
		free, _ := freeBytes(m.cfg.Dir) // a disk that cannot say has none to give
		return int64(free)
	})
	gauge("disk_size_bytes", "Size of the file system that holds the node's directory.", func() int64 {
		var stat syscall.Statfs_t
		_ = syscall.Statfs(m.cfg.Dir, &stat) // as above
		return int64(stat.Blocks * uint64(stat.Bsize))
	})
	return &metrics{
		registry:      registry,
		launches:      counter("container_launches_total", "Containers started."),
		fetches:       counter("artifact_fetches_total", "Artifacts that were not in the cache."),
		failedUploads: counter("log_upload_failures_total", "Failed tries at storing a container's logs."),
		exits: factory.NewCounterVec(prometheus.CounterOpts{Name: "container_exits_total", Help: "Containers ended, by reason."},
			[]string{"reason"}),
		serviceRequests: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "service_requests_total", Help: "Requests to a service that the node runs for applications, such as the shuffle.",
		}, []string{"service", "code"}),
		serviceSeconds: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "service_duration_seconds", Help: "Time to answer such a request.", Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"service"}),
		serviceBytes: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "service_response_bytes", Help: "Size of the answer to such a request.", Buckets: prometheus.ExponentialBuckets(1<<10, 16, 6),
		}, []string{"service"}),
	}
}

func (m *metrics) measured(service string, next http.Handler) http.Handler {
	labels := prometheus.Labels{"service": service}
	next = promhttp.InstrumentHandlerCounter(m.serviceRequests.MustCurryWith(labels), next)
	next = promhttp.InstrumentHandlerDuration(m.serviceSeconds.MustCurryWith(labels), next)
	return promhttp.InstrumentHandlerResponseSize(m.serviceBytes.MustCurryWith(labels), next)
}
