package onebox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/lockfile"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/nm"
	"github.com/weftmr/weft/rm"
)

const anyLoopbackPort = "127.0.0.1:0"

// Embedded is a cluster of one node inside this process. Its containers end
// with the process, and only its job's history stays.
type Embedded struct {
	// Client talks to the cluster.
	Client *client.Client

	run     run
	lock    io.Closer
	manager *manager
	node    *nm.Manager
}

// StartEmbedded starts a cluster for one job, which will write to the absolute
// path output.
func StartEmbedded(ctx context.Context, output string) (_ *Embedded, err error) {
	home, err := FindHome()
	if err != nil {
		return nil, err
	}
	e := new(Embedded)
	if e.run, e.lock, err = home.beginRun(ctx, output); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, e.Close())
		}
	}()
	if e.manager, err = home.startManager(ctx, e.run.timestamp); err != nil {
		return nil, err
	}
	e.node, err = daemon.StartNodeManager(ctx, nm.Config{
		Dir:              e.run.path(nodeDir),
		ResourceManagers: []string{e.manager.Address()},
		Authority:        e.manager.authority,
		Embedded:         true,
		Unconfined:       true, // its one job is the caller's own program
		Logger:           embeddedLog(),
	})
	if err != nil {
		return nil, err
	}
	if err := e.awaitNode(ctx); err != nil {
		return nil, err
	}
	if e.Client, err = client.New(e.manager.URL, e.manager.token); err != nil {
		return nil, err
	}
	return e, e.run.write(urlFile, e.manager.URL)
}

// beginRun sweeps up after crashed runs and claims the output among the live
// ones, whose ResourceManagers know nothing of each other.
func (h Home) beginRun(ctx context.Context, output string) (run, io.Closer, error) {
	timestamp, unlock, err := h.tick()
	if err != nil {
		return run{}, nil, err
	}
	defer unlock.Close()
	// Any other path claims nothing: it is in the store, or submission will refuse it.
	output, _ = storage.Canonical(output)
	others, err := h.sweep(ctx)
	if err != nil {
		return run{}, nil, err
	}
	for _, other := range others {
		if claim := other.read(outputFile); overlap(claim, output) {
			return run{}, nil, fmt.Errorf("the output %s is claimed: %s is writing to %s", output, other.job(), claim)
		}
	}
	mine := h.run(timestamp)
	lock, err := lockfile.TryPID(mine.path(daemon.PIDFile))
	if err != nil {
		return run{}, nil, err
	}
	if err := mine.write(outputFile, output); err != nil {
		lock.Close()
		return run{}, nil, err
	}
	return mine, lock, nil
}

func overlap(a, b string) bool {
	return a != "" && b != "" && (storage.Within(a, b) || storage.Within(b, a))
}

// awaitNode fails if the node takes no work, as no other will come.
func (e *Embedded) awaitNode(ctx context.Context) error {
	select {
	case <-e.node.Ready():
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	nodes, err := e.manager.Nodes(ctx)
	if err != nil {
		return err
	}
	for _, node := range nodes {
		if node.State == rm.NodeUnhealthy {
			return fmt.Errorf("this machine cannot run tasks: %s; WEFT_HOME says where they keep their data", node.Problem)
		}
	}
	return e.manager.WaitForNodes(ctx, 1)
}

// Close stops the cluster and its containers.
func (e *Embedded) Close() error {
	var problems []error
	if e.node != nil {
		problems = append(problems, e.node.Close())
	}
	if e.manager != nil {
		problems = append(problems, e.manager.Close())
	}
	return errors.Join(append(problems, e.run.remove(context.Background()), e.lock.Close())...)
}

// manager is a ResourceManager on a home's store, with its log in memory.
type manager struct {
	*daemon.ResourceManager
	authority *auth.Authority
	token     string
}

func (h Home) startManager(ctx context.Context, timestamp int64) (m *manager, err error) {
	m = new(manager)
	if m.token, err = auth.EnsureSecret(h.path(tokenFile)); err != nil {
		return nil, err
	}
	if m.authority, err = auth.NewAuthority(auth.NewSecret()); err != nil {
		return nil, err
	}
	m.ResourceManager, err = daemon.StartResourceManager(ctx, daemon.ResourceManagerConfig{
		Listen:    anyLoopbackPort,
		RPCListen: anyLoopbackPort,
		StoreRoot: h.path(storeDir),
		Embedded:  true,
		Config: rm.Config{
			ClusterTimestamp: timestamp, Authority: m.authority, RootToken: m.token, Log: embeddedLog(),
			SharedRoots: []string{"/"}, PrivatePaths: []string{h.path(tokenFile), h.path("runs")},
			ExcludeOthers: func() io.Closer { return h.excludeOthers(timestamp) },
		},
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func embeddedLog() *slog.Logger {
	if os.Getenv("WEFT_DEBUG") == "" {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelDebug}))
}
