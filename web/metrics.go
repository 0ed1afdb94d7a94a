package web

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// httpMetrics are labelled by a route's template, so no client can add series.
type httpMetrics struct {
	requests *prometheus.CounterVec
	seconds  *prometheus.HistogramVec
	inFlight prometheus.Gauge
}

func newHTTPMetrics(registry prometheus.Registerer) *httpMetrics {
	metrics := promauto.With(registry)
	return &httpMetrics{
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "weft_http_requests_total", Help: "REST requests answered.",
		}, []string{"route", "method", "code"}),
		seconds: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "weft_http_request_duration_seconds", Help: "Time to answer a REST request, long polls included.",
		}, []string{"route", "method"}),
		inFlight: metrics.NewGauge(prometheus.GaugeOpts{
			Name: "weft_http_requests_in_flight", Help: "REST requests being answered.",
		}),
	}
}

func (m *httpMetrics) measured(route string, next http.Handler) http.Handler {
	labels := prometheus.Labels{"route": route}
	next = promhttp.InstrumentHandlerCounter(m.requests.MustCurryWith(labels), next)
	next = promhttp.InstrumentHandlerDuration(m.seconds.MustCurryWith(labels), next)
	return promhttp.InstrumentHandlerInFlight(m.inFlight, next)
}
