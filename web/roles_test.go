package web_test

import (
	"cmp"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/web"
)

// Who may use a route. The job in question is owner's, in a queue that names
// submitter, viewer and queueAdmin for their parts. stranger is on no list.
var (
	admins     = []string{"root", "operator"}
	scrapers   = with(admins, "prometheus")
	owners     = with(admins, "queueAdmin", "owner")
	viewers    = with(owners, "viewer")
	submitters = with(owners, "submitter")
	users      = with(owners, "viewer", "submitter", "stranger")
	impostors  = []string{"nobody", "forger", "revoked", "container"}
	anyone     = with(with(users, "prometheus"), impostors...)
)

func with(roles []string, more ...string) []string { return slices.Concat(roles, more) }

// rights has a row for every route.
var rights = map[string][]string{
	"POST /api/v1/jobs":                submitters,
	"GET /api/v1/jobs":                 users,
	"GET /api/v1/jobs/{id}":            viewers,
	"GET /api/v1/jobs/{id}/counters":   viewers,
	"GET /api/v1/jobs/{id}/diagnosis":  viewers,
	"GET /api/v1/jobs/{id}/tasks":      viewers,
	"GET /api/v1/jobs/{id}/conf":       owners,
	"GET /api/v1/jobs/{id}/spec":       owners,
	"GET /api/v1/jobs/{id}/plan":       owners,
	"GET /api/v1/jobs/{id}/output":     owners,
	"GET /api/v1/jobs/{id}/logs":       owners,
	"GET /api/v1/jobs/{id}/logs/{log}": owners,
	"POST /api/v1/jobs/{id}/kill":      owners,
	"PUT /api/v1/jobs/{id}/queue":      owners,
	"PUT /api/v1/jobs/{id}/priority":   owners,

	"POST /api/v1/applications":                submitters,
	"GET /api/v1/applications":                 users,
	"GET /api/v1/applications/{id}":            viewers,
	"POST /api/v1/applications/{id}/kill":      owners,
	"GET /api/v1/applications/{id}/logs":       owners,
	"GET /api/v1/applications/{id}/logs/{log}": owners,

	"GET /cluster":                             users,
	"GET /jmx":                                 users,
	"GET /ws/v1/cluster":                       users,
	"GET /ws/v1/cluster/info":                  users,
	"GET /ws/v1/cluster/metrics":               users,
	"GET /ws/v1/cluster/scheduler":             users,
	"GET /ws/v1/cluster/nodes":                 users,
	"GET /ws/v1/cluster/nodes/{node}":          users,
	"GET /ws/v1/cluster/appstatistics":         users,
	"GET /ws/v1/cluster/apps":                  users,
	"POST /ws/v1/cluster/apps":                 submitters,
	"POST /ws/v1/cluster/apps/new-application": users,
	"GET /ws/v1/cluster/apps/{id}":             viewers,
	"GET /ws/v1/cluster/apps/{id}/appattempts": viewers,
	"GET /ws/v1/cluster/apps/{id}/state":       viewers,
	"PUT /ws/v1/cluster/apps/{id}/state":       owners,
	"GET /ws/v1/cluster/apps/{id}/queue":       viewers,
	"PUT /ws/v1/cluster/apps/{id}/queue":       owners,
	"GET /ws/v1/cluster/apps/{id}/priority":    viewers,
	"PUT /ws/v1/cluster/apps/{id}/priority":    owners,
	"GET /ws/v1/history":                       users,
	"GET /ws/v1/history/info":                  users,
	"GET /ws/v1/history/mapreduce/jobs":        users,

	"GET " + masterAPI:                          viewers,
	"GET " + masterAPI + "/info":                viewers,
	"GET " + masterAPI + "/jobs":                viewers,
	"GET " + masterAPI + attemptPath + "/state": viewers,
	"PUT " + masterAPI + attemptPath + "/state": owners,

	"PUT /api/v1/artifacts/{sha256}": users,
	"GET /api/v1/artifacts/{sha256}": users,
	"GET /api/v1/files":              users,
	"DELETE /api/v1/files":           users,
	"GET /api/v1/files/list":         users,
	"GET /api/v1/files/content":      users,
	"PUT /api/v1/files/content":      users,

	"GET /api/v1/cluster":              users,
	"GET /api/v1/nodes":                users,
	"POST /api/v1/nodes/{id}/drain":    admins,
	"GET /api/v1/members":              users,
	"POST /api/v1/members":             admins,
	"DELETE /api/v1/members/{address}": admins,
	"GET /api/v1/backup":               admins,

	"POST /api/v1/tokens":        admins,
	"GET /api/v1/tokens":         admins,
	"DELETE /api/v1/tokens/{id}": admins,

	"GET /api/v1/queues":                            users,
	"PUT /api/v1/queues":                            admins,
	"PUT /api/v1/queues/{name}":                     admins,
	"DELETE /api/v1/queues/{name}":                  admins,
	"PUT /api/v1/queues/{name}/secrets/{secret}":    admins,
	"DELETE /api/v1/queues/{name}/secrets/{secret}": admins,

	"GET /":                             users,
	"GET /nodes":                        users,
	"GET /nodes/{node}":                 users,
	"POST /nodes/{node}/drain":          admins,
	"GET /queues":                       users,
	"GET /submit":                       users,
	"POST /submit":                      submitters,
	"GET /jobs":                         users,
	"GET /jobs/{id}":                    viewers,
	"GET /jobs/{id}/tasks":              viewers,
	"GET /jobs/{id}/attempts/{attempt}": viewers,
	"GET /jobs/{id}/counters":           viewers,
	"GET /jobs/{id}/configuration":      owners,
	"GET /jobs/{id}/output":             owners,
	"GET /jobs/{id}/logs":               owners,
	"GET /jobs/{id}/logs/{log}":         owners,
	"POST /jobs/{id}/kill":              owners,
	"GET /signin":                       anyone,
	"POST /signin":                      anyone,
	"POST /signout":                     anyone,
	"GET /static/{name}":                anyone,

	"GET /api/v1/openapi.yaml": users,
	"GET /metrics":             scrapers,
	"GET /healthz":             anyone,
	"GET /readyz":              anyone,
}

