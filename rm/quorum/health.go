package quorum

import (
	"time"

	"github.com/hashicorp/raft"
)

// Health is what this member can say of Raft without asking another.
type Health struct {
	Voters int
	// Committed is the last entry known to be committed, and Applied the last handed to the state machine.
	Committed, Applied uint64
	// Silence is how long a follower has not heard from a leader that it once had.
	Silence time.Duration
}

// Health does not wait.
func (g *Group) Health() Health {
	health := Health{Committed: g.raft.CommitIndex(), Applied: g.raft.AppliedIndex()}
	for _, server := range g.servers() {
		if server.Suffrage == raft.Voter {
			health.Voters++
		}
	}
	if heard := g.raft.LastContact(); g.raft.State() != raft.Leader && !heard.IsZero() {
		health.Silence = time.Since(heard)
	}
	return health
}
