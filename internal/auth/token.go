package auth

import (
	"crypto/hmac"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrBadToken means that a token is missing, malformed or from another cluster.
var ErrBadToken = errors.New("the token is not valid for this cluster")

// ErrRevoked is the ErrBadToken of a token that once was good.
var ErrRevoked = fmt.Errorf("%w: it has been revoked", ErrBadToken)

// Claims says what a container's token is good for.
type Claims struct {
	ApplicationID string
	// MasterAttempt is zero unless the container is an AppMaster's.
	MasterAttempt int32
}

// Sign makes a container's token.
func (a *Authority) Sign(claims Claims) string {
	subject := fmt.Sprintf("%s.%d", claims.ApplicationID, claims.MasterAttempt)
	return subject + "." + base64.RawURLEncoding.EncodeToString(a.derive("token", subject))
}

// Verify returns the claims of a token that Sign made.
func (a *Authority) Verify(token string) (Claims, error) {
	applicationID, rest, _ := strings.Cut(token, ".")
	digits, _, _ := strings.Cut(rest, ".")
	attempt, err := strconv.ParseInt(digits, 10, 32)
	claims := Claims{ApplicationID: applicationID, MasterAttempt: int32(attempt)}
	if err != nil || !hmac.Equal([]byte(token), []byte(a.Sign(claims))) {
		return Claims{}, ErrBadToken
	}
	return claims, nil
}

// Bearer returns the token in an Authorization header, or "".
func Bearer(header string) string {
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}
