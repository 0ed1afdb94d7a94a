package leader_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api/leader"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
)

// member answers GetFile with its own address, if it leads.
type member struct {
	platformpb.UnimplementedMasterServiceServer
	net.Listener
	leads atomic.Bool
	// paused makes the member fall silent with its connections open.
	paused  atomic.Bool
	refused chan struct{}
}

func (m *member) GetFile(_ context.Context, name *platformpb.FileName) (*platformpb.File, error) {
	if !m.leads.Load() {
		select {
		case m.refused <- struct{}{}:
		default:
		}
		return nil, status.Error(codes.Unavailable, "not the leader")
	}
	if name.Name == "" {
		return nil, status.Error(codes.InvalidArgument, "no name")
	}
	return &platformpb.File{Name: m.Addr().String()}, nil
}

func (m *member) Accept() (net.Conn, error) {
	conn, err := m.Listener.Accept()
	return pausable{conn, &m.paused}, err
}

type pausable struct {
	net.Conn
	paused *atomic.Bool
}

func (c pausable) Write(p []byte) (int, error) {
	if c.paused.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func startCluster(t *testing.T) ([]*member, *leader.Client) {
	authority, err := auth.NewAuthority(auth.NewSecret())
	if err != nil {
		t.Fatal(err)
	}
	config := leader.Config{TLS: authority.PeerTLS()}
	var members []*member
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		m := &member{Listener: listener, refused: make(chan struct{})}
		server := grpc.NewServer(grpc.Creds(credentials.NewTLS(authority.ServerTLS())))
		platformpb.RegisterMasterServiceServer(server, m)
		go func() { _ = server.Serve(m) }()
		t.Cleanup(server.Stop)
		members = append(members, m)
		config.Addresses = append(config.Addresses, listener.Addr().String())
	}
	client, err := leader.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return members, client
}

func ask(ctx context.Context, client *leader.Client, name string) (answerer string, err error) {
	err = client.Do(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		file, err := platformpb.NewMasterServiceClient(conn).GetFile(ctx, &platformpb.FileName{Name: name})
		answerer = file.GetName()
		return err
	})
	return answerer, err
}

func TestFollowsTheLeader(t *testing.T) {
	members, client := startCluster(t)
	expect := func(want *member) {
		t.Helper()
		if got, err := ask(t.Context(), client, "x"); err != nil || got != want.Addr().String() {
			t.Fatalf("got an answer from %q and %v, want one from %v", got, err, want.Addr())
		}
	}
	go func() {
		<-members[1].refused
		members[1].leads.Store(true)
	}()
	expect(members[1])

	members[1].paused.Store(true)
	members[0].leads.Store(true)
	expect(members[0])

	if _, err := ask(t.Context(), client, ""); status.Code(err) != codes.InvalidArgument {
		t.Errorf("got %v, want the leader's refusal", err)
	}
}

func TestSearchEndsWithItsContext(t *testing.T) {
	members, client := startCluster(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("shutting down")
	go func() {
		<-members[2].refused
		cancel(cause)
	}()
	if _, err := ask(ctx, client, "x"); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

// logFunc is a log's destination.
type logFunc func(line string)

func (f logFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func TestAWrongSecretOrPortIsNamed(t *testing.T) {
	t.Parallel()
	members, _ := startCluster(t)
	rest := httptest.NewServer(http.NotFoundHandler())
	defer rest.Close()
	stranger, err := auth.NewAuthority(auth.NewSecret())
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	client, err := leader.New(leader.Config{
		Addresses: []string{members[0].Addr().String(), rest.Listener.Addr().String()},
		TLS:       stranger.PeerTLS(),
		Log:       slog.New(slog.NewTextHandler(logFunc(func(line string) { cancel(errors.New(line)) }), nil)),
	})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	_, warning := ask(ctx, client, "x")
	for _, phrase := range []string{"another secret", "not the port of its --rpc-listen"} {
		if !strings.Contains(warning.Error(), phrase) {
			t.Errorf("%q is not in %v", phrase, warning)
		}
	}
	for _, address := range []string{"host", "http://host:8088"} {
		if _, err := leader.New(leader.Config{Addresses: []string{address}}); err == nil || !strings.Contains(err.Error(), "HOST:PORT") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
