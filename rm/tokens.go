package rm

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/auth"
)

// revokedDir, in the store, holds an empty file for each revoked token. Unlike a backup, it is never out of date.
const revokedDir = "revoked/"

var userName = lazy.Regexp(`^[A-Za-z0-9_][A-Za-z0-9_.@-]{0,63}$`)

// Authenticate says whose a token is, or gives auth.ErrBadToken. It works on
// any member; one that is cut off from the leader does not hear of revocations.
func (s *Server) Authenticate(ctx context.Context, token string) (access.Principal, error) {
	digest := auth.DigestOf(token)
	if token != "" && digest == auth.DigestOf(s.config.RootToken) {
		return access.Root, nil
	}
	id, isUsers := auth.UserTokenID(token)
	if !isUsers {
		return access.Principal{}, auth.ErrBadToken
	}
	record, err := s.findToken(ctx, id)
	switch {
	case err != nil:
		return access.Principal{}, err
	case !bytes.Equal(record.GetSha256(), digest[:]):
		return access.Principal{}, auth.ErrBadToken
	case record.RevokedUnixMs != 0:
		return access.Principal{}, auth.ErrRevoked
	}
	return access.Principal{User: record.User, Role: api.Role(record.Role), TokenID: id}, nil
}

// Sessions stand for tokens in browsers.
func (s *Server) Sessions() auth.Sessions { return s.config.Authority.Sessions() }

// findToken gives a follower a moment to hear of a token that was just issued.
func (s *Server) findToken(ctx context.Context, id string) (*statepb.Token, error) {
	if s.group.Leader().Self {
		_, err := s.leading(ctx)
		record, _ := s.machine.Token(id)
		return record, err
	}
	for patience := time.After(electionPatience * s.config.ElectionTimeout); ; {
		record, changed := s.machine.Token(id)
		if record != nil {
			return record, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-patience:
			if s.Ready() != nil {
				return nil, errNoTokens
			}
			return nil, nil
		}
	}
}

// CreateToken issues a token, of which only a hash is kept.
func (s *Server) CreateToken(ctx context.Context, user string, role api.Role) (api.Token, error) {
	switch {
	case !userName().MatchString(user):
		return api.Token{}, invalid("a user's name has 1 to 64 letters, digits and characters of _.@-, unlike %.80q", user)
	case role != api.AdminRole && role != api.UserRole && role != api.MetricsRole:
		return api.Token{}, invalid("there is no role %.40q; there are admin, user and metrics", role)
	case user == access.Root.User && role != api.AdminRole:
		return api.Token{}, invalid("the name %s is kept for the role admin", user)
	}
	id, token := auth.NewUserToken()
	digest := auth.DigestOf(token)
	record := &statepb.Token{Id: id, Sha256: digest[:], User: user, Role: string(role), CreatedUnixMs: time.Now().UnixMilli()}
	if err := s.changeTokens(ctx, &statepb.Entry{Change: &statepb.Entry_AddToken{AddToken: record}}); err != nil {
		return api.Token{}, err
	}
	issued := describeToken(record)
	issued.Token = token
	return issued, nil
}

// RevokeToken makes a token useless, also in the backups that hold it. Its
// user's applications run on.
func (s *Server) RevokeToken(ctx context.Context, id string) error {
	// Raft comes first, so that a store that is down keeps no token alive.
	if err := s.changeTokens(ctx, &statepb.Entry{Change: &statepb.Entry_RevokeToken{RevokeToken: id}}); err != nil {
		return err
	}
	if err := s.config.Store.Put(s.ctx, revokedDir+id, nil); err != nil {
		return fmt.Errorf("the token is revoked, but restoring a backup would revive it; revoke it again once the store can be written: %w", err)
	}
	return nil
}

// Tokens lists all that were issued, oldest first.
func (s *Server) Tokens(ctx context.Context) ([]api.Token, error) {
	_, err := s.leading(ctx)
	list := []api.Token{}
	for _, record := range s.machine.Tokens() {
		list = append(list, describeToken(record))
	}
	return list, err
}

func describeToken(record *statepb.Token) api.Token {
	token := api.Token{ID: record.Id, User: record.User, Role: api.Role(record.Role), Created: time.UnixMilli(record.CreatedUnixMs).UTC()}
	if record.RevokedUnixMs != 0 {
		token.Revoked = time.UnixMilli(record.RevokedUnixMs).UTC()
	}
	return token
}

// changeTokens tells the nodes even if the caller stops waiting.
func (s *Server) changeTokens(ctx context.Context, entry *statepb.Entry) error {
	l, err := s.leading(ctx)
	if err != nil {
		return err
	}
	err = l.commit(l.ctx, entry).Err
	l.post(func() {
		command := &platformpb.NodeCommand{Body: &platformpb.NodeCommand_Scrapers{Scrapers: s.scrapers()}}
		for _, n := range l.roster.nodes {
			if n.session != nil {
				n.session.send(command)
				l.setStatus(n, n.reported)
			}
		}
	})
	return err
}

// scrapers lists the tokens that may read a node's metrics.
func (s *Server) scrapers() *platformpb.Scrapers {
	scrapers := new(platformpb.Scrapers)
	if root := auth.DigestOf(s.config.RootToken); s.config.RootToken != "" {
		scrapers.Sha256 = append(scrapers.Sha256, root[:])
	}
	for _, record := range s.machine.Tokens() {
		if record.RevokedUnixMs == 0 && api.Role(record.Role) != api.UserRole {
			scrapers.Sha256 = append(scrapers.Sha256, record.Sha256)
		}
	}
	return scrapers
}
