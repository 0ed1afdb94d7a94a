package pages

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/internal/auth"
)

// Browsers send a host's cookies to all of its ports, but keep localStorage
// apart by port. So the script keeps a random path there and puts it before
// every address that it asks for, and the cookie is set for that path alone.
// Another server on the host cannot name the path, and is never sent the cookie.
var sessionPath = lazy.Regexp(`^(/session/[0-9a-f]{32})/`)

const (
	cookieName   = "weft-session"
	signInPath   = "/signin"
	sessionLife  = 7 * 24 * time.Hour
	maxSignInLen = 16 << 10
)

type sessionKey struct{}

// sessionOf returns the session's path, if the request came by one.
func sessionOf(r *http.Request) string {
	path, _ := r.Context().Value(sessionKey{}).(string)
	return path
}

// InSessions hides sessions from next, which sees plain addresses and bearer tokens.
func (s *Site) InSessions(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		match := sessionPath().FindStringSubmatch(r.URL.Path)
		if match == nil {
			next.ServeHTTP(w, r)
			return
		}
		path := match[1]
		r = r.Clone(context.WithValue(r.Context(), sessionKey{}, path))
		for _, cookie := range r.CookiesNamed(cookieName) {
			if token := s.RM.Sessions().Open(path, cookie.Value, time.Now()); token != "" {
				r.Header.Set("Authorization", "Bearer "+token)
			}
		}
		http.StripPrefix(path, next).ServeHTTP(sessionWriter{w, path}, r)
	})
}

// sessionWriter keeps a redirect in the session.
type sessionWriter struct {
	http.ResponseWriter
	path string
}

func (w sessionWriter) WriteHeader(status int) {
	if address := w.Header().Get("Location"); status == http.StatusSeeOther {
		w.Header().Set("Location", w.path+address)
		defer w.Header().Set("Location", address) // for the audit log
	}
	w.ResponseWriter.WriteHeader(status)
}

// Unwrap serves http.ResponseController.
func (w sessionWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func setCookie(w http.ResponseWriter, r *http.Request, value string, life time.Duration) error {
	if sessionOf(r) == "" {
		return api.CodeInvalid.Errorf("signing in and out needs JavaScript")
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: value, Path: sessionOf(r), MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
	return nil
}

// askToSignIn sends a browser to sign in, and afterwards back to the page it
// wanted. One that has a session goes straight back, by the session's path.
func askToSignIn(w http.ResponseWriter, r *http.Request) {
	address := signInPath
	if r.Method == http.MethodGet {
		address += "?next=" + url.QueryEscape(r.URL.RequestURI())
	}
	_ = seeOther(w, r, address)
}

// signIn is the form's data. With a User, it only asks whether to use that user's Token.
type signIn struct{ Next, Problem, User, Token string }

func (form signIn) send(w http.ResponseWriter, status int) error {
	return send(w, status, &View{Template: "signin", Title: "Sign in", Data: form}, "")
}

// SignInForm asks for a token. The script takes one from the address's fragment, which no server or log sees.
func SignInForm(w http.ResponseWriter, r *http.Request) error {
	return signIn{Next: r.URL.Query().Get("next")}.send(w, http.StatusOK)
}

// SignIn starts a session for a good token. Anybody can send a link, so for a
// token from one it first says whose that is.
func (s *Site) SignIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInLen)
	token, next := strings.TrimSpace(r.PostFormValue("token")), r.PostFormValue("next")
	switch principal, err := s.RM.Authenticate(r.Context(), token); {
	case errors.Is(err, auth.ErrBadToken):
		return signIn{Next: next, Problem: "This cluster does not know that token, or has revoked it."}.send(w, http.StatusUnauthorized)
	case err != nil:
		return err
	case principal.Role == api.MetricsRole:
		return signIn{Next: next, Problem: "That token is only for /metrics."}.send(w, http.StatusForbidden)
	case r.PostFormValue("linked") != "":
		return signIn{Next: next, User: principal.User, Token: token}.send(w, http.StatusOK)
	}
	if err := setCookie(w, r, s.RM.Sessions().Start(sessionOf(r), token, time.Now().Add(sessionLife)), sessionLife); err != nil {
		return err
	}
	return seeOther(w, r, localPath(next))
}

// localPath keeps a redirect on this site. Browsers read a backslash as a slash,
// and http.Redirect, which cleans a fragment as a path, can move one to the front.
func localPath(next string) string {
	_, err := url.Parse(next)
	if err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// SignOut drops the cookie. The token stays good.
func SignOut(w http.ResponseWriter, r *http.Request) error {
	if err := setCookie(w, r, "", -time.Second); err != nil {
		return err
	}
	return seeOther(w, r, signInPath)
}
