// Package quorum runs one member of a Raft cluster: its port, its directory,
// the founding of the cluster, and changes of membership.
//
// A member is a directory, not an address. One that starts empty has a new ID
// and has never voted; the leader notices it at the old one's address, brings
// it up to date, and only then gives it the old one's vote.
package quorum

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"
)

const (
	transportTimeout = 5 * time.Second
	pooledConns      = 3
)

// Config describes one member; rm.Config explains the fields.
type Config struct {
	Dir, Address    string
	Peers           []string
	ElectionTimeout time.Duration
	SnapshotEntries uint64
	Log             *slog.Logger
}

// Group is one member's hold on the cluster.
type Group struct {
	config Config
	port   *Port
	disk   *disk
	raft   *raft.Raft

	workers sync.WaitGroup
	// changing is held through each change of members.
	changing sync.Mutex

	mu        sync.Mutex
	leader    Leader
	endLeader context.CancelFunc
}

// Leader is who leads, as far as this member knows.
type Leader struct {
	// Address is empty if nobody does.
	Address string
	Self    bool
	// Tenure ends when this is no longer so.
	Tenure context.Context
}

// Open starts a member on a port that is not yet serving.
func Open(config Config, port *Port, fsm raft.FSM) (*Group, error) {
	for _, address := range append([]string{config.Address}, config.Peers...) {
		if _, _, err := net.SplitHostPort(address); err != nil {
			return nil, fmt.Errorf("a ResourceManager's address must be HOST:PORT: %w", err)
		}
	}
	config.Peers = slices.Compact(slices.Sorted(slices.Values(config.Peers)))
	if len(config.Peers) == 0 {
		config.Peers = []string{config.Address}
	}
	raftLog := slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug).Writer()
	disk, err := openDisk(config.Dir, raftLog)
	if err != nil {
		return nil, fmt.Errorf("the ResourceManager's directory %s: %w", config.Dir, err)
	}

	settings := raft.DefaultConfig()
	settings.LocalID = raft.ServerID(disk.id)
	settings.LogOutput, settings.LogLevel = raftLog, "INFO"
	settings.LeaderLeaseTimeout = config.ElectionTimeout
	settings.HeartbeatTimeout = config.ElectionTimeout + 1 // see campaignIfAlone
	settings.ElectionTimeout = settings.HeartbeatTimeout
	settings.SnapshotThreshold, settings.TrailingLogs = config.SnapshotEntries, config.SnapshotEntries
	settings.SnapshotInterval = config.ElectionTimeout // between checks of the threshold
	settings.BatchApplyCh = true
	settings.ShutdownOnRemove = false
	stream := streamLayer{port.Listen(raftProtocol(disk.id), PeersOnly), port, raftAddress(disk.id, config.Address)}
	transport := raft.NewNetworkTransport(stream, pooledConns, transportTimeout, raftLog)

	g := &Group{config: config, port: port, disk: disk}
	if g.raft, err = raft.NewRaft(settings, fsm, disk.logs, disk.stable, disk.snapshots, transport); err != nil {
		return nil, errors.Join(fmt.Errorf("starting Raft in %s: %w", config.Dir, err), transport.Close(), disk.close())
	}
	g.leader.Tenure, g.endLeader = context.WithCancel(port.ctx)
	probes := port.Listen(probeProtocol, PeersOnly)
	g.workers.Go(func() { g.answerProbes(probes) })
	g.workers.Go(g.watchLeader)
	g.workers.Go(g.tend)
	return g, nil
}

// Close closes the port too.
func (g *Group) Close() error {
	stopped := g.raft.Shutdown()
	g.port.Close() // or Raft would wait for members that do not answer
	err := stopped.Error()
	g.workers.Wait()
	return errors.Join(err, g.disk.close())
}

