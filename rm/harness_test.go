package rm

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/store"
)

const patience = 30 * time.Second

// rig is a cluster of real members. Its nodes and AppMasters are scripted.
type rig struct {
	*testing.T
	ctx     context.Context
	config  Config
	configs []Config
	servers []*Server
}

func newRig(t *testing.T, options ...func(*Config)) *rig {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	r := &rig{T: t, ctx: ctx}
	r.config = Config{
		Authority:   must(auth.NewAuthority(auth.NewSecret())),
		Store:       must(store.Open(ctx, t.TempDir())),
		NodeTimeout: time.Minute, MasterTimeout: time.Minute,
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	for _, option := range options {
		option(&r.config)
	}
	return r
}

// startRig runs members that found one cluster.
func startRig(t *testing.T, members int, options ...func(*Config)) *rig {
	r := newRig(t, options...)
	var peers []string
	for range members {
		peers = append(peers, r.configs[r.prepare()].Address)
	}
	for i := range members {
		r.configs[i].Peers = peers
		r.start(i)
	}
	return r
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// prepare gives a new member a directory and a port.
func (r *rig) prepare() int {
	config := r.config
	config.Dir = r.TempDir()
	config.Listener = listenForGood(r.T)
	config.Address = fmt.Sprint("localhost:", config.Listener.Addr().(*net.TCPAddr).Port)
	r.configs, r.servers = append(r.configs, config), append(r.servers, nil)
	return len(r.configs) - 1
}

func (r *rig) start(i int) *Server {
	r.Helper()
	config := r.configs[i]
	config.Listener = config.Listener.(*lastingPort).reopen()
	server, err := Start(r.ctx, config)
	r.check(err)
	r.Cleanup(func() { server.Close() })
	r.servers[i] = server
	return server
}

func (r *rig) stop(i int) {
	r.Helper()
	r.check(r.servers[i].Close())
	r.servers[i] = nil
}

// lastingPort keeps a port through a member's restarts, so that no other test can take it.
type lastingPort struct {
	net.Listener
	mu     sync.Mutex
	holder *portLease
}

type portLease struct {
	net.Listener
	conns chan net.Conn
	ctx   context.Context
	end   context.CancelFunc
}

func listenForGood(t *testing.T) *lastingPort {
	p := &lastingPort{Listener: must(net.Listen("tcp", "127.0.0.1:0"))}
	t.Cleanup(func() { p.Close() })
	p.reopen().Close()
	go func() {
		for {
			conn, err := p.Accept()
			if err != nil {
				return
			}
			p.mu.Lock()
			holder := p.holder
			p.mu.Unlock()
			select {
			case holder.conns <- conn:
			case <-holder.ctx.Done():
				conn.Close()
			}
		}
	}()
	return p
}

func (p *lastingPort) reopen() net.Listener {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.holder = &portLease{Listener: p.Listener, conns: make(chan net.Conn)}
	p.holder.ctx, p.holder.end = context.WithCancel(context.Background())
	return p.holder
}

func (l *portLease) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l *portLease) Close() error {
	l.end()
	return nil
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) wantError(err, want error) {
	r.Helper()
	if !errors.Is(err, want) {
		r.Fatalf("got error %v, want %v", err, want)
	}
}

func (r *rig) until(what string, condition func() bool) {
	r.Helper()
	for !condition() {
		select {
		case <-time.After(2 * time.Millisecond):
		case <-r.ctx.Done():
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (r *rig) leaderIndex() (leader int) {
	r.Helper()
	r.until("a member leads", func() bool {
		for i, s := range r.servers {
			if s == nil {
				continue
			}
			if _, err := s.Cluster(r.ctx); err == nil {
				leader = i
				return true
			}
		}
		return false
	})
	return leader
}

func (r *rig) leader() *Server { return r.servers[r.leaderIndex()] }

// onLeader repeats a request through elections, as a client would.
func (r *rig) onLeader(request func(*Server) error) error {
	for {
		if err := request(r.leader()); !errors.Is(err, ErrUnavailable) {
			return err
		}
	}
}

func resources(memoryMB, millicores int64) *platformpb.Resources {
	return &platformpb.Resources{MemoryMb: memoryMB, Millicores: millicores}
}

func newSpec(claims ...string) *platformpb.ApplicationSpec {
	return &platformpb.ApplicationSpec{
		Type: "TEST", User: "ada", RequestId: auth.NewSecret(), Claims: claims,
		Master:          &platformpb.LaunchSpec{Command: []string{"master"}},
		MasterResources: resources(256, 100), LargestContainer: resources(1024, 900),
	}
}

func (r *rig) trySubmit(spec *platformpb.ApplicationSpec) (app Application, attached bool, err error) {
	err = r.onLeader(func(s *Server) error {
		app, attached, err = s.Submit(r.ctx, spec)
		return err
	})
	return app, attached, err
}

func (r *rig) submit(spec *platformpb.ApplicationSpec) string {
	r.Helper()
	app, _, err := r.trySubmit(spec)
	r.check(err)
	return app.Id
}

func (r *rig) kill(id string) error {
	return r.onLeader(func(s *Server) error {
		_, err := s.Kill(r.ctx, id, "by the test")
		return err
	})
}

// await follows an application's revisions until the condition holds.
func (r *rig) await(id string, condition func(Application) bool) Application {
	r.Helper()
	for app := (Application{}); ; {
		revision := app.Revision
		r.check(r.onLeader(func(s *Server) (err error) {
			app, err = s.Wait(r.ctx, id, revision)
			return err
		}))
		if condition(app) {
			return app
		}
		if app.State == platformpb.Application_FINISHED {
			r.Fatalf("it finished as %v", app.Application)
		}
	}
}

func (r *rig) awaitOutcome(id string, want platformpb.Outcome) Application {
	r.Helper()
	return r.await(id, func(app Application) bool { return app.State == platformpb.Application_FINISHED && app.Outcome == want })
}

// finalizerFunc is a Finalizer that keeps nothing.
type finalizerFunc func(context.Context, Application) error

func (f finalizerFunc) Finalize(ctx context.Context, app Application) error { return f(ctx, app) }

func (finalizerFunc) Tidy(context.Context, Application) error { return nil }

func (finalizerFunc) Expire(context.Context, *platformpb.Application) error { return nil }

func finalizeWith(f finalizerFunc) func(*Config) {
	return func(c *Config) { c.Finalizers = map[string]Finalizer{"TEST": f} }
}
