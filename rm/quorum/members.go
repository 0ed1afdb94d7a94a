package quorum

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/raft"
)

// caughtUp is how many entries a new member may lack when it gets its vote.
const caughtUp = 64

// Member describes one member of the cluster.
type Member struct {
	// ID is that of the member's directory.
	ID      string
	Address string
	// Voter is false while a new member catches up.
	Voter     bool
	Leader    bool
	Reachable bool
}

// survey returns the members, and what answered at each one's address.
func (g *Group) survey(ctx context.Context) ([]Member, []profile) {
	var members []Member
	var addresses []string
	for _, server := range g.servers() {
		id, address := splitAddress(server.Address)
		self := id == g.disk.id
		if self {
			address = g.config.Address
		}
		members = append(members, Member{ID: id, Address: address, Voter: server.Suffrage == raft.Voter, Leader: self})
		addresses = append(addresses, address)
	}
	profiles := g.probeAll(ctx, addresses)
	for i := range members {
		members[i].Reachable = profiles[i].ID == members[i].ID
	}
	return members, profiles
}

// Members lists the members. This and the changes below are for the leader.
func (g *Group) Members(ctx context.Context) ([]Member, error) {
	members, _ := g.survey(ctx)
	return members, g.Verify(ctx)
}

// Add takes in the member that runs at an address, or follows one that has
// moved there. It returns once that one has caught up and has its vote, so
// that the cluster can then spare another.
func (g *Group) Add(ctx context.Context, address string) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	newcomer := g.probe(ctx, address)
	if newcomer.err != nil {
		return fmt.Errorf("%w: no ResourceManager with this cluster's secret answers at %s: %w", ErrMembership, address, newcomer.err)
	}
	known := slices.ContainsFunc(g.servers(), func(s raft.Server) bool { return string(s.ID) == newcomer.ID })
	if !known && newcomer.LastIndex > 0 {
		return fmt.Errorf("%w: %s already has a log; start it with an empty directory and this cluster's peers", ErrMembership, address)
	}
	if err := g.enlist(ctx, newcomer.ID, address); err != nil {
		return err
	}
	return g.awaitVote(ctx, newcomer.ID)
}

// awaitVote needs changing held. A member that has yet to hear of the new voter
// would refuse to elect it, so this waits for all that answer.
func (g *Group) awaitVote(ctx context.Context, id string) error {
	var votedAt uint64
	for pause(ctx, probePause) {
		if err := g.Verify(ctx); err != nil {
			return err
		}
		members, profiles := g.survey(ctx)
		i := slices.IndexFunc(members, func(m Member) bool { return m.ID == id })
		switch {
		case i < 0 || !members[i].Reachable:
			return fmt.Errorf("%w: the new member stopped answering before it had caught up", ErrUnavailable)
		case !members[i].Voter && g.hasCaughtUp(profiles[i]):
			if err := g.promote(ctx, members[i], members); err != nil {
				return err
			}
		case members[i].Voter:
			votedAt = cmp.Or(votedAt, g.raft.LastIndex())
			if !slices.ContainsFunc(profiles, func(p profile) bool { return p.LastIndex > 0 && p.LastIndex < votedAt }) {
				return nil
			}
		}
	}
	return context.Cause(ctx)
}

func (g *Group) hasCaughtUp(p profile) bool {
	return p.LastIndex > 0 && p.LastIndex+caughtUp >= g.raft.LastIndex()
}

// Votes reports whether this member has a vote, as far as it knows.
func (g *Group) Votes() bool {
	return slices.ContainsFunc(g.servers(), func(s raft.Server) bool { return string(s.ID) == g.disk.id && s.Suffrage == raft.Voter })
}

// enlist adds a member without a vote, or changes the address of one that exists.
func (g *Group) enlist(ctx context.Context, id, address string) error {
	return g.await(ctx, g.raft.AddNonvoter(raft.ServerID(id), raftAddress(id, address), 0, 0))
}

// Remove removes the member at an address, unless the rest could not elect a leader.
func (g *Group) Remove(ctx context.Context, address string) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	members, _ := g.survey(ctx)
	var leaving []Member
	var voters, reachable int
	for _, m := range members {
		if m.Address == address {
			leaving = append(leaving, m)
		} else if m.Voter {
			voters++
			if m.Reachable {
				reachable++
			}
		}
	}
	if len(leaving) == 0 {
		return fmt.Errorf("%w: no member has the address %s", ErrMembership, address)
	}
	if reachable <= voters/2 {
		return fmt.Errorf("%w: without %s, %d of %d voters would be reachable, which is no quorum", ErrMembership, address, reachable, voters)
	}
	return g.dismiss(ctx, leaving)
}

func (g *Group) dismiss(ctx context.Context, members []Member) error {
	for _, m := range members {
		if err := g.await(ctx, g.raft.RemoveServer(raft.ServerID(m.ID), 0, 0)); err != nil {
			return err
		}
		g.config.Log.Info("removed a member", "address", m.Address, "id", m.ID)
	}
	return nil
}

// repair takes the next step toward every address having one member, with a
// vote. Each step is in the log, so the next leader can go on from any of them.
func (g *Group) repair(ctx context.Context) error {
	g.changing.Lock()
	defer g.changing.Unlock()
	self := raftAddress(g.disk.id, g.config.Address)
	if slices.ContainsFunc(g.servers(), func(s raft.Server) bool { return string(s.ID) == g.disk.id && s.Address != self }) {
		return g.enlist(ctx, g.disk.id, g.config.Address)
	}
	members, profiles := g.survey(ctx)
	for i, m := range members {
		answer := profiles[i]
		known := slices.ContainsFunc(members, func(other Member) bool { return other.ID == answer.ID })
		switch {
		case answer.err == nil && !known && answer.LastIndex == 0:
			g.config.Log.Info("replacing a member that has lost its directory", "address", m.Address)
			return g.enlist(ctx, answer.ID, m.Address)
		case m.Reachable && !m.Voter && g.hasCaughtUp(answer):
			return g.promote(ctx, m, members)
		}
	}
	return nil
}

func (g *Group) promote(ctx context.Context, m Member, members []Member) error {
	replaced := slices.DeleteFunc(members, func(other Member) bool { return other.Address != m.Address || other.ID == m.ID })
	if err := g.dismiss(ctx, replaced); err != nil {
		return err
	}
	g.config.Log.Info("giving a member its vote", "address", m.Address, "id", m.ID)
	return g.await(ctx, g.raft.AddVoter(raft.ServerID(m.ID), raftAddress(m.ID, m.Address), 0, 0))
}
