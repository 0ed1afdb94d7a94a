// Package web is the HTTP front door of a ResourceManager. api/openapi.yaml
// describes what it serves.
package web

import (
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/gorilla/mux"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm"
	"github.com/weftmr/weft/web/pages"
	"github.com/weftmr/weft/web/yarn"
)

// Config describes the front door. All but the logs are required.
type Config struct {
	RM    *rm.Server
	Apps  *apps.Service
	Jobs  Jobs
	Store *store.Store
	// Metrics is served at /metrics, and gains the metrics of HTTP itself.
	Metrics *prometheus.Registry
	Log     *slog.Logger
	// Audit is told of changes and denials. It defaults to Log.
	Audit *slog.Logger
}

type server struct{ Config }

// answerer says which member serves a route.
type answerer int

const (
	leaderAnswers answerer = iota
	memberAnswers
)

type route struct {
	method, path string
	audience     audience
	answerer     answerer
	handle       handler
	// query names the parameters that it takes.
	query []string
}

func (s *server) routes() []route {
	const get, post, put, del = http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete
	return []route{
		{post, "/api/v1/jobs", users, leaderAnswers, s.submitJob, nil},
		{get, "/api/v1/jobs", users, leaderAnswers, answer(s.listJobs), []string{"limit", "page"}},
		{get, "/api/v1/jobs/{id}", users, leaderAnswers, answer(s.getJob), []string{"wait", "revision"}},
		{post, "/api/v1/jobs/{id}/kill", owners, leaderAnswers, answer(s.killJob), nil},
		{put, "/api/v1/jobs/{id}/queue", owners, leaderAnswers, s.moveJob, nil},
		{put, "/api/v1/jobs/{id}/priority", owners, leaderAnswers, s.setJobPriority, nil},
		{get, "/api/v1/jobs/{id}/counters", users, leaderAnswers, answer(s.getCounters), nil},
		{get, "/api/v1/jobs/{id}/diagnosis", users, leaderAnswers, answer(s.getDiagnosis), nil},
		{get, "/api/v1/jobs/{id}/conf", owners, leaderAnswers, answer(s.getConf), []string{"step"}},
		{get, "/api/v1/jobs/{id}/spec", owners, leaderAnswers, answerProto(s.getSpec), nil},
		{get, "/api/v1/jobs/{id}/plan", owners, leaderAnswers, answerProto(s.getPlan), []string{"step"}},
		{get, "/api/v1/jobs/{id}/tasks", users, leaderAnswers, answer(s.listTasks), []string{"type", "limit", "page"}},
		{get, "/api/v1/jobs/{id}/output", owners, leaderAnswers, answer(s.getOutput), []string{"lines"}},
		{get, "/api/v1/jobs/{id}/logs", owners, leaderAnswers, answer(s.listLogs), nil},
		{get, "/api/v1/jobs/{id}/logs/{log}", owners, leaderAnswers, s.getLog, []string{"offset"}},

		{post, "/api/v1/applications", users, leaderAnswers, s.submitApplication, nil},
		{get, "/api/v1/applications", users, leaderAnswers, answer(s.listApplications), []string{"type", "limit", "page"}},
		{get, "/api/v1/applications/{id}", users, leaderAnswers, answer(s.getApplication), []string{"wait", "revision"}},
		{post, "/api/v1/applications/{id}/kill", owners, leaderAnswers, answer(s.killApplication), nil},
		{get, "/api/v1/applications/{id}/logs", owners, leaderAnswers, answer(s.listLogs), nil},
		{get, "/api/v1/applications/{id}/logs/{log}", owners, leaderAnswers, s.getLog, []string{"offset"}},

		// Every member reaches the store.
		{put, "/api/v1/artifacts/{sha256}", users, memberAnswers, s.putArtifact, nil},
		{get, "/api/v1/artifacts/{sha256}", users, memberAnswers, s.getArtifact, nil},
		{get, "/api/v1/files", users, memberAnswers, answer(s.statFile), []string{"path"}},
		{del, "/api/v1/files", users, memberAnswers, s.removeFile, []string{"path", "recursive"}},
		{get, "/api/v1/files/list", users, memberAnswers, answer(s.listFiles), []string{"path"}},
		{get, "/api/v1/files/content", users, memberAnswers, s.getFile, []string{"path"}},
		{put, "/api/v1/files/content", users, memberAnswers, s.putFile, []string{"path", "overwrite"}},

		{get, "/api/v1/cluster", users, leaderAnswers, answer(s.getCluster), nil},
		{get, "/api/v1/nodes", users, leaderAnswers, answer(s.listNodes), nil},
		{post, "/api/v1/nodes/{id}/drain", admins, leaderAnswers, s.drainNode, nil},
		{get, "/api/v1/members", users, leaderAnswers, answer(s.listMembers), nil},
		{post, "/api/v1/members", admins, leaderAnswers, s.addMember, nil},
		{del, "/api/v1/members/{address}", admins, leaderAnswers, s.removeMember, nil},
		{get, "/api/v1/backup", admins, leaderAnswers, s.getBackup, nil},

		{post, "/api/v1/tokens", admins, leaderAnswers, s.createToken, nil},
		{get, "/api/v1/tokens", admins, leaderAnswers, answer(s.listTokens), nil},
		{del, "/api/v1/tokens/{id}", admins, leaderAnswers, s.revokeToken, nil},

		{get, "/api/v1/queues", users, leaderAnswers, answer(s.listQueues), nil},
		{put, "/api/v1/queues", admins, leaderAnswers, s.replaceQueues, nil},
		{put, "/api/v1/queues/{name}", admins, leaderAnswers, s.putQueue, nil},
		{del, "/api/v1/queues/{name}", admins, leaderAnswers, s.removeQueue, nil},
		{put, "/api/v1/queues/{name}/secrets/{secret}", admins, leaderAnswers, s.putQueueSecret, nil},
		{del, "/api/v1/queues/{name}/secrets/{secret}", admins, leaderAnswers, s.removeQueueSecret, nil},

		{get, "/api/v1/openapi.yaml", users, memberAnswers, s.getOpenAPI, nil},
		{get, "/metrics", scrapers, memberAnswers, s.getMetrics, nil},
		{get, "/healthz", anyone, memberAnswers, getHealth, nil},
		{get, "/readyz", anyone, memberAnswers, s.getReadiness, nil},
	}
}

