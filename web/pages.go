package web

import (
	"io"
	"net/http"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/web/pages"
)

// pageRoutes are the web UI's. Each has the audience of the REST route that does the same.
func (s *server) pageRoutes(site *pages.Site) []route {
	const get, post = http.MethodGet, http.MethodPost
	show := func(page pages.Page) handler { return page.Serve }
	submit := func(w http.ResponseWriter, r *http.Request) error {
		limited, err := openBody(w, r, pages.MaxFormBytes)
		if err != nil {
			return err
		}
		r.Body = io.NopCloser(limited)
		return site.Submit(w, r, func(err error) *api.Error { return classify(r, err) })
	}
	return []route{
		{get, "/", users, leaderAnswers, show(site.Cluster), nil},
		{get, "/nodes", users, leaderAnswers, show(site.Nodes), nil},
		{get, "/nodes/{node}", users, leaderAnswers, show(site.Node), nil},
		{post, "/nodes/{node}/drain", admins, leaderAnswers, site.Drain, nil},
		{get, "/queues", users, leaderAnswers, show(site.Queues), nil},
		{get, "/submit", users, leaderAnswers, show(site.SubmitForm), []string{"again"}},
		{post, "/submit", users, leaderAnswers, submit, nil},

		{get, "/jobs", users, leaderAnswers, show(site.List), []string{"q", "state", "queue", "type", "page"}},
		{get, "/jobs/{id}", users, leaderAnswers, show(site.Job), nil},
		{post, "/jobs/{id}/kill", owners, leaderAnswers, site.Kill, nil},
		{get, "/jobs/{id}/tasks", users, leaderAnswers, show(site.Tasks), []string{"type", "state", "retried", "slowest", "page"}},
		{get, "/jobs/{id}/attempts/{attempt}", users, leaderAnswers, show(site.Attempt), nil},
		{get, "/jobs/{id}/counters", users, leaderAnswers, show(site.Counters), nil},
		{get, "/jobs/{id}/configuration", owners, leaderAnswers, show(site.Configuration), []string{"step"}},
		{get, "/jobs/{id}/output", owners, leaderAnswers, show(site.Output), []string{"page"}},
		{get, "/jobs/{id}/logs", owners, leaderAnswers, show(site.Logs), []string{"page"}},
		{get, "/jobs/{id}/logs/{log}", owners, leaderAnswers, show(site.Log), nil},

		{get, "/signin", anyone, memberAnswers, pages.SignInForm, []string{"next"}},
		{post, "/signin", anyone, memberAnswers, site.SignIn, nil},
		{post, "/signout", anyone, memberAnswers, pages.SignOut, nil},
		{get, "/static/{name}", anyone, memberAnswers, pages.Static, nil},
	}
}

// wantsPage goes by the path too, because some API clients accept HTML by default.
func wantsPage(r *http.Request) bool {
	top, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch top {
	case "api", "ws", "metrics", "healthz", "readyz":
		return false
	}
	return strings.Contains(r.Header.Get("Accept"), "text/html")
}

// forBrowsers lets no other site make changes.
func (s *server) forBrowsers(next http.Handler) http.Handler {
	protection := http.NewCrossOriginProtection()
	return s.endpoint(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		if err := protection.Check(r); err != nil {
			return api.CodeForbidden.Errorf("another site may not change anything here: %v", err)
		}
		if wantsPage(r) && s.RM.Ready() != nil {
			return api.CodeUnavailable.Errorf("this ResourceManager knows no leader")
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
