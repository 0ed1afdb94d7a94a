package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
)

const yarnApps = "/ws/v1/cluster/apps"

// reserve asks for an ID as YARN's clients do.
func (m *member) reserve(t *testing.T, headers ...string) string {
	var reserved struct {
		ID string `json:"application-id"`
	}
	check(t, json.Unmarshal([]byte(m.send("POST", yarnApps+"/new-application", "", headers...).body), &reserved))
	return reserved.ID
}

func yarnSubmission(id, command, more string) string {
	return fmt.Sprintf(`{"application-id": %q, "resource": {"memory": "128", "vCores": 1}, "am-container-spec": {"commands": {"command": %q} %s}}`, id, command, more)
}

func localResource(location, kind string) string {
	return fmt.Sprintf(`, "local-resources": {"entry": [{"key": "note", "value": {"resource": %q, "type": %q}}]}`, location, kind)
}

func (a answer) want(t *testing.T, status int, phrases ...string) {
	t.Helper()
	for _, phrase := range append(phrases, "") {
		if a.status != status || !strings.Contains(a.body, phrase) {
			t.Errorf("got %d %s, want %d with %q", a.status, a.body, status, phrases)
			return
		}
	}
}

func TestAPlainCommandsExitIsItsOutcome(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.addNode()
	m, note := c.members[0], c.write("note", "#!/bin/sh\necho from the note; exit $1\n")
	for code, wanted := range [][]string{
		{`"state": "FINISHED"`, `"finalStatus": "SUCCEEDED"`},
		{`"state": "FAILED"`, `"finalStatus": "FAILED"`, "exited with code 1", "from the note"},
	} {
		id := m.reserve(t)
		submitted := m.send("POST", yarnApps+"?user.name=anybody", yarnSubmission(id, fmt.Sprint("./note ", code), localResource("file:"+note, "FILE")))
		if submitted.want(t, http.StatusAccepted); submitted.header.Get("Location") != m.url+yarnApps+"/"+id {
			t.Errorf("the application is said to be at %s", submitted.header.Get("Location"))
		}
		if app := must(c.WatchApplication(t.Context(), id, nil)); len(app.AppMasters) != 1 || app.User != "admin" {
			t.Errorf("got %+v, want one attempt of admin's", app)
		}
		m.send("GET", yarnApps+"/"+id, "").want(t, http.StatusOK, wanted...)
	}
}

func TestYARNSubmissionsThatAreRefused(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	m := c.members[0]
	id := m.reserve(t)
	ann := []string{"Authorization", "Bearer " + must(c.CreateToken(t.Context(), api.TokenRequest{User: "ann"})).Token}
	for body, cause := range map[string]string{
		`<application-submission-context/>`:                                                    "not the JSON",
		`{"resource": {"memory": "lots"}}`:                                                     "not the JSON",
		yarnSubmission("", "true", ""):                                                         "new-application",
		yarnSubmission("application_1_0001", "true", ""):                                       "not an unused ID",
		yarnSubmission(m.reserve(t, ann...), "true", ""):                                       "not an unused ID that was given to admin",
		yarnSubmission(id, " ", ""):                                                            "needs commands.command",
		yarnSubmission(id, "true", `}, "unmanaged-AM": "true", "x": {`):                        "unmanaged-AM",
		yarnSubmission(id, "true", `}, "application-type": "MAPREDUCE", "x": {`):               "is kept for",
		yarnSubmission(id, "true", `}, "queue": "root.nowhere", "x": {`):                       "no queue",
		yarnSubmission(id, "true", `, "environment": {"entry": {"key": "A B"}}`):               "not a name",
		yarnSubmission(id, "true", localResource(c.write("a", "a"), "PATTERN")):                "FILE or ARCHIVE",
		yarnSubmission(id, "true", localResource(c.path("missing"), "FILE")):                   "missing",
		yarnSubmission(id, "true", localResource(c.write("../outside", "a"), "FILE")):          "is outside",
		yarnSubmission(id, "true", localResource("file://"+c.write("private/a", "a"), "FILE")): "cluster's own",
	} {
		m.send("POST", yarnApps, body).want(t, http.StatusBadRequest, "BadRequestException", cause)
	}
	m.send("GET", yarnApps, "").want(t, http.StatusOK, `"apps": {}`)
}

func TestYARNShowsAUserOnlyWhatNativeRESTWould(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	m := c.members[0]
	as := func(user string) []string {
		return []string{"Authorization", "Bearer " + must(c.CreateToken(t.Context(), api.TokenRequest{User: user})).Token}
	}
	ann, bob := as("ann"), as("bob")
	id := m.reserve(t, ann...)
	m.send("POST", yarnApps, yarnSubmission(id, "true", ""), ann...).want(t, http.StatusAccepted)
	m.send("GET", yarnApps, "", ann...).want(t, http.StatusOK, id, `"state": "ACCEPTED"`, "the cluster has no nodes")
	m.send("GET", yarnApps, "", bob...).want(t, http.StatusOK, `"apps": {}`)
	m.send("GET", "/ws/v1/cluster/appstatistics?states=accepted", "", bob...).want(t, http.StatusOK, `"count": 0`)
	m.send("GET", "/ws/v1/cluster/metrics", "", bob...).want(t, http.StatusOK, `"appsPending": 1`)
	m.send("GET", yarnApps+"/"+id, "", bob...).want(t, http.StatusForbidden, "ForbiddenException")
	m.send("GET", yarnApps, "", "Authorization", "").want(t, http.StatusUnauthorized, "AuthorizationException")

	// The application in a path gives no rights over another's job.
	job := must(c.Submit(t.Context(), c.counting("words", "a")))
	m.send("GET", "/proxy/"+id+"/ws/v1/mapreduce/jobs/"+job.ID+"/conf", "", ann...).want(t, http.StatusForbidden)
	m.send("GET", "/proxy/"+id+"/ws/v1/mapreduce/jobs/"+job.ID, "").want(t, http.StatusNotFound, "does not belong")
}
