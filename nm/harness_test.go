package nm_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api"
	pb "github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/nm"
)

const patience = time.Minute

var (
	app      = api.AppID{Cluster: 1700000000000, Sequence: 1}
	otherApp = api.AppID{Cluster: 1700000000000, Sequence: 2}
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "shim" {
		if err := container.Shim(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	os.Setenv("DAEMON_SECRET", "not for containers")
	m.Run()
}

// member is a ResourceManager that hands its streams to the test.
type member struct {
	pb.UnimplementedNodeServiceServer
	net.Listener
	follows, paused atomic.Bool
	streams         chan<- *stream
}

type stream struct {
	pb.NodeService_ConnectServer
	report   *pb.NodeReport
	messages chan *pb.NodeMessage
	drop     context.CancelFunc
}

func (m *member) Connect(server pb.NodeService_ConnectServer) error {
	first, err := server.Recv()
	if err != nil || m.follows.Load() {
		return status.Error(codes.Unavailable, "not the leader")
	}
	ctx, drop := context.WithCancel(server.Context())
	s := &stream{server, first.GetReport(), make(chan *pb.NodeMessage, 10_000), drop}
	m.streams <- s
	go func() {
		defer drop()
		for message, err := server.Recv(); err == nil; message, err = server.Recv() {
			s.messages <- message
		}
	}()
	<-ctx.Done()
	return status.Error(codes.Unavailable, "no longer the leader")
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

// cluster is one real node and three scripted members, of which the last leads.
type cluster struct {
	*testing.T
	cfg     nm.Config
	store   *store.Store
	members []*member
	streams chan *stream
	node    *nm.Manager
	stream  *stream
	serial  int
}

func newCluster(t *testing.T, adjust ...func(*nm.Config)) *cluster {
	t.Parallel()
	c := &cluster{T: t, streams: make(chan *stream, 100)}
	authority, err := auth.NewAuthority(auth.NewSecret())
	c.check(err)
	c.store, err = store.Open(t.Context(), t.TempDir())
	c.check(err)
	c.cfg = nm.Config{Dir: t.TempDir(), Authority: authority, MinFreeBytes: 1, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	c.cfg.Services = map[string]nm.Service{"/data": func(w http.ResponseWriter, r *http.Request, dir string) {
		http.ServeFile(w, r, filepath.Join(dir, "data"))
	}}
	for i := range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		c.check(err)
		m := &member{Listener: listener, streams: c.streams}
		m.follows.Store(i < 2)
		server := grpc.NewServer(grpc.Creds(credentials.NewTLS(authority.ServerTLS())))
		pb.RegisterNodeServiceServer(server, m)
		go func() { _ = server.Serve(m) }()
		t.Cleanup(server.Stop)
		c.members = append(c.members, m)
		c.cfg.ResourceManagers = append(c.cfg.ResourceManagers, listener.Addr().String())
	}
	for _, change := range adjust {
		change(&c.cfg)
	}
	c.startNode()
	t.Cleanup(func() {
		c.check(c.node.Close())
		c.check(nm.StopContainers(context.Background(), c.cfg.Dir))
		c.check(nm.Remove(c.cfg.Dir))
	})
	return c
}

func (c *cluster) startNode() {
	c.Helper()
	node, err := nm.Start(c.Context(), c.cfg)
	c.check(err)
	c.node = node
	c.accept()
	receive(c, node.Ready())
}

// accept takes the node's next stream, and returns its report.
func (c *cluster) accept() *pb.NodeReport {
	c.Helper()
	c.stream = receive(c, c.streams)
	c.send(&pb.NodeCommand{Body: &pb.NodeCommand_Accepted{Accepted: &pb.NodeAccepted{Term: 1, Store: c.store.Root(), HeartbeatMs: 200}}})
	return c.stream.report
}

func (c *cluster) send(command *pb.NodeCommand) {
	c.Helper()
	c.check(c.stream.Send(command))
}

func (c *cluster) grant(id api.AppID) *pb.Container {
	c.serial++
	return &pb.Container{
		Id: id.Container(1, 1, c.serial), ApplicationId: id.String(), ApplicationAttempt: 1,
		NodeId: c.stream.report.NodeId, NodeIncarnation: c.stream.report.Incarnation,
		Resources: &pb.Resources{MemoryMb: 256, Millicores: 900},
	}
}

func shell(script string, artifacts ...*pb.Artifact) *pb.LaunchSpec {
	return &pb.LaunchSpec{Command: []string{"sh", "-c", script}, Artifacts: artifacts}
}

func (c *cluster) start(grant *pb.Container, spec *pb.LaunchSpec) *pb.Container {
	c.send(&pb.NodeCommand{Body: &pb.NodeCommand_Start{Start: &pb.StartContainer{Container: grant, Spec: spec}}})
	return grant
}

func (c *cluster) acknowledge(grant *pb.Container) {
	c.send(&pb.NodeCommand{Body: &pb.NodeCommand_AcknowledgeExit{AcknowledgeExit: grant.Id}})
}

func (c *cluster) release(id api.AppID) {
	c.send(&pb.NodeCommand{Body: &pb.NodeCommand_ReleaseApplication{ReleaseApplication: id.String()}})
}

// next skips messages up to the first that is wanted.
func (c *cluster) next(wanted func(*pb.NodeMessage) bool) *pb.NodeMessage {
	c.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if message := receive(c, c.stream.messages); wanted(message) {
			return message
		}
	}
	c.Fatal("the node did not send the message wanted")
	return nil
}

func (c *cluster) exit(grant *pb.Container, reason pb.ContainerExit_Reason, saying string) *pb.ContainerExit {
	c.Helper()
	exit := c.next(func(m *pb.NodeMessage) bool { return m.GetExit() != nil }).GetExit()
	if exit.ContainerId != grant.Id || exit.Reason != reason || !strings.Contains(exit.Diagnostics, saying) {
		c.Fatalf("exit %v, want %s of %s saying %q", exit, reason, grant.Id, saying)
	}
	return exit
}

// run takes a container through to its removal, and returns its output.
func (c *cluster) run(id api.AppID, spec *pb.LaunchSpec) string {
	c.Helper()
	grant := c.start(c.grant(id), spec)
	if exit := c.exit(grant, pb.ContainerExit_EXITED, ""); exit.ExitCode != 0 {
		c.Fatal(exit)
	}
	c.acknowledge(grant)
	c.awaitRemoval("containers", grant.Id)
	return c.output(grant)
}

// output is a container's log, wherever it is, and empty if there is none yet.
func (c *cluster) output(grant *pb.Container) string {
	c.Helper()
	reader := nm.NewLogReader(c.cfg.Authority, c.store)
	files, err := reader.List(c.Context(), grant.ApplicationId, []string{c.node.URL()})
	c.check(err)
	for _, file := range files {
		if file.Container == grant.Id && file.Name == container.OutputLog {
			return c.readAll(reader.Open(c.Context(), file, 0))
		}
	}
	return ""
}

// startAndAwait starts a script that runs its first part, then waits for
// proceed before it runs the second.
func (c *cluster) startAndAwait(first, second string, artifacts ...*pb.Artifact) *pb.Container {
	c.Helper()
	grant := c.start(c.grant(app), shell(first+"; echo waiting; until [ -e go ]; do sleep 0.02; done; "+second, artifacts...))
	c.eventually("the container runs", func() bool { return c.output(grant) != "" })
	return grant
}

func (c *cluster) proceed(grant *pb.Container) {
	c.check(os.WriteFile(filepath.Join(c.cfg.Dir, "containers", grant.Id, "work", "go"), nil, 0o644))
}

func (c *cluster) artifact(name string, content []byte) *pb.Artifact {
	sha := fmt.Sprintf("%x", sha256.Sum256(content))
	c.check(c.store.PutArtifact(c.Context(), sha, bytes.NewReader(content)))
	return &pb.Artifact{Name: name, Sha256: sha}
}

// get asks as a container would, or with the token "peer" as a daemon.
func (c *cluster) get(path, token string) (int, string) {
	c.Helper()
	config, err := api.ClientTLS(c.cfg.Authority.Certificate())
	c.check(err)
	if token == "peer" {
		config = c.cfg.Authority.PeerTLS()
	}
	request, err := http.NewRequestWithContext(c.Context(), http.MethodGet, c.node.URL()+path, nil)
	c.check(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Transport{TLSClientConfig: config, DisableKeepAlives: true}).RoundTrip(request)
	c.check(err)
	defer response.Body.Close()
	return response.StatusCode, c.readAll(response.Body, nil)
}

func (c *cluster) token(id api.AppID) string {
	return c.cfg.Authority.Sign(auth.Claims{ApplicationID: id.String()})
}

func (c *cluster) readAll(content io.ReadCloser, err error) string {
	c.Helper()
	c.check(err)
	defer content.Close()
	text, err := io.ReadAll(content)
	c.check(err)
	return string(text)
}

func (c *cluster) awaitRemoval(kind, id string) {
	c.Helper()
	c.eventually(id+" is removed", func() bool {
		_, err := os.Stat(filepath.Join(c.cfg.Dir, kind, id))
		return os.IsNotExist(err)
	})
}

func (c *cluster) eventually(what string, condition func() bool) {
	c.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (c *cluster) check(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func receive[T any](c *cluster, from <-chan T) (value T) {
	c.Helper()
	select {
	case value = <-from:
	case <-time.After(patience):
		c.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

func (c *cluster) metric(name string) string {
	_, page := c.get("/metrics", "peer")
	_, rest, _ := strings.Cut(page, "\nweft_node_"+name+" ")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}
