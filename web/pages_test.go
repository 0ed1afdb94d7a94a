package web_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
)

const session = "/session/0123456789abcdef0123456789abcdef"

// browse asks for a page as a browser does, in a session and with no token.
func (m *member) browse(method, path, cookie, form string, headers ...string) answer {
	return m.send(method, session+path, form, append([]string{
		"Authorization", "", "Accept", "text/html", "Cookie", cookie, "Content-Type", formType,
	}, headers...)...)
}

func TestACookieHasItsTokensRightsAndOnlyOnThisSite(t *testing.T) {
	t.Parallel()
	c := newTenants(t, 1)
	m, page := c.members[0], "/jobs/"+c.job.Job()
	signIn := func(role string) string {
		cookie := must(http.ParseSetCookie(m.browse("POST", "/signin", "", "token="+c.tokens[role]).header.Get("Set-Cookie")))
		if cookie.Path != session || strings.Contains(cookie.Value, c.tokens[role]) {
			t.Errorf("the cookie is %v", cookie)
		}
		return cookie.Name + "=" + cookie.Value
	}
	owner, viewer := signIn("owner"), signIn("viewer")
	for _, test := range []struct {
		got    answer
		status int
		text   string
	}{
		{m.browse("GET", page, "", ""), http.StatusSeeOther, "/signin?next="},
		{m.browse("POST", "/signin", "", "token="+c.tokens["revoked"]), http.StatusUnauthorized, "revoked"},
		{m.browse("POST", "/signin", "", "token="+c.tokens["prometheus"]), http.StatusForbidden, "only for /metrics"},
		{m.browse("GET", page, viewer, ""), http.StatusOK, jobName},
		{m.send("GET", "/api/v1"+page, "", "Authorization", "", "Cookie", owner), http.StatusUnauthorized, ""},
		{m.send("GET", strings.Replace(session, "0", "1", 1)+"/api/v1"+page, "", "Authorization", "", "Cookie", owner), http.StatusUnauthorized, ""},
		{m.send("POST", "/signin", "token="+token, "Content-Type", formType), http.StatusBadRequest, "JavaScript"},
		{m.browse("GET", "/nothing", viewer, ""), http.StatusNotFound, "<h1>Not found"},
		{m.browse("GET", "/submit?again="+c.job.Job(), viewer, ""), http.StatusForbidden, "only its owner"},
		{m.browse("POST", page+"/kill", viewer, ""), http.StatusForbidden, "only its owner"},
		{m.browse("POST", page+"/kill", owner, "", "Sec-Fetch-Site", "same-site"), http.StatusForbidden, "another site"},
		{m.browse("POST", "/api/v1"+page+"/kill", owner, "", "Origin", "http://other.invalid"), http.StatusForbidden, "another site"},
		{m.browse("GET", page, owner, ""), http.StatusOK, "badge pending"},
		{m.browse("POST", page+"/kill", owner, "", "Origin", m.url), http.StatusSeeOther, ""},
	} {
		if test.got.status != test.status || !strings.Contains(test.got.body, test.text) {
			t.Errorf("got %d, want %d with %q:\n%s", test.got.status, test.status, test.text, test.got.body)
		}
	}
	if events := m.browse("GET", page, owner, "", "Accept", "text/event-stream").body; !regexp.MustCompile(`badge killed.*\n\nevent: final\n`).MatchString(events) {
		t.Errorf("the page's stream is\n%s", events)
	}
	if policy := m.browse("GET", page, owner, "").header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") {
		t.Errorf("the content policy is %q", policy)
	}
}

func TestALinkAsksBeforeItSignsIn(t *testing.T) {
	t.Parallel()
	c := newTenants(t, 1)
	got := c.members[0].browse("POST", "/signin", "", "linked=yes&token="+c.tokens["viewer"])
	if got.header.Get("Set-Cookie") != "" || !strings.Contains(got.body, "Sign in as viewer") {
		t.Errorf("got %v:\n%s", got.header, got.body)
	}
}

func TestPagesOfAFailedPipeline(t *testing.T) {
	t.Parallel()
	c, ctx := newTenants(t, 1), t.Context()
	c.addNode()
	request := c.counting("piped", "<b>")
	request.Builtin, request.Queue, request.Conf = "twice", "etl", map[string]string{"broken": "yes"}
	job, _ := c.as("owner").Run(ctx, request)
	attempt := strings.Replace(job.ID, "job", "attempt", 1) + "_m_000000_0"
	for path, want := range map[string]string{
		"":                     "Map 0 of step 2 failed: step two is broken",
		"/tasks?state=FAILED":  ">s2_m_000000_0<",
		"/attempts/" + attempt: "read &lt;b&gt;",
		"/counters":            "MAP_INPUT_RECORDS",
		"/configuration":       `href="?step=0"`,
		"/output":              "leaves no output",
		"/logs/" + attempt:     "read &lt;b&gt;",
	} {
		if got := c.members[0].send("GET", "/jobs/"+job.ID+path, ""); !strings.Contains(got.body, want) {
			t.Errorf("%s lacks %q:\n%s", path, want, got.body)
		}
	}
	seen := c.members[0].send("GET", "/jobs/"+job.ID+"/attempts/"+attempt, "", "Authorization", "Bearer "+c.tokens["viewer"])
	if seen.status != http.StatusOK || strings.Contains(seen.body, "read &lt;") || strings.Contains(seen.body, "piped.txt") {
		t.Errorf("a viewer sees the log or the split:\n%s", seen.body)
	}

	request = c.counting("panicked", "panic")
	request.Queue = "etl"
	job, _ = c.as("owner").Run(ctx, request)
	for role, withStack := range map[string]bool{"owner": true, "viewer": false} {
		if found := must(c.as(role).Diagnosis(ctx, job.ID)).Findings; found[0].Kind != api.ErrorFinding || (found[0].Detail != "") != withStack {
			t.Errorf("%s is told %+v", role, found)
		}
	}
}
