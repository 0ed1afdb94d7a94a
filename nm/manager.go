// Package nm is the NodeManager. It runs the containers that the leading
// ResourceManager sends it, and keeps their artifacts, data and logs.
//
// Its state is three maps under one mutex. Each container has a goroutine that
// takes it from launch to removal, and everything that waits, including the
// stream to the leader, waits for that state to change. No I/O happens under
// the mutex.
package nm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"sync"
	"time"

	"github.com/weftmr/weft/api/leader"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/store"
)

// How long Close waits for the store to take the last logs.
const closeTimeout = 30 * time.Second

var errNoLeader = errors.New("no ResourceManager has accepted this node yet")

// Manager is a running NodeManager.
type Manager struct {
	cfg     Config
	log     *slog.Logger
	dir     directory
	lock    *os.File
	node    identity
	url     string
	cgroups container.Cgroups
	cache   *cache
	leader  *leader.Client
	metrics *metrics

	// running ends when Close begins to leave; finishing, when it stops waiting
	// for uploads.
	running, finishing   context.Context
	stopRunning, abandon context.CancelFunc
	goroutines           sync.WaitGroup
	uploadSlots          chan struct{}
	ready, drained       chan struct{}
	markReady            func()
	markDrained          func()
	close, closeServer   func() error

	mu sync.Mutex
	// changed is closed and replaced whenever a field below changes.
	changed chan struct{}
	// containers holds each container from its start until its exit is
	// acknowledged and its logs are in the store.
	containers map[string]*tenant
	// exits holds the exits that the leader has not acknowledged.
	exits map[string]pendingExit
	// applications holds each application from its first container here until
	// its directory has been removed.
	applications map[string]*application
	storeRoot    string
	territory    *platformpb.Territory
	scrapers     *platformpb.Scrapers
	connected    bool
	diskProblem  string
	draining     bool
	// evicting, if set, is why every container is stopped and no other may start.
	evicting string
}

type pendingExit struct {
	grant *platformpb.Container
	exit  *platformpb.ContainerExit
}

// Start adopts the containers in cfg.Dir, opens the HTTPS port and returns,
// connecting in the background. The context governs only the start.
func Start(ctx context.Context, cfg Config) (*Manager, error) {
	cfg, err := cfg.withDefaults()
	if err != nil {
		return nil, err
	}
	m := &Manager{
		cfg:          cfg,
		dir:          directory(cfg.Dir),
		uploadSlots:  make(chan struct{}, parallelUploads),
		ready:        make(chan struct{}),
		drained:      make(chan struct{}),
		changed:      make(chan struct{}),
		containers:   map[string]*tenant{},
		exits:        map[string]pendingExit{},
		applications: map[string]*application{},
	}
	m.finishing, m.abandon = context.WithCancel(context.WithoutCancel(ctx))
	m.running, m.stopRunning = context.WithCancel(m.finishing)
	m.markReady = sync.OnceFunc(func() { close(m.ready) })
	m.markDrained = sync.OnceFunc(func() { close(m.drained) })
	m.close = sync.OnceValue(m.shutDown)
	m.metrics = newMetrics(m)

	if m.lock, err = m.dir.lock(); err != nil {
		return nil, err
	}
	listener, err := m.open()
	if err != nil {
		return nil, errors.Join(err, unlock(m.lock))
	}
	m.log.Info("NodeManager started", "url", m.url, "memory_mb", cfg.MemoryMB, "millicores", cfg.Millicores,
		"cgroups", m.cgroups.String(), "adopted", len(m.containers))
	if warning := m.memoryWarning(); warning != "" {
		m.log.Warn(warning)
	}
	for _, t := range m.tenants() {
		m.goroutines.Go(func() { m.supervise(t) })
	}
	m.serve(listener)
	m.checkDisk(false)
	m.goroutines.Go(m.watchDisk)
	m.goroutines.Go(m.followLeader)
	return m, nil
}

// open does all of the start that can fail.
func (m *Manager) open() (listener net.Listener, err error) {
	if m.node, err = m.dir.nextIdentity(); err != nil {
		return nil, err
	}
	m.log = m.cfg.Logger.With("node", m.node.ID)
	if m.cgroups, err = container.FindCgroups(!m.cfg.Embedded); err != nil {
		m.log.Info("not all cgroups can be used; without one for memory, resident memory is watched", "reason", err)
	}
	if m.cache, err = openCache(m.dir.path("cache"), m.cfg.CacheBytes, m.fetchArtifact, m.log); err != nil {
		return nil, err
	}
	if err := m.adopt(); err != nil {
		return nil, err
	}
	if listener, err = listen(m.cfg.Listen, m.node.Port); err != nil {
		return nil, err
	}
	m.node.Port = listener.Addr().(*net.TCPAddr).Port
	if m.url, err = advertisedURL(m.cfg, m.node.Port); err == nil {
		err = m.dir.saveIdentity(m.node, m.cfg.Embedded)
	}
	if err == nil {
		m.leader, err = leader.New(leader.Config{Addresses: m.cfg.ResourceManagers, TLS: m.cfg.Authority.PeerTLS(), Log: m.log})
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// ID names the node. It is the same after a restart.
func (m *Manager) ID() string { return m.node.ID }

// URL is the node's HTTPS address.
func (m *Manager) URL() string { return m.url }

// Ready is closed once a ResourceManager has first accepted the node.
func (m *Manager) Ready() <-chan struct{} { return m.ready }

// Close waits for log uploads and leaves. Containers run on, for the next
// Manager to adopt, unless the node is embedded.
func (m *Manager) Close() error { return m.close() }

func (m *Manager) shutDown() error {
	if m.cfg.Embedded {
		m.evict("its cluster was shut down")
	}
	m.stopRunning()
	defer m.abandon()
	defer time.AfterFunc(closeTimeout, m.abandon).Stop()
	m.goroutines.Wait()
	m.leader.Close()
	m.cache.close()
	err := m.closeServer()
	if m.cfg.Embedded {
		err = errors.Join(err, removeTree(m.dir.path("applications")))
	}
	return errors.Join(err, unlock(m.lock))
}

// update changes the state and wakes all that wait on it.
func (m *Manager) update(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
	close(m.changed)
	m.changed = make(chan struct{})
}

// view reads the state, and returns a channel that closes when it next changes.
func (m *Manager) view(read func()) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	read()
	return m.changed
}

// await reports whether a condition on the state came true before ctx ended.
func (m *Manager) await(ctx context.Context, condition func() bool) bool {
	for {
		var met bool
		changed := m.view(func() { met = condition() })
		if met {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			m.view(func() { met = condition() })
			return met
		}
	}
}

// sleep reports whether the whole duration passed.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

func (m *Manager) openStore(ctx context.Context) (*store.Store, error) {
	var root string
	if !m.await(m.running, func() bool { root = m.storeRoot; return root != "" }) {
		return nil, errNoLeader
	}
	clusterStore, err := store.Open(ctx, root)
	if err != nil {
		return nil, fmt.Errorf("node %s cannot use the store: %w", m.node.ID, err)
	}
	return clusterStore, nil
}

// remove only logs a failure: the disk check reports a disk that is at fault.
func remove(log *slog.Logger, dir string) {
	if err := removeTree(dir); err != nil {
		log.Warn("cannot remove a directory", "error", err)
	}
}
