package appclient_test

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/appclient"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
)

// scriptedLeader hands each stream to the test.
type scriptedLeader struct {
	platformpb.UnimplementedMasterServiceServer
	t        *testing.T
	sessions chan *session
	gets     atomic.Int32
}

type session struct {
	t      *testing.T
	stream platformpb.MasterService_ConnectServer
	end    chan error
}

func (l *scriptedLeader) Connect(stream platformpb.MasterService_ConnectServer) error {
	if got := metadata.ValueFromIncomingContext(stream.Context(), "authorization"); !slices.Equal(got, []string{"Bearer token"}) {
		return status.Errorf(codes.Unauthenticated, "got %q", got)
	}
	s := &session{t: l.t, stream: stream, end: make(chan error)}
	l.sessions <- s
	select {
	case err := <-s.end:
		return err
	case <-stream.Context().Done():
		return nil
	}
}

func (l *scriptedLeader) GetFile(context.Context, *platformpb.FileName) (*platformpb.File, error) {
	switch l.gets.Add(1) {
	case 1, 2:
		return nil, status.Error(codes.Unavailable, "no quorum")
	case 3:
		return &platformpb.File{Content: make([]byte, 8<<20)}, nil
	default:
		return nil, status.Error(codes.NotFound, "no such file")
	}
}

func (*scriptedLeader) Commit(context.Context, *platformpb.CommitDecision) (*platformpb.Done, error) {
	return nil, status.Error(codes.FailedPrecondition, "the application was killed")
}

func connect(t *testing.T) (*scriptedLeader, *appclient.Client) {
	authority, err := auth.NewAuthority(auth.NewSecret())
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	leader := &scriptedLeader{t: t, sessions: make(chan *session, 100)}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(authority.ServerTLS())))
	platformpb.RegisterMasterServiceServer(server, leader)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	client, err := appclient.Connect(&api.ContainerEnv{
		ResourceManagers: listener.Addr().String(), Token: "token", Certificate: authority.Certificate(),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return leader, client
}

func parse[M proto.Message](t *testing.T, text string, message M) M {
	t.Helper()
	if err := prototext.Unmarshal([]byte(text), message); err != nil {
		t.Fatal(err)
	}
	return message
}

func (s *session) send(events ...string) {
	s.t.Helper()
	for _, event := range events {
		if err := s.stream.Send(parse(s.t, event, new(platformpb.MasterEvent))); err != nil {
			s.t.Fatal(err)
		}
	}
}

// expect passes over the heartbeats that it was not told to expect.
func (s *session) expect(messages ...string) {
	s.t.Helper()
	for len(messages) > 0 {
		got, err := s.stream.Recv()
		switch {
		case proto.Equal(got, parse(s.t, messages[0], new(platformpb.MasterMessage))):
			messages = messages[1:]
		case got.GetReport() == nil:
			s.t.Fatalf("the leader got %v and %v, want %s", got, err, messages[0])
		}
	}
}

func expectEvents(t *testing.T, client *appclient.Client, events ...string) {
	t.Helper()
	for _, want := range events {
		if got, err := client.Next(t.Context()); !proto.Equal(got, parse(t, want, new(platformpb.MasterEvent))) {
			t.Fatalf("the AppMaster got %v and %v, want %s", got, err, want)
		}
	}
}

func TestFailoverIsHidden(t *testing.T) {
	leader, client := connect(t)
	first := <-leader.sessions
	first.expect(`hello{}`, `demand{}`)
	client.SetDemand(&platformpb.Demand{Asks: []*platformpb.Ask{{Total: 2}}})
	first.expect(`demand{asks{total:2}}`)
	first.send(`granted{id:"a"}`, `granted{id:"a"}`, `granted{id:"b"}`, `exit{container_id:"b"}`)
	expectEvents(t, client, `granted{id:"a"}`, `granted{id:"b"}`, `exit{container_id:"b"}`)
	client.Launch("b", nil)
	client.Launch("a", nil)
	client.Release("a")
	client.Report(&platformpb.MasterReport{Progress: 0.5})
	first.expect(`acknowledge_exit:"b"`, `launch{container_id:"a"}`, `release:"a"`)
	first.end <- status.Error(codes.Unavailable, "leadership lost")

	second := <-leader.sessions
	second.expect(`hello{containers{id:"a"}}`, `demand{asks{total:2}}`, `release:"a"`, `report{progress:0.5}`)
	second.send(`exit{container_id:"b"}`, `exit{container_id:"a"}`)
	expectEvents(t, client, `exit{container_id:"a"}`)
	second.expect(`acknowledge_exit:"b"`, `acknowledge_exit:"a"`)
}

func TestHeartbeatsRepeatTheReport(t *testing.T) {
	leader, client := connect(t)
	client.Report(&platformpb.MasterReport{Progress: 1})
	s := <-leader.sessions
	s.send(`cluster{heartbeat_ms:1}`)
	s.expect(`hello{}`, `demand{}`, `report{progress:1}`, `report{progress:1}`, `report{progress:1}`)
}

func TestCallsWaitForALeader(t *testing.T) {
	_, client := connect(t)
	if content, err := client.GetFile(t.Context(), "large"); err != nil || len(content) != 8<<20 {
		t.Errorf("got %d bytes and %v", len(content), err)
	}
	if _, err := client.GetFile(t.Context(), "missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestBeingSupersededEndsEverything(t *testing.T) {
	for name, supersede := range map[string]func(*session, *appclient.Client){
		"on the stream": func(s *session, _ *appclient.Client) { s.end <- status.Error(codes.FailedPrecondition, "replaced") },
		"in a call":     func(_ *session, client *appclient.Client) { _ = client.Commit(context.Background(), "hash") },
	} {
		t.Run(name, func(t *testing.T) {
			leader, client := connect(t)
			supersede(<-leader.sessions, client)
			if _, err := client.Next(t.Context()); !errors.Is(err, appclient.ErrSuperseded) {
				t.Errorf("Next: %v", err)
			}
			if _, err := client.GetFile(t.Context(), "any"); !errors.Is(err, appclient.ErrSuperseded) || leader.gets.Load() != 0 {
				t.Errorf("GetFile: %v, after %d calls", err, leader.gets.Load())
			}
		})
	}
}
