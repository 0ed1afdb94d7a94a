package rm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	toleader "github.com/weftmr/weft/api/leader"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/history"
	"github.com/weftmr/weft/rm/quorum"
	"github.com/weftmr/weft/rm/state"
)

var (
	errClosed   = fmt.Errorf("%w: this ResourceManager is stopping", ErrUnavailable)
	errNoTokens = fmt.Errorf("%w: this ResourceManager knows neither the token nor a leader", ErrUnavailable)
	errDeposed  = fmt.Errorf("%w: this ResourceManager has stopped leading", ErrUnavailable)
)

// Server is one member. Its methods that take a context work only on the
// leader (see Forward), and elsewhere give ErrUnavailable. They accept an
// application's ID in any spelling that api.ParseAppID does. Those that submit,
// show or change an application check the rights of the context's user (see
// package access); the cluster's own administration is for the caller to guard.
type Server struct {
	config  Config
	machine *state.Machine
	archive history.Archive
	port    *quorum.Port
	group   *quorum.Group
	metrics *metrics

	rpc       *grpc.Server
	forwarded *http.Server
	toLeader  *http.Transport
	handler   atomic.Pointer[http.Handler]

	// submissions is read-locked from a check that an artifact exists until
	// Raft holds the application that uses it.
	submissions sync.RWMutex
	// restored holds retention back until the applications of Config.Backup are
	// known, since their files would look abandoned.
	restored chan struct{}

	ctx     context.Context
	close   func() error
	workers sync.WaitGroup

	mu            sync.Mutex
	leader        *leader // the latest, which may have ended
	leaderChanged signal
}

// Start runs a member until Close; ctx bounds only the start. A sole voter
// leads by the time Start returns.
func Start(ctx context.Context, config Config) (*Server, error) {
	config, err := config.withDefaults()
	if err != nil {
		return nil, err
	}
	s := &Server{
		config:  config,
		machine: state.New(),
		archive: history.Archive{Store: config.Store},
		port:    quorum.NewPort(config.Listener, config.Authority),

		restored: make(chan struct{}),
	}
	s.group, err = quorum.Open(quorum.Config{
		Dir: config.Dir, Address: config.Address, Peers: config.Peers,
		ElectionTimeout: config.ElectionTimeout, SnapshotEntries: config.SnapshotEntries, Log: config.Log,
	}, s.port, s.machine)
	if err != nil {
		s.port.Close()
		select {
		case err = <-s.Failed(): // says more than Raft does of a snapshot that it could not load
		default:
		}
		return nil, err
	}

	var stop context.CancelCauseFunc
	s.ctx, stop = context.WithCancelCause(context.Background())
	s.close = sync.OnceValue(func() error {
		stop(errClosed)
		return s.shutDown()
	})
	s.metrics = newMetrics(s)
	s.serveRPC()
	s.serveForwarded()
	s.port.Serve()
	s.workers.Go(s.followLeadership)
	if err = config.Metrics.Register(s.metrics); err == nil && s.group.Alone() {
		err = s.awaitLead(ctx)
	}
	if err == nil {
		err = s.restoreAtStart(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops the member. Containers go on running.
func (s *Server) Close() error { return s.close() }

func (s *Server) shutDown() error {
	s.config.Metrics.Unregister(s.metrics)
	s.forwarded.Close()
	err := s.group.Close()
	s.rpc.Stop()
	s.workers.Wait()
	return err
}

// Failed delivers the error that keeps this member from going on.
func (s *Server) Failed() <-chan error { return s.machine.Halted() }

// Address is the RPC address.
func (s *Server) Address() string { return s.config.Address }

// Ready is nil while this member has a vote, and leads or knows which does.
func (s *Server) Ready() error {
	l, _ := s.current()
	if known := s.group.Leader(); l == nil && (known.Address == "" || known.Self) {
		return s.group.NotLeading()
	}
	// A rolling restart must not move on while this member is still no help to the quorum.
	if !s.group.Votes() {
		return fmt.Errorf("%w: this member has no vote yet", ErrUnavailable)
	}
	return nil
}

// followLeadership runs one leader for each term that this member wins.
func (s *Server) followLeadership() {
	var last *leader
	for {
		var leading bool
		select {
		case leading = <-s.group.Leadership():
		case <-s.ctx.Done():
			return
		}
		if last != nil && leading && last.term == s.group.Term() {
			continue // late news of the term being served
		}
		if last != nil {
			last.stop(errDeposed)
		}
		if !leading {
			continue
		}
		l, err := s.beginTerm()
		if err != nil {
			if s.ctx.Err() == nil {
				s.config.Log.Warn("won an election but cannot lead", "error", err)
			}
			continue
		}
		last = l
		s.mu.Lock()
		s.leader = l
		s.leaderChanged.fire()
		s.mu.Unlock()
	}
}

// current returns the running leader, if any, and a channel that closes when another starts.
func (s *Server) current() (*leader, <-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leader == nil || s.leader.ctx.Err() != nil {
		return nil, s.leaderChanged.wait()
	}
	return s.leader, s.leaderChanged.wait()
}

func (s *Server) awaitLead(ctx context.Context) error {
	for {
		l, changed := s.current()
		if l != nil {
			return nil
		}
		select {
		case <-changed:
		case err := <-s.Failed():
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// leading returns the leader once a quorum has confirmed it, so that what is
// read from it includes every change acknowledged so far.
func (s *Server) leading(ctx context.Context) (*leader, error) {
	if err := s.group.Verify(ctx); err != nil {
		if known := s.group.Leader(); errors.Is(err, ErrUnavailable) && known.Address != "" && !known.Self {
			err = toleader.Referral{Err: err, Leader: known.Address}
		}
		return nil, err
	}
	// Having just won, this member may still be applying its log.
	starting := time.NewTimer(s.config.ElectionTimeout)
	defer starting.Stop()
	for {
		l, changed := s.current()
		if l != nil && l.term == s.group.Term() {
			return l, nil
		}
		select {
		case <-changed:
		case <-starting.C:
			return nil, s.group.NotLeading()
		}
	}
}

// inspect runs read on the leader's loop.
func (s *Server) inspect(ctx context.Context, read func(*leader)) error {
	l, err := s.leading(ctx)
	if err != nil {
		return err
	}
	return l.inspect(ctx, func() { read(l) })
}

// commit has the leader propose an entry, and waits for its result.
func (s *Server) commit(ctx context.Context, entry *statepb.Entry) state.Result {
	l, err := s.leading(ctx)
	if err != nil {
		return state.Result{Err: err}
	}
	return l.commit(ctx, entry)
}
