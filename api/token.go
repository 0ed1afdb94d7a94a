package api

import "time"

// Role says what a token is good for.
type Role string

// The roles.
const (
	// AdminRole may do everything.
	AdminRole Role = "admin"
	// UserRole has what queues grant to its user, and the user's own applications.
	UserRole Role = "user"
	// MetricsRole may read /metrics and nothing else.
	MetricsRole Role = "metrics"
)

// TokenRequest asks for a token. Role defaults to UserRole.
type TokenRequest struct {
	User string `json:"user"`
	Role Role   `json:"role,omitempty"`
}

// Token describes a user's token.
type Token struct {
	ID      string    `json:"id"`
	User    string    `json:"user"`
	Role    Role      `json:"role"`
	Created time.Time `json:"created"`
	Revoked time.Time `json:"revoked,omitzero"`
	// Token is the credential itself. It appears only in the answer that creates it.
	Token string `json:"token,omitempty"`
}

// TokenList lists tokens, oldest first.
type TokenList struct {
	Tokens []Token `json:"tokens"`
}

// Secret is the value of one of a queue's secrets.
type Secret struct {
	Value string `json:"value"`
}
