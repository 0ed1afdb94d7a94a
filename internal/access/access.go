// Package access says who may do what. It holds the rules and no state.
package access

import (
	"context"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

// Everyone stands for every user in a queue's lists.
const Everyone = "*"

// Principal is whom a request acts for.
type Principal struct {
	User string
	Role api.Role
	// TokenID is empty for Root.
	TokenID string
}

// Root holds the token in the ResourceManagers' token file.
var Root = Principal{User: "admin", Role: api.AdminRole}

type contextKey struct{}

// NewContext makes all that is done under the result be done for p.
func NewContext(ctx context.Context, p Principal) context.Context {
	return context.WithValue(ctx, contextKey{}, p)
}

// FromContext returns whom ctx acts for. Work that no request asked for is a
// daemon's own, and so Root's.
func FromContext(ctx context.Context) Principal {
	if p, ok := ctx.Value(contextKey{}).(Principal); ok {
		return p
	}
	return Root
}

// IsAdmin reports whether p may do everything.
func (p Principal) IsAdmin() bool { return p.Role == api.AdminRole }

// Lineage is a queue and its ancestors, whose lists all hold for it.
type Lineage = []*platformpb.Queue

// MayAdminister reports whether p has an owner's rights over all that is in a queue.
func (p Principal) MayAdminister(queue Lineage) bool {
	return p.IsAdmin() || p.listed(queue, (*platformpb.Queue).GetAdmins)
}

// MaySubmit reports whether p may run applications in a queue. A queue is open
// to all users until it or an ancestor names its submitters.
func (p Principal) MaySubmit(queue Lineage) bool {
	open := !slices.ContainsFunc(queue, func(q *platformpb.Queue) bool { return len(q.GetSubmitters()) > 0 })
	return (open && p.Role == api.UserRole) || p.listed(queue, (*platformpb.Queue).GetSubmitters) || p.MayAdminister(queue)
}

// MayControl reports whether p may kill an application, and read its logs, settings and output.
func (p Principal) MayControl(owner string, queue Lineage) bool {
	return (p.Role == api.UserRole && p.User == owner) || p.MayAdminister(queue)
}

// MayView reports whether p may see an application's status.
func (p Principal) MayView(owner string, queue Lineage) bool {
	return p.MayControl(owner, queue) || p.listed(queue, (*platformpb.Queue).GetViewers)
}

func (p Principal) listed(queue Lineage, list func(*platformpb.Queue) []string) bool {
	return p.Role == api.UserRole && slices.ContainsFunc(queue, func(q *platformpb.Queue) bool {
		return slices.Contains(list(q), p.User) || slices.Contains(list(q), Everyone)
	})
}