// tend founds the cluster if need be, and keeps its members in order while this one leads.
func (g *Group) tend() {
	g.found(g.port.ctx)
	g.campaignIfAlone()
	for pause(g.port.ctx, g.config.ElectionTimeout) {
		if g.raft.State() == raft.Leader {
			if err := g.repair(g.port.ctx); err != nil && !errors.Is(err, ErrUnavailable) {
				g.config.Log.Warn("cannot repair the membership", "error", err)
			}
		}
	}
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Alone reports whether this member needs no other in order to lead.
func (g *Group) Alone() bool {
	servers := g.servers()
	if len(servers) == 0 {
		return slices.Equal(g.config.Peers, []string{g.config.Address})
	}
	voters := slices.DeleteFunc(servers, func(s raft.Server) bool { return s.Suffrage != raft.Voter })
	return len(voters) == 1 && string(voters[0].ID) == g.disk.id
}

// campaignIfAlone spares a sole voter the wait for a leader that cannot exist:
// a follower whose heartbeat timeout is lowered checks it at once.
func (g *Group) campaignIfAlone() {
	if g.Alone() {
		settings := g.raft.ReloadableConfig()
		settings.HeartbeatTimeout--
		_ = g.raft.ReloadConfig(settings) // fails only if invalid, and Open left the room
	}
}

func (g *Group) servers() []raft.Server {
	return slices.Clone(g.raft.GetConfiguration().Configuration().Servers)
}

func (g *Group) watchLeader() {
	changes := make(chan raft.Observation, 1)
	g.raft.RegisterObserver(raft.NewObserver(changes, false, func(o *raft.Observation) bool {
		_, ok := o.Data.(raft.LeaderObservation)
		return ok
	}))
	for {
		server, id := g.raft.LeaderWithID()
		_, address := splitAddress(server)
		g.setLeader(address, string(id) == g.disk.id)
		select {
		case <-changes:
		case <-g.port.ctx.Done():
			return
		}
	}
}

func (g *Group) setLeader(address string, self bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if address != g.leader.Address {
		g.endLeader()
		g.leader = Leader{Address: address, Self: self}
		g.leader.Tenure, g.endLeader = context.WithCancel(g.port.ctx)
		g.config.Log.Info("the leader changed", "leader", address)
	}
}

// Leader returns who leads now.
func (g *Group) Leader() Leader {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.leader
}

// NotLeading explains why this member cannot serve.
func (g *Group) NotLeading() error {
	leader, members := g.Leader(), len(g.servers())
	switch {
	case leader.Self:
		return fmt.Errorf("%w: the leader is changing", ErrUnavailable)
	case leader.Address != "":
		return fmt.Errorf("%w here: %s leads", ErrUnavailable, leader.Address)
	case members == 0:
		return fmt.Errorf("%w: %s has not joined a cluster yet, and founding one needs all of %v",
			ErrUnavailable, g.config.Address, g.config.Peers)
	}
	return fmt.Errorf("%w: no quorum; a leader needs %d of the %d ResourceManagers", ErrUnavailable, members/2+1, members)
}

// Leadership delivers whether this member leads. Only the latest change is kept.
func (g *Group) Leadership() <-chan bool { return g.raft.LeaderCh() }

// Term is the latest Raft term that this member knows.
func (g *Group) Term() uint64 { return g.raft.CurrentTerm() }

// Propose appends an entry after those proposed before, and returns a function
// that waits for the state machine's response.
func (g *Group) Propose(entry []byte) func(context.Context) (any, error) {
	future := g.raft.Apply(entry, 0)
	return func(ctx context.Context) (any, error) {
		if err := g.await(ctx, future); err != nil {
			return nil, err
		}
		return future.Response(), nil
	}
}

// Verify asks a quorum whether this member still leads.
func (g *Group) Verify(ctx context.Context) error { return g.await(ctx, g.raft.VerifyLeader()) }

// await does not rely on the future, which Raft may drop as it shuts down.
func (g *Group) await(ctx context.Context, future raft.Future) error {
	done := make(chan error, 1)
	go func() { done <- future.Error() }()
	select {
	case err := <-done:
		if errors.Is(err, raft.ErrNotLeader) {
			return g.NotLeading()
		} else if err != nil {
			return fmt.Errorf("%w: %w", ErrUnavailable, err)
		}
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-g.port.ctx.Done():
		return fmt.Errorf("%w: %w", ErrUnavailable, raft.ErrRaftShutdown)
	}
}
