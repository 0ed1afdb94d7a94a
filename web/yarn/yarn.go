// Package yarn speaks the REST APIs of Hadoop's ResourceManager, MRAppMaster and
// history server. It only translates: package web authenticates each request,
// takes it to the leader and writes the answer.
package yarn

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm"
)

// hadoopVersion is the release whose answers these are modelled on.
const hadoopVersion = "3.4.2"

// API is what the answers are made from.
type API struct {
	RM    *rm.Server
	Apps  *apps.Service
	Jobs  Jobs
	Store *store.Store
	// Started is when this member started.
	Started time.Time
}

// Jobs is the part of appmaster/jobs that is needed here.
type Jobs interface {
	Files() fileops.Volume
	List(ctx context.Context, page string, limit int) (*api.JobPage, error)
	Job(ctx context.Context, id string, wait time.Duration, revision string) (*api.Job, error)
	Conf(ctx context.Context, id string, step int) (map[string]string, error)
	Tasks(ctx context.Context, id string, taskType api.TaskType, page string, limit int) (*api.TaskPage, error)
}

// Request is an authenticated request, with its body read.
type Request struct {
	*http.Request
	Content []byte
	// Vars holds the variables of the route's path.
	Vars map[string]string
	// Origin is the scheme and host that the client used.
	Origin string
}

// Accepted is the result that is sent with status 202. Its Body may be nil.
type Accepted struct {
	Location string
	Body     any
}

// Route is one resource and method. Its result is sent as JSON.
type Route struct {
	Method, Path string
	// Private routes are for those who may control the application {id}.
	Private bool
	Serve   func(*Request) (any, error)
}

const (
	clusterRoot = "/ws/v1/cluster"
	historyRoot = "/ws/v1/history"
	masterRoot  = "/proxy/{app}/ws/v1/mapreduce"
)

// Routes lists all that is served.
func (a *API) Routes() []Route {
	const (
		get, post, put = http.MethodGet, http.MethodPost, http.MethodPut
		app            = clusterRoot + "/apps/{id}"
		job            = "/jobs/{id}"
		task           = job + "/tasks/{task}"
		attempt        = task + "/attempts/{attempt}"
	)
	routes := []Route{
		// Clients ask for this page to learn whether a ResourceManager is active.
		{get, "/cluster", false, a.clusterInfo},
		{get, "/jmx", false, a.beans},
		{get, clusterRoot, false, a.clusterInfo},
		{get, clusterRoot + "/info", false, a.clusterInfo},
		{get, clusterRoot + "/metrics", false, a.clusterMetrics},
		{get, clusterRoot + "/scheduler", false, a.scheduler},
		{get, clusterRoot + "/nodes", false, a.listNodes},
		{get, clusterRoot + "/nodes/{node}", false, a.getNode},
		{get, clusterRoot + "/appstatistics", false, a.statistics},
		{get, clusterRoot + "/apps", false, a.listApps},
		{post, clusterRoot + "/apps", false, a.submit},
		{post, clusterRoot + "/apps/new-application", false, a.newApplication},
		{get, app, false, a.onApp(a.getApp)},
		{get, app + "/appattempts", false, a.onApp(a.appAttempts)},
		{get, app + "/state", false, a.onApp(getState)},
		{put, app + "/state", true, a.onApp(a.kill)},
		{get, app + "/queue", false, a.onApp(getQueue)},
		{put, app + "/queue", true, a.onApp(a.move)},
		{get, app + "/priority", false, a.onApp(getPriority)},
		{put, app + "/priority", true, a.onApp(a.setPriority)},

		{get, historyRoot, false, a.historyInfo},
		{get, historyRoot + "/info", false, a.historyInfo},
		{get, historyRoot + "/mapreduce/jobs", false, a.finishedJobs},
		{get, historyRoot + "/mapreduce" + job, false, a.onJob(historyJob)},

		{get, masterRoot, false, a.onJob(masterInfo)},
		{get, masterRoot + "/info", false, a.onJob(masterInfo)},
		{get, masterRoot + "/jobs", false, a.onJob(masterJobs)},
		{get, masterRoot + job, false, a.onJob(masterJob)},
		{get, masterRoot + attempt + "/state", false, a.onJob(attemptState)},
		{put, masterRoot + attempt + "/state", true, a.onJob(killAttempt)},
	}
	for _, root := range []string{historyRoot + "/mapreduce", masterRoot} {
		routes = append(routes, []Route{
			{get, root + job + "/jobattempts", false, a.onJob(jobAttempts)},
			{get, root + job + "/counters", false, a.onJob(jobCounters)},
			{get, root + job + "/conf", true, a.onJob(jobConf)},
			{get, root + job + "/tasks", false, a.onJob(listTasks)},
			{get, root + task, false, a.onJob(getTask)},
			{get, root + task + "/counters", false, a.onJob(taskCounters)},
			{get, root + task + "/attempts", false, a.onJob(listAttempts)},
			{get, root + attempt, false, a.onJob(getAttempt)},
			{get, root + attempt + "/counters", false, a.onJob(attemptCounters)},
		}...)
	}
	return routes
}

// Owns reports whether a path's clients expect Hadoop's answers.
func Owns(path string) bool {
	return strings.HasPrefix(path, "/ws/") || strings.HasPrefix(path, "/proxy/") || path == "/cluster" || path == "/jmx"
}

// Exception spells an error as Hadoop does.
func Exception(failure *api.Error) any {
	class := "org.apache.hadoop.yarn.exceptions.YarnException"
	switch failure.Code.Status() {
	case http.StatusBadRequest:
		class = "org.apache.hadoop.yarn.webapp.BadRequestException"
	case http.StatusUnauthorized:
		class = "org.apache.hadoop.security.authorize.AuthorizationException"
	case http.StatusForbidden:
		class = "org.apache.hadoop.yarn.webapp.ForbiddenException"
	case http.StatusNotFound:
		class = "org.apache.hadoop.yarn.webapp.NotFoundException"
	}
	name := class[strings.LastIndexByte(class, '.')+1:]
	return object{"RemoteException": object{"exception": name, "javaClassName": class, "message": failure.Message}}
}
