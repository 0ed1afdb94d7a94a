package web

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"net/http"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/auth"
)

// Authenticator says whose a bearer token is.
type Authenticator interface {
	Authenticate(token string) (user string, ok bool)
}

// AdminToken accepts one token, as that of the user "admin".
type AdminToken string

// Authenticate compares hashes, so that its time tells nothing of the token's length either.
func (t AdminToken) Authenticate(token string) (string, bool) {
	want, got := sha256.Sum256([]byte(t)), sha256.Sum256([]byte(token))
	if t == "" || subtle.ConstantTimeCompare(want[:], got[:]) != 1 {
		return "", false
	}
	return "admin", true
}

type userKey struct{}

func user(r *http.Request) string { return r.Context().Value(userKey{}).(string) }

func (s *server) authenticated(next http.Handler) http.Handler {
	return s.endpoint(func(w http.ResponseWriter, r *http.Request) error {
		token := auth.Bearer(r.Header.Get("Authorization"))
		if name, ok := s.Authenticator.Authenticate(token); ok {
			next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), userKey{}, name)))
			return nil
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="weft"`)
		if token == "" {
			return api.CodeUnauthorized.Errorf(`this request needs the header "Authorization: Bearer TOKEN"`)
		}
		return api.CodeUnauthorized.Errorf("the token is not valid for this cluster")
	})
}
