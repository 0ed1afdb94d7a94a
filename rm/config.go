// Package rm is the ResourceManager: it keeps applications in Raft, hears from
// NodeManagers and AppMasters, and grants containers.
//
// Every member runs a Server. The one that leads also runs a loop, which lasts
// for one Raft term and owns the clocks, the streams and the scheduler. What
// must outlive the loop is in package state, and then in package history.
package rm

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm/queues"
)

// Config describes one member. Listener, Authority and Store are required.
type Config struct {
	// Dir holds this member's Raft log. If it is empty the log is kept in
	// memory, which suits only a cluster that ends with its process.
	Dir string
	// Listener is the RPC port, as plain TCP. The Server closes it.
	Listener net.Listener
	// Address is the HOST:PORT at which other members reach Listener, and
	// should outlast restarts. The default is the listener's own.
	Address string
	// Peers lists the members' addresses; with none, this member founds a
	// cluster alone. A cluster is founded once every peer answers and none has
	// a log. A member that is not in its own list waits for AddMember.
	Peers []string
	// ClusterTimestamp, in Unix milliseconds, goes into the application IDs of
	// a cluster that this member founds. Clusters that share a store need
	// different ones. The default is the time of founding.
	ClusterTimestamp int64

	Authority *auth.Authority
	Store     *store.Store
	// RootToken, if set, is that of access.Root.
	RootToken string
	// Containers may use SharedRoots and the store's data area, but no PrivatePaths.
	SharedRoots, PrivatePaths []string
	// UserApplications and ClusterApplications limit how many may be unfinished.
	// The defaults are 2,000 and 10,000.
	UserApplications, ClusterApplications int32
	// Queues, if set, replaces the cluster's when this member comes to lead,
	// unless it is the tree that was last configured in this way.
	Queues queues.Tree
	// Backup, if set, is restored before Start returns. See Server.Restore.
	Backup io.Reader
	// Finalizers are chosen by an application's type, which need not have one.
	Finalizers map[string]Finalizer

	// NodeTimeout and MasterTimeout are how long a NodeManager or an AppMaster
	// may be silent. Both default to 10 s.
	NodeTimeout, MasterTimeout time.Duration
	// LaunchTimeout is how long an AppMaster has to fetch its artifacts, start
	// and connect. The default is 2 min.
	LaunchTimeout time.Duration
	// ElectionTimeout is how long a leader may be silent. The default is 500 ms.
	ElectionTimeout time.Duration
	// SnapshotEntries is how many Raft entries lie between snapshots. The default is 8192.
	SnapshotEntries uint64
	// Retention is how long a finished application's record, files, logs and
	// artifacts are kept. The default is 7 days.
	Retention time.Duration
	// ExcludeOthers is history.Retention's Exclude, for a store that live clusters share.
	ExcludeOthers func() io.Closer

	// Metrics defaults to a registry that nobody reads.
	Metrics prometheus.Registerer
	// Log defaults to slog.Default().
	Log *slog.Logger
}

// Finalizer does the work that an application's type needs after its
// containers are gone. Each method may be called again, by any leader.
type Finalizer interface {
	// Finalize runs once the outcome is fixed, and before the application is
	// FINISHED. With a commit decision the outcome is always SUCCEEDED, and
	// Finalize must complete the commit. An error is retried for ten minutes
	// unless it wraps ErrPermanent; giving up turns SUCCEEDED into FAILED.
	Finalize(ctx context.Context, app Application) error
	// Tidy removes what a container left that outlived its FINISHED application.
	// Of the secrets, at most the queue's remain.
	Tidy(ctx context.Context, app Application) error
	// Expire deletes what the type keeps outside the application's directory,
	// just before retention deletes that. If the application's cluster vanished
	// before it finished, every finalizer is called, with only the ID set.
	Expire(ctx context.Context, app *platformpb.Application) error
}

func (c Config) withDefaults() (Config, error) {
	if c.Listener == nil || c.Authority == nil || c.Store == nil {
		return c, errors.New("a ResourceManager needs a listener, an authority and a store")
	}
	if min(c.NodeTimeout, c.MasterTimeout, c.LaunchTimeout, c.ElectionTimeout, c.Retention) < 0 {
		return c, errors.New("a ResourceManager's timeouts and retention cannot be negative")
	}
	if min(c.UserApplications, c.ClusterApplications) < 0 {
		return c, errors.New("a limit on applications cannot be negative")
	}
	c.UserApplications = cmp.Or(c.UserApplications, 2000)
	c.ClusterApplications = cmp.Or(c.ClusterApplications, 10_000)
	c.Address = cmp.Or(c.Address, c.Listener.Addr().String())
	c.NodeTimeout = cmp.Or(c.NodeTimeout, 10*time.Second)
	c.MasterTimeout = cmp.Or(c.MasterTimeout, 10*time.Second)
	c.LaunchTimeout = cmp.Or(c.LaunchTimeout, 2*time.Minute)
	c.ElectionTimeout = cmp.Or(c.ElectionTimeout, 500*time.Millisecond)
	c.SnapshotEntries = cmp.Or(c.SnapshotEntries, 8192)
	c.Retention = cmp.Or(c.Retention, 7*24*time.Hour)
	c.Log = cmp.Or(c.Log, slog.Default())
	if c.Metrics == nil {
		c.Metrics = prometheus.NewRegistry()
	}
	return c, c.makeDataDir()
}

// heartbeat is the interval asked of NodeManagers and AppMasters.
func (c *Config) heartbeat() time.Duration {
	return max(min(c.NodeTimeout, c.MasterTimeout)/10, time.Millisecond)
}
