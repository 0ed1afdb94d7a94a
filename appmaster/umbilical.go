package appmaster

import (
	"crypto/tls"
	"fmt"
	"math"
	"net"
	"net/url"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/appmaster/taskhost"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/relay"
)

// patience bounds each way in which a task host can fail to show life.
type patience struct {
	// launch is for its first stream, which may wait for large side files.
	launch time.Duration
	// silence is for an answer to a ping.
	silence time.Duration
	// exit is for its next stream or else its container's exit, which is worth
	// the wait because it tells the cause.
	exit time.Duration
}

var defaultPatience = patience{launch: 10 * time.Minute, silence: 7 * time.Second, exit: 3 * time.Second}

var errDismissed = status.Error(codes.Aborted, "the AppMaster has no more use for this container")

// hostEvents is told, from any goroutine, what becomes of task hosts.
type hostEvents interface {
	finished(event engine.Finished)
	unresponsive(worker string)
}

// umbilicalServer hands attempts to task hosts.
type umbilicalServer struct {
	mrpb.UnimplementedUmbilicalServer
	address  string
	server   *grpc.Server
	events   hostEvents
	patience patience

	mu    sync.Mutex
	hosts map[string]*host
}

type host struct {
	// next has room for the one attempt that a host can be given at a time.
	next      chan assignment
	dismissed chan struct{}
	// streams may be two for a moment, as one attempt's gives way to the next.
	streams   int
	connected bool
	// overdue runs whenever streams is zero.
	overdue *time.Timer
}

type assignment struct {
	attempt   *mrpb.Attempt
	umbilical program.Umbilical
}

// listenForHosts listens where the node does, which other nodes can reach.
func listenForHosts(env *api.ContainerEnv, events hostEvents, patience patience) (*umbilicalServer, error) {
	authority, err := auth.NewAuthority(env.ApplicationSecret)
	if err != nil {
		return nil, err
	}
	node, err := url.Parse(env.NodeURL)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(node.Hostname(), "0"))
	if err != nil {
		return nil, fmt.Errorf("listening for tasks on the node's advertised host: %w", err)
	}
	peersOnly := authority.ServerTLS()
	peersOnly.ClientAuth = tls.RequireAndVerifyClientCert
	s := &umbilicalServer{
		address:  listener.Addr().String(),
		events:   events,
		patience: patience,
		hosts:    map[string]*host{},
		server: grpc.NewServer(
			grpc.Creds(credentials.NewTLS(peersOnly)),
			grpc.MaxRecvMsgSize(math.MaxInt32),
			grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Second, Timeout: patience.silence}),
			grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second})),
	}
	mrpb.RegisterUmbilicalServer(s.server, s)
	// Serve retries what can be retried, and returns when the server is stopped.
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

func (s *umbilicalServer) close() { s.server.Stop() }

// assign queues an attempt for an idle worker, and reports whether the worker's
// host has yet to be started.
func (s *umbilicalServer) assign(worker string, work assignment) (isNew bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h, known := s.hosts[worker]
	if !known {
		h = &host{next: make(chan assignment, 1), dismissed: make(chan struct{})}
		h.overdue = time.AfterFunc(s.patience.launch, func() { s.events.unresponsive(worker) })
		s.hosts[worker] = h
	}
	h.next <- work
	return !known
}

// dismiss makes a host kill its attempt and exit, even with no ResourceManager
// to stop its container. It reports whether the host had yet to connect.
func (s *umbilicalServer) dismiss(worker string) (awaited bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.hosts[worker]
	if h == nil {
		return false
	}
	h.overdue.Stop()
	close(h.dismissed)
	delete(s.hosts, worker)
	return !h.connected
}

func (s *umbilicalServer) Work(stream mrpb.Umbilical_WorkServer) error {
	worker := header(stream, taskhost.ContainerHeader)
	h := s.countStreams(worker, +1)
	if h == nil {
		return errDismissed
	}
	defer s.countStreams(worker, -1)
	// Only returning from here interrupts a wait on the stream.
	ended := make(chan error, 1)
	go func() { ended <- s.superviseNext(stream, h) }()
	select {
	case <-h.dismissed:
		return errDismissed
	case err := <-ended:
		return err
	}
}

// countStreams returns the worker's host, or nil if it has been dismissed.
func (s *umbilicalServer) countStreams(worker string, change int) *host {
	s.mu.Lock()
	defer s.mu.Unlock()
	h := s.hosts[worker]
	if h == nil {
		return nil
	}
	h.connected = true
	if h.streams += change; h.streams == 0 {
		h.overdue.Reset(s.patience.exit)
	} else {
		h.overdue.Stop()
	}
	return h
}

func (s *umbilicalServer) superviseNext(stream mrpb.Umbilical_WorkServer, h *host) error {
	select {
	case <-stream.Context().Done():
		return stream.Context().Err()
	case work := <-h.next:
		result, err := relay.Supervise(stream, work.attempt, work.umbilical)
		if err == nil {
			s.events.finished(engine.Finished{Attempt: work.attempt.Id, Result: result, NodeURL: header(stream, taskhost.NodeURLHeader)})
		}
		return err
	}
}

func header(stream grpc.ServerStream, name string) string {
	return strings.Join(metadata.ValueFromIncomingContext(stream.Context(), name), ",")
}
