// Package web is the HTTP front door of a ResourceManager. api/openapi.yaml
// describes what it serves.
package web

import (
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/gorilla/mux"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm"
)

// Config describes the front door. All but Log are required.
type Config struct {
	RM            *rm.Server
	Jobs          Jobs
	Store         *store.Store
	Authenticator Authenticator
	// Metrics is served at /metrics, and gains the metrics of HTTP itself.
	Metrics *prometheus.Registry
	Log     *slog.Logger
}

type server struct{ Config }

// access says who may use a route, and which member answers.
type access int

const (
	leaderAnswers access = iota
	memberAnswers
	noCredential
)

type route struct {
	method, path string
	access       access
	handle       handler
	// query names the parameters that it takes.
	query []string
}

func (s *server) routes() []route {
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return []route{
		{post, "/api/v1/jobs", leaderAnswers, s.submitJob, nil},
		{get, "/api/v1/jobs", leaderAnswers, answer(s.listJobs), []string{"limit", "page"}},
		{get, "/api/v1/jobs/{id}", leaderAnswers, answer(s.getJob), []string{"wait", "revision"}},
		{post, "/api/v1/jobs/{id}/kill", leaderAnswers, answer(s.killJob), nil},
		{get, "/api/v1/jobs/{id}/counters", leaderAnswers, answer(s.getCounters), nil},
		{get, "/api/v1/jobs/{id}/conf", leaderAnswers, answer(s.getConf), []string{"step"}},
		{get, "/api/v1/jobs/{id}/spec", leaderAnswers, answerProto(s.getSpec), nil},
		{get, "/api/v1/jobs/{id}/plan", leaderAnswers, answerProto(s.getPlan), []string{"step"}},
		{get, "/api/v1/jobs/{id}/tasks", leaderAnswers, answer(s.listTasks), []string{"type", "limit", "page"}},
		{get, "/api/v1/jobs/{id}/output", leaderAnswers, answer(s.getOutput), []string{"lines"}},
		{get, "/api/v1/jobs/{id}/logs", leaderAnswers, answer(s.listLogs), nil},
		{get, "/api/v1/jobs/{id}/logs/{log}", leaderAnswers, s.getLog, []string{"offset"}},

		// Every member reaches the store.
		{put, "/api/v1/artifacts/{sha256}", memberAnswers, s.putArtifact, nil},
		{get, "/api/v1/artifacts/{sha256}", memberAnswers, s.getArtifact, nil},
		{get, "/api/v1/files", memberAnswers, answer(s.statFile), []string{"path"}},
		{del, "/api/v1/files", memberAnswers, s.removeFile, []string{"path", "recursive"}},
		{get, "/api/v1/files/list", memberAnswers, answer(s.listFiles), []string{"path"}},
		{get, "/api/v1/files/content", memberAnswers, s.getFile, []string{"path"}},
		{put, "/api/v1/files/content", memberAnswers, s.putFile, []string{"path", "overwrite"}},

		{get, "/api/v1/cluster", leaderAnswers, answer(s.getCluster), nil},
		{get, "/api/v1/nodes", leaderAnswers, answer(s.listNodes), nil},
		{post, "/api/v1/nodes/{id}/drain", leaderAnswers, s.drainNode, nil},
		{get, "/api/v1/members", leaderAnswers, answer(s.listMembers), nil},
		{post, "/api/v1/members", leaderAnswers, s.addMember, nil},
		{del, "/api/v1/members/{address}", leaderAnswers, s.removeMember, nil},
		{get, "/api/v1/backup", leaderAnswers, s.getBackup, nil},

		{get, "/api/v1/openapi.yaml", memberAnswers, s.getOpenAPI, nil},
		{get, "/metrics", memberAnswers, s.getMetrics, nil},
		{get, "/healthz", noCredential, getHealth, nil},
		{get, "/readyz", noCredential, s.getReadiness, nil},
	}
}

// New returns the handler for a member's HTTP port. Call it once for each rm.Server.
func New(config Config) http.Handler {
	config.Log = cmp.Or(config.Log, slog.Default())
	s := &server{config}
	metrics := newHTTPMetrics(config.Metrics)
	// A request meets front on the member it was sent to, and then leader on
	// the member that leads. Cleaning a path would redirect, turning a POST into a GET.
	front, leader := mux.NewRouter().SkipClean(true), mux.NewRouter().SkipClean(true)
	forward := config.RM.Forward(s.authenticated(leader))
	for _, route := range s.routes() {
		methods := []string{route.method}
		if route.method == http.MethodGet {
			methods = append(methods, http.MethodHead)
		}
		serve := s.endpoint(route.serve)
		if route.access == leaderAnswers {
			leader.Handle(route.path, serve).Methods(methods...)
			serve = forward
		}
		if route.access != noCredential {
			serve = s.authenticated(serve)
		}
		front.Handle(route.path, metrics.measured(route.path, serve)).Methods(methods...)
	}
	unrouted := s.endpoint(func(w http.ResponseWriter, r *http.Request) error { return noRoute(front, w, r) })
	leader.NotFoundHandler, leader.MethodNotAllowedHandler = unrouted, unrouted
	unrouted = metrics.measured("none", s.authenticated(unrouted))
	front.NotFoundHandler, front.MethodNotAllowedHandler = unrouted, unrouted
	return front
}

func (route route) serve(w http.ResponseWriter, r *http.Request) error {
	if err := checkQuery(r, route.query); err != nil {
		return err
	}
	return route.handle(w, r)
}

func noRoute(router *mux.Router, w http.ResponseWriter, r *http.Request) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut, http.MethodDelete} {
		var match mux.RouteMatch
		if router.Match(&http.Request{Method: method, URL: r.URL}, &match) && match.MatchErr == nil {
			allowed = append(allowed, method)
		}
	}
	if allowed == nil {
		return api.CodeNotFound.Errorf("there is nothing at %.200s; /api/v1/openapi.yaml lists what there is", r.URL.Path)
	}
	w.Header().Set("Allow", strings.Join(allowed, ", "))
	return api.CodeMethodNotAllowed.Errorf("%.200s takes %s, not %.20s", r.URL.Path, w.Header().Get("Allow"), r.Method)
}

func (s *server) getOpenAPI(w http.ResponseWriter, r *http.Request) error {
	return s.stream(w, r, "application/yaml", strings.NewReader(api.OpenAPI))
}

func (s *server) getMetrics(w http.ResponseWriter, r *http.Request) error {
	promhttp.HandlerFor(s.Metrics, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	return nil
}

func getHealth(w http.ResponseWriter, _ *http.Request) error {
	_, _ = io.WriteString(w, "ok\n")
	return nil
}

func (s *server) getReadiness(w http.ResponseWriter, r *http.Request) error {
	if s.RM.Ready() != nil {
		// The cause may name members, and this caller has shown no credential.
		return api.CodeUnavailable.Errorf("this ResourceManager knows no leader")
	}
	return getHealth(w, r)
}
