package pages

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/auth"
)

const (
	signInPath   = "/signin"
	sessionLife  = 7 * 24 * time.Hour
	maxSignInLen = 16 << 10
)

// cookieName differs by port, which browsers ignore, so that two clusters on one host keep apart.
func cookieName(r *http.Request) string {
	return fmt.Sprintf("weft-%08x", uint32(xxh3.HashString(r.Host)))
}

func setCookie(w http.ResponseWriter, r *http.Request, token string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: url.QueryEscape(token), Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

// SessionToken is the token that a request's browser signed in with, if it did.
func SessionToken(r *http.Request) string {
	cookie, err := r.Cookie(cookieName(r))
	if err != nil {
		return ""
	}
	token, _ := url.QueryUnescape(cookie.Value) // a mangled one is no token
	return token
}

// askToSignIn sends a browser to sign in, and afterwards back to the page it wanted.
func askToSignIn(w http.ResponseWriter, r *http.Request) {
	address := signInPath
	if r.Method == http.MethodGet && r.URL.RequestURI() != "/" {
		address += "?next=" + url.QueryEscape(r.URL.RequestURI())
	}
	_ = seeOther(w, r, address)
}

func signInView(next, problem string) *View {
	return &View{Template: "signin", Title: "Sign in", Data: map[string]string{"Next": next, "Problem": problem}}
}

// SignInForm asks for a token. The script takes one from the address's fragment, which no server or log sees.
func SignInForm(w http.ResponseWriter, r *http.Request) error {
	return send(w, http.StatusOK, signInView(r.URL.Query().Get("next"), ""), "")
}

// SignIn puts a good token in a cookie.
func (s *Site) SignIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInLen)
	token, next := strings.TrimSpace(r.PostFormValue("token")), r.PostFormValue("next")
	switch principal, err := s.RM.Authenticate(r.Context(), token); {
	case errors.Is(err, auth.ErrBadToken):
		return send(w, http.StatusUnauthorized, signInView(next, "This cluster does not know that token, or has revoked it."), "")
	case err != nil:
		return err
	case principal.Role == api.MetricsRole:
		return send(w, http.StatusForbidden, signInView(next, "That token is only for /metrics."), "")
	}
	setCookie(w, r, token, sessionLife)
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
	setCookie(w, r, "", -time.Second)
	return seeOther(w, r, signInPath)
}
