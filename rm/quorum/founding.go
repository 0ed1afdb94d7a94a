package quorum

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

const (
	probeProtocol = "weft-probe/1"
	probeTimeout  = 2 * time.Second
	probePause    = 100 * time.Millisecond
)

// profile is a member's answer to a probe, which needs no leader and no log.
type profile struct {
	ID    string
	Peers []string
	// LastIndex is zero until the member belongs to a cluster.
	LastIndex uint64
	// err says why there was no answer.
	err error
}

func (g *Group) profile() profile {
	return profile{ID: g.disk.id, Peers: g.config.Peers, LastIndex: g.raft.LastIndex()}
}

func (g *Group) answerProbes(probes net.Listener) {
	for {
		conn, err := probes.Accept()
		if err != nil {
			return
		}
		_ = json.NewEncoder(conn).Encode(g.profile()) // the prober reports a failure
		conn.Close()
	}
}

func (g *Group) probe(ctx context.Context, address string) profile {
	if address == g.config.Address {
		return g.profile()
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	conn, err := g.port.Dial(ctx, address, probeProtocol)
	if err != nil {
		return profile{err: err}
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	var answer profile
	if err := json.NewDecoder(conn).Decode(&answer); err != nil {
		return profile{err: err}
	}
	return answer
}

func (g *Group) probeAll(ctx context.Context, addresses []string) []profile {
	profiles := make([]profile, len(addresses))
	var probes sync.WaitGroup
	for i, address := range addresses {
		probes.Go(func() { profiles[i] = g.probe(ctx, address) })
	}
	probes.Wait()
	return profiles
}

// found returns once this member need not found a cluster, or has. Only the
// first peer ever does, and only when every peer says that it has no log:
// silence may hide a cluster that exists.
func (g *Group) found(ctx context.Context) {
	if g.config.Peers[0] != g.config.Address {
		return
	}
	for lastReason := ""; g.raft.LastIndex() == 0; {
		profiles := g.probeAll(ctx, g.config.Peers)
		if slices.ContainsFunc(profiles, func(p profile) bool { return p.LastIndex > 0 }) {
			g.config.Log.Info("the cluster exists; waiting for its leader to take this member in")
			return
		}
		err := g.bootstrap(ctx, profiles)
		if err == nil {
			return
		}
		if err.Error() != lastReason {
			lastReason = err.Error()
			g.config.Log.Info("waiting to found the cluster", "reason", err)
		}
		if !pause(ctx, probePause) {
			return
		}
	}
}

func (g *Group) bootstrap(ctx context.Context, profiles []profile) error {
	var founders raft.Configuration
	for i, address := range g.config.Peers {
		peer := profiles[i]
		if peer.err != nil {
			return fmt.Errorf("%s does not answer: %w", address, peer.err)
		}
		if !slices.Equal(peer.Peers, g.config.Peers) {
			return fmt.Errorf("%s lists the peers %v, and this member lists %v", address, peer.Peers, g.config.Peers)
		}
		founders.Servers = append(founders.Servers, raft.Server{ID: raft.ServerID(peer.ID), Address: raftAddress(peer.ID, address)})
	}
	return g.await(ctx, g.raft.BootstrapCluster(founders))
}