const (
	masterAPI   = "/proxy/{app}/ws/v1/mapreduce"
	taskPath    = "/jobs/{id}/tasks/{task}"
	attemptPath = taskPath + "/attempts/{attempt}"
)

// An AppMaster and history share most of their routes.
func init() {
	for _, root := range []string{"GET " + masterAPI, "GET /ws/v1/history/mapreduce"} {
		rights[root+"/jobs/{id}/conf"] = owners
		for _, path := range []string{
			"/jobs/{id}", "/jobs/{id}/jobattempts", "/jobs/{id}/counters", "/jobs/{id}/tasks",
			taskPath, taskPath + "/counters", taskPath + "/attempts", attemptPath, attemptPath + "/counters",
		} {
			rights[root+path] = viewers
		}
	}
}

// bodies are for the routes that must read a request before they can judge it.
var bodies = map[string]string{
	"POST /submit":              "job=twice&output=weft:///other&queue=etl",
	"POST /signin":              "token=" + token,
	"POST /api/v1/jobs":         `{"job":"twice","output":"weft:///other","queue":"etl"}`,
	"POST /api/v1/applications": `{"command":["true"],"queue":"etl","resources":{"memoryMB":64,"vcores":1}}`,
	"POST /ws/v1/cluster/apps":  `{"application-id":"application_1_0001","queue":"etl","am-container-spec":{"commands":{"command":"true"}}}`,
}

// formType is what the pages read. REST goes by no content type.
const formType = "application/x-www-form-urlencoded"

const jobName, jobSecret = "payroll-2031", "correct horse battery"

// tenants is a cluster with a token for each role, and one pending job.
type tenants struct {
	*cluster
	tokens map[string]string
	job    api.AppID
}

func newTenants(t *testing.T, members int) tenants {
	c, ctx := tenants{cluster: newCluster(t, members)}, t.Context()
	check(t, c.PutQueue(ctx, api.QueueDefinition{
		Name: "etl", Admins: []string{"queueAdmin"}, Submitters: []string{"owner", "submitter"}, Viewers: []string{"viewer"},
	}))
	check(t, c.PutQueueSecret(ctx, "etl", "SHARED", jobSecret))
	c.tokens = map[string]string{"root": token}
	special := map[string]api.Role{"operator": api.AdminRole, "prometheus": api.MetricsRole, "revoked": api.AdminRole}
	for _, user := range with(users[1:], "prometheus", "revoked") {
		c.tokens[user] = must(c.CreateToken(ctx, api.TokenRequest{User: user, Role: special[user]})).Token
	}
	revoked, _ := auth.UserTokenID(c.tokens["revoked"])
	check(t, c.RevokeToken(ctx, revoked))

	request := c.counting("out", "a")
	request.Name, request.Queue, request.Secrets = jobName, "etl", map[string]string{"OWN": jobSecret}
	c.job = must(api.ParseAppID(must(c.as("owner").Submit(ctx, request)).ID))
	c.tokens["container"] = c.authority.Sign(auth.Claims{ApplicationID: c.job.String(), MasterAttempt: 1})
	c.tokens["forger"] = c.tokens["operator"] + "x"
	return c
}

