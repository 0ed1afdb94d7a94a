package state

import (
	"fmt"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/internal/access"
)

// maxTokens counts revoked ones too, which stay on record.
const maxTokens = 10_000

// tokens is the cluster's users. Readers may keep list, which is only ever replaced.
type tokens struct {
	list []*statepb.Token
	byID map[string]int
	// severalUsers stays true after a revocation, since that user's jobs may run on.
	severalUsers bool
	// changed is closed when this value is replaced.
	changed chan struct{}
}

func (m *Machine) setTokens(list []*statepb.Token) {
	if m.tokens.changed != nil {
		close(m.tokens.changed)
	}
	m.tokens = tokens{list: list, byID: make(map[string]int, len(list)), changed: make(chan struct{})}
	for i, token := range list {
		m.tokens.byID[token.Id] = i
		if token.User != access.Root.User && api.Role(token.Role) != api.MetricsRole {
			m.tokens.severalUsers = true
		}
	}
}

// addToken leaves a token that exists as it is, so a backup cannot undo a revocation.
func (m *Machine) addToken(token *statepb.Token) error {
	if _, exists := m.tokens.byID[token.Id]; exists {
		return nil
	}
	if len(m.tokens.list) >= maxTokens {
		return fmt.Errorf("%w: a cluster can issue %d tokens", ErrLimit, maxTokens)
	}
	m.setTokens(append(slices.Clip(m.tokens.list), token))
	return nil
}

func (m *Machine) revokeToken(id string, now int64) error {
	i, exists := m.tokens.byID[id]
	if !exists {
		return fmt.Errorf("a token with that ID was %w", ErrNotFound)
	}
	if m.tokens.list[i].RevokedUnixMs == 0 {
		list := slices.Clone(m.tokens.list)
		list[i] = proto.CloneOf(list[i])
		list[i].RevokedUnixMs = now
		m.setTokens(list)
	}
	return nil
}

// Tokens returns all that were ever issued, oldest first.
func (m *Machine) Tokens() []*statepb.Token {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.tokens.list
}

// Token returns the one with this ID or nil, and a channel that closes when any changes.
func (m *Machine) Token(id string) (*statepb.Token, <-chan struct{}) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if i, exists := m.tokens.byID[id]; exists {
		return m.tokens.list[i], m.tokens.changed
	}
	return nil, m.tokens.changed
}

// SeveralUsers reports whether anyone but Root has ever been able to run code.
func (m *Machine) SeveralUsers() bool {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.tokens.severalUsers
}
