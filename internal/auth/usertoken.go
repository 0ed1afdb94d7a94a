package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"net/http"
	"strings"
)

// userTokenPrefix lets people and secret scanners recognize a token.
const userTokenPrefix = "weft_"

// NewUserToken returns a token, and the part of it that names it in public.
func NewUserToken() (id, token string) {
	id = strings.ToLower(rand.Text()[:10])
	return id, userTokenPrefix + id + "_" + NewSecret()
}

// UserTokenID returns the ID in what looks like one of NewUserToken's tokens.
func UserTokenID(token string) (id string, ok bool) {
	rest, prefixed := strings.CutPrefix(token, userTokenPrefix)
	id, _, separated := strings.Cut(rest, "_")
	return id, prefixed && separated
}

// Digest is what is kept of a token. Tokens are random, so a fast hash will do,
// and the time that comparing digests takes tells nothing of one.
type Digest = [sha256.Size]byte

// DigestOf hashes a token.
func DigestOf(token string) Digest { return sha256.Sum256([]byte(token)) }

// RequestToken returns a request's bearer token, or else its Basic password,
// which is all that YARN's clients can send.
func RequestToken(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	return Bearer(r.Header.Get("Authorization"))
}