func (c tenants) as(role string) *client.Client {
	return must(client.New(c.members[0].url, c.tokens[role]))
}

var variable = regexp.MustCompile(`\{[^}]*\}`)

// fill makes a route's path name the job, and nothing else that exists.
func (c tenants) fill(path string) string {
	path = strings.NewReplacer(
		"/jobs/{id}", "/jobs/"+c.job.Job(), "/apps/{id}", "/apps/"+c.job.String(), "/applications/{id}", "/applications/"+c.job.String(),
		"{app}", c.job.String(),
	).Replace(path)
	return variable.ReplaceAllString(path, "x")
}

func TestEveryRouteAgainstEveryRole(t *testing.T) {
	t.Parallel()
	c := newTenants(t, 3)
	// A follower checks the token, and then has the leader check the rights.
	leader := must(c.Cluster(t.Context())).Leader
	follower := c.members[slices.IndexFunc(c.peers, func(address string) bool { return address != leader })]
	eventually(t, "the follower to hear of the revocation", func() bool {
		return follower.send("GET", "/metrics", "", "Authorization", "Bearer "+c.tokens["revoked"]).status == http.StatusUnauthorized
	})

	routes := web.Routes(follower.handler)
	for route := range rights {
		if !slices.Contains(routes, route) {
			t.Errorf("%s has a row in rights, but is not served", route)
		}
	}
	for _, route := range routes {
		allowed, covered := rights[route]
		if !covered {
			t.Errorf("%s has no row in rights", route)
			continue
		}
		method, path, _ := strings.Cut(route, " ")
		for _, role := range anyone {
			got := follower.send(method, c.fill(path), bodies[route], "Authorization", "Bearer "+c.tokens[role], "Content-Type", formType)
			var denial, want int
			if got.status == http.StatusUnauthorized || got.status == http.StatusForbidden || got.status == 0 || got.status >= 500 {
				denial = cmp.Or(got.status, -1)
			}
			if !slices.Contains(allowed, role) {
				want = map[bool]int{true: http.StatusUnauthorized, false: http.StatusForbidden}[slices.Contains(impostors, role)]
			}
			if denial != want {
				t.Errorf("%s as %s: %d %.200s", route, role, got.status, got.body)
			}
			if strings.Contains(got.body, jobName) && !slices.Contains(viewers, role) {
				t.Errorf("%s shows the job to %s", route, role)
			}
			for _, secret := range []string{jobSecret, c.tokens["operator"], token} {
				if strings.Contains(got.body, secret) {
					t.Errorf("%s shows %q to %s", route, secret, role)
				}
			}
		}
	}
}

func TestRightsBeyondTheRoute(t *testing.T) {
	t.Parallel()
	c, ctx := newTenants(t, 1), t.Context()
	check(t, c.PutQueue(ctx, api.QueueDefinition{Name: "closed", Submitters: []string{"stranger"}}))
	wantRefusal(t, c.as("owner").Move(ctx, c.job.Job(), "closed"), api.CodeForbidden, "not among the submitters")

	// Knowing an artifact's hash is not having it.
	sha := must(c.as("owner").Upload(ctx, c.write("model", "weights")))
	stranger := c.members[0].send("GET", "/api/v1/artifacts/"+sha, "", "Authorization", "Bearer "+c.tokens["stranger"])
	wantError(t, stranger, api.CodeNotFound, "stranger has uploaded no artifact")

	// Resuming a job reads its data.
	resumed := client.Request{Builtin: "twice", Output: c.path("stolen"), Resume: c.job.Job()}
	_, err := c.as("viewer").Submit(ctx, resumed)
	wantRefusal(t, err, api.CodeForbidden, "only its owner")
}

func TestFilesStayInsideTheRoots(t *testing.T) {
	t.Parallel()
	c := newTenants(t, 1)
	c.write("private/key", "hidden")
	c.write("../outside", "hidden")
	for _, name := range []string{
		c.path("private/key"), c.shared + "/../outside", "weft:///../system", "weft:///../../private/key",
		c.link("to-private", "private") + "/key", c.link("to-outside", "../outside"), c.link("to-top", "..") + "/new",
	} {
		for _, method := range []string{"GET", "PUT"} {
			got := c.members[0].send(method, "/api/v1/files/content?path="+url.QueryEscape(name), "", "Authorization", "Bearer "+c.tokens["stranger"])
			wantError(t, got, api.CodeForbiddenPath, "")
		}
	}
}
