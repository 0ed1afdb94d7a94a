package auth

import (
	"encoding/base64"
	"strconv"
	"strings"
	"time"
)

// Sessions makes what a browser holds in place of its token. Every member can
// open one, none has to remember it, and it is worth no more than the token.
type Sessions struct{ authority *Authority }

// Sessions returns those of the cluster.
func (a *Authority) Sessions() Sessions { return Sessions{a} }

// sessionName is one that no secret can have.
func sessionName(id string) string { return "session " + id }

// Start seals a token for the session with this ID.
func (s Sessions) Start(id, token string, until time.Time) string {
	return base64.RawURLEncoding.EncodeToString(s.authority.Seal(sessionName(id), strconv.FormatInt(until.Unix(), 10)+" "+token))
}

// Open returns the token, or "" if the value is not this session's or has expired.
func (s Sessions) Open(id, value string, now time.Time) string {
	box, _ := base64.RawURLEncoding.DecodeString(value) // what is mangled does not unseal
	opened, _ := s.authority.Unseal(map[string][]byte{sessionName(id): box})
	expiry, token, _ := strings.Cut(opened[sessionName(id)], " ")
	if until, _ := strconv.ParseInt(expiry, 10, 64); now.Unix() >= until {
		return ""
	}
	return token
}
