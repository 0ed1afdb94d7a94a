package web

import (
	"errors"
	"net/http"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/rm"
)

// audience says who may use a route. The ResourceManager itself checks the
// rights that queues give to submit and to view.
type audience int

const (
	admins audience = iota
	// owners are those who may control the application {id}.
	owners
	users
	// scrapers are admins, and tokens for metrics.
	scrapers
	// anyone needs no credential.
	anyone
)

func user(r *http.Request) string { return access.FromContext(r.Context()).User }

// authenticated makes all that next does be done for the request's user.
func (s *server) authenticated(next http.Handler) http.Handler {
	return s.endpoint(func(w http.ResponseWriter, r *http.Request) error {
		token := auth.RequestToken(r)
		principal, err := s.RM.Authenticate(r.Context(), token)
		switch {
		case err == nil:
			attribute(r, principal)
			next.ServeHTTP(w, r.WithContext(s.RM.Confine(access.NewContext(r.Context(), principal))))
			return nil
		case !errors.Is(err, auth.ErrBadToken):
			return err
		case token == "":
			err = errors.New(`this request needs the header "Authorization: Bearer TOKEN"`)
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="weft"`)
		return api.CodeUnauthorized.Errorf("%v", err)
	})
}

// authorize refuses an authenticated request that is not from the audience.
func (s *server) authorize(r *http.Request, who audience) error {
	switch p := access.FromContext(r.Context()); {
	case p.IsAdmin(), who == anyone, who == scrapers && p.Role == api.MetricsRole, who == users && p.Role == api.UserRole:
		return nil
	case p.Role == api.MetricsRole:
		return api.CodeForbidden.Errorf("this token is only for /metrics")
	case who == scrapers:
		return api.CodeForbidden.Errorf("this needs a token with the role metrics or admin, and %s has the role %s", p.User, p.Role)
	case who == admins:
		return api.CodeForbidden.Errorf("this needs a token with the role admin, and %s has the role %s", p.User, p.Role)
	}
	app, err := s.RM.Application(r.Context(), pathID(r))
	if errors.Is(err, rm.ErrNotFound) {
		return api.CodeNotFound.Errorf("there is no %.100s on this cluster or in its history", pathID(r))
	}
	if err != nil {
		return err
	}
	return s.RM.CheckControl(r.Context(), app.Application)
}