// New returns the handler for a member's HTTP port. Call it once for each rm.Server.
func New(config Config) http.Handler {
	config.Log = cmp.Or(config.Log, slog.Default())
	config.Audit = cmp.Or(config.Audit, config.Log)
	s := &server{config}
	site := &pages.Site{RM: s.RM, Jobs: s.Jobs, Apps: s.Apps, Store: s.Store}
	metrics := newHTTPMetrics(config.Metrics)
	// A request meets front on the member it was sent to, and then leader on
	// the member that leads. Cleaning a path would redirect, turning a POST into a GET.
	front, leader := mux.NewRouter().SkipClean(true), mux.NewRouter().SkipClean(true)
	forward := config.RM.Forward(s.authenticated(leader))
	for _, route := range slices.Concat(s.routes(), s.yarnRoutes(), s.pageRoutes(site)) {
		methods := []string{route.method}
		if route.method == http.MethodGet {
			methods = append(methods, http.MethodHead)
		}
		serve := s.endpoint(s.guarded(route))
		if route.answerer == leaderAnswers {
			leader.Handle(route.path, serve).Methods(methods...)
			serve = forward
		}
		if route.audience != anyone {
			serve = s.authenticated(serve)
		}
		front.Handle(route.path, metrics.measured(route.path, serve)).Methods(methods...)
	}
	unrouted := s.endpoint(func(w http.ResponseWriter, r *http.Request) error { return noRoute(front, w, r) })
	leader.NotFoundHandler, leader.MethodNotAllowedHandler = unrouted, unrouted
	unrouted = metrics.measured("none", s.authenticated(unrouted))
	front.NotFoundHandler, front.MethodNotAllowedHandler = unrouted, unrouted
	return frontDoor{site.InSessions(s.audited(s.forBrowsers(front))), front}
}

// frontDoor keeps its router in view, so that no route escapes the test of rights.
type frontDoor struct {
	http.Handler
	router *mux.Router
}

func (s *server) guarded(route route) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := s.authorize(r, route.audience)
		// Hadoop's clients add parameters of their own, such as user.name.
		if err == nil && !yarn.Owns(route.path) {
			err = checkQuery(r, route.query)
		}
		if err != nil {
			return err
		}
		return route.handle(w, r)
	}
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
