// Package leader makes gRPC calls to whichever ResourceManager leads, and keeps
// trying through elections, restarts and hangs.
package leader

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	firstPause = 2 * time.Millisecond
	// longestPause is short enough for work to resume within 3 s of a failure.
	longestPause = 250 * time.Millisecond
	// An election is routine; a search that outlasts one is worth a warning.
	firstWarning    = 3 * time.Second
	warningInterval = 30 * time.Second
)

// Config says how to reach a cluster's ResourceManagers.
type Config struct {
	// Addresses are the members' RPC addresses, as HOST:PORT.
	Addresses []string
	TLS       *tls.Config
	// Token, if set, is sent with every call as a bearer token.
	Token string
	// Log is told when no leader can be found. Nil means slog.Default.
	Log *slog.Logger
}

// Client is safe for concurrent use.
type Client struct {
	config Config
	// likely indexes the member that is tried first.
	likely atomic.Int32

	mu sync.Mutex
	// members only grows, by the leaders that the others name.
	members []member
	closed  bool
}

type member struct {
	address string
	conn    *grpc.ClientConn
}

// Referral is a member's refusal that names the leader, so that a client finds
// one that was added after the client was configured.
type Referral struct {
	Err    error
	Leader string
}

func (r Referral) Error() string { return r.Err.Error() }
func (r Referral) Unwrap() error { return r.Err }

// GRPCStatus is how gRPC sends the error.
func (r Referral) GRPCStatus() *status.Status {
	refusal := status.New(codes.Unavailable, r.Error())
	referral, _ := refusal.WithDetails(wrapperspb.String(r.Leader)) // fails only if the address is not UTF-8
	return cmp.Or(referral, refusal)
}

// New returns a client, which connects when it is first used.
func New(config Config) (*Client, error) {
	if len(config.Addresses) == 0 {
		return nil, errors.New("no ResourceManager address is given")
	}
	config.Log = cmp.Or(config.Log, slog.Default())
	c := &Client{config: config}
	for _, address := range config.Addresses {
		if err := c.learn(address); err != nil {
			c.Close()
			return nil, fmt.Errorf("ResourceManager address %q: %w", address, err)
		}
	}
	return c, nil
}

// learn adds a member, unless it is known.
func (c *Client) learn(address string) error {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return errors.New("it must be HOST:PORT, with the port of its --rpc-listen")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed || slices.ContainsFunc(c.members, func(m member) bool { return m.address == address }) {
		return nil
	}
	// The passthrough resolver looks a name up afresh for each connection.
	conn, err := grpc.NewClient("passthrough:///"+address, append(TransportOptions(),
		grpc.WithTransportCredentials(credentials.NewTLS(c.config.TLS)),
		grpc.WithContextDialer(dialImpatient),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: firstPause, Multiplier: 2, MaxDelay: longestPause},
			MinConnectTimeout: 2 * silenceLimit,
		}))...)
	if err == nil {
		c.members = append(c.members, member{address, conn})
	}
	return err
}

// Window is the flow-control window at both ends of a connection to a member.
// It is fixed, since gRPC tunes one with a ping for nearly every small message.
const Window = 1 << 20

// TransportOptions keep a connection to a member cheap. TLS has its own read buffer.
func TransportOptions() []grpc.DialOption {
	return []grpc.DialOption{grpc.WithStaticStreamWindowSize(Window), grpc.WithStaticConnWindowSize(Window), grpc.WithReadBufferSize(0)}
}

func (c *Client) known() []member {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.members
}

// Close drops the connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	for _, m := range c.members {
		m.conn.Close()
	}
}

// Do runs call against one member after another, for as long as it returns the
// status UNAVAILABLE or io.EOF, and returns its first other result or the cause
// of ctx's end. A member that hangs fails its calls with UNAVAILABLE.
//
// A call may hold a stream for as long as it likes. Its context ends when it
// returns. Since its effect may have been had though it failed, it must be safe
// to repeat.
func (c *Client) Do(ctx context.Context, call func(context.Context, grpc.ClientConnInterface) error) error {
	if c.config.Token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.config.Token)
	}
	pause, warnAt := firstPause, time.Now().Add(firstWarning)
	for {
		var refusals []error
		first, members := int(c.likely.Load()), c.known()
		for offset := range members {
			index := (first + offset) % len(members)
			started := time.Now()
			err := try(ctx, members[index].conn, call)
			if err != nil && ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if status.Code(err) != codes.Unavailable && !errors.Is(err, io.EOF) {
				c.likely.Store(int32(index))
				return err
			}
			// Only a leader keeps a call this long, so a new search starts here.
			if time.Since(started) > 2*silenceLimit {
				pause, warnAt = firstPause, time.Now().Add(firstWarning)
			}
			refusal := status.Convert(err)
			refusals = append(refusals, fmt.Errorf("%s: %s", members[index].address, explain(refusal.Message())))
			for _, detail := range refusal.Details() {
				if leader, ok := detail.(*wrapperspb.StringValue); ok {
					refusals = append(refusals, c.learn(leader.Value))
				}
			}
		}
		if time.Now().After(warnAt) {
			c.config.Log.Warn("no ResourceManager leads or answers; still trying", "answers", errors.Join(refusals...))
			warnAt = time.Now().Add(warningInterval)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
		pause = min(2*pause, longestPause)
	}
}

// explain gives the cause of a failed handshake, of which gRPC keeps only the text.
func explain(message string) string {
	switch {
	case strings.Contains(message, "certificate signed by unknown authority"):
		return "it has another secret than this daemon's --secret-file, or this is its REST port"
	case strings.Contains(message, "does not look like a TLS handshake"):
		return "this is not the port of its --rpc-listen; it may be its REST port"
	}
	return message
}

func try(ctx context.Context, conn *grpc.ClientConn, call func(context.Context, grpc.ClientConnInterface) error) error {
	if !settle(ctx, conn) {
		return status.Error(codes.Unavailable, "it does not answer")
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go probe(ctx, conn)
	return call(ctx, conn)
}

// settle waits briefly for a connection to be made or refused. One that takes
// longer goes on in the background, so a hung member does not hold up the rest.
func settle(ctx context.Context, conn *grpc.ClientConn) bool {
	ctx, cancel := context.WithTimeout(ctx, longestPause)
	defer cancel()
	for {
		state := conn.GetState()
		if state != connectivity.Idle && state != connectivity.Connecting {
			return true
		}
		conn.Connect()
		if !conn.WaitForStateChange(ctx, state) {
			return false
		}
	}
}
