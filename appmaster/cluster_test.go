package appmaster

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/internal/auth"
)

var testApp = api.AppID{Cluster: 1, Sequence: 1}

// cluster stands in for the ResourceManager and a node with room for one task
// container at a time. Its containers are real processes.
type cluster struct {
	platformpb.UnimplementedMasterServiceServer
	t   *testing.T
	env api.ContainerEnv
	// capacity is what the AppMaster is told.
	capacity *platformpb.Resources
	// ignoredLaunches is how many containers never start.
	ignoredLaunches int
	running         sync.WaitGroup

	mu         sync.Mutex
	stream     platformpb.MasterService_ConnectServer
	demand     *platformpb.Demand
	granted    int
	held       *container
	files      map[string][]byte
	committed  bool
	superseded bool
	finish     *platformpb.FinishRequest
}

type container struct {
	*platformpb.Container
	process *os.Process
}

// newCluster makes this process the AppMaster's container.
func newCluster(t *testing.T, spec *mrpb.JobSpec) *cluster {
	authority, err := auth.NewAuthority(auth.NewSecret())
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	c := &cluster{
		t:        t,
		files:    map[string][]byte{},
		capacity: &platformpb.Resources{MemoryMb: 8192, Millicores: 4000},
		env: api.ContainerEnv{
			ContainerID: testApp.Container(1, 1, 0), NodeID: "node", NodeURL: "https://127.0.0.1:1",
			ResourceManagers: listener.Addr().String(), ApplicationDir: t.TempDir(), LogDir: t.TempDir(),
			MemoryMB: "1024", Attempt: "1", Token: "secret-token", TaskToken: "secret-task-token", ApplicationSecret: "secret-" + auth.NewSecret(),
			Certificate: authority.Certificate(),
		},
	}
	server := grpc.NewServer(grpc.Creds(credentials.NewTLS(authority.ServerTLS())), grpc.WaitForHandlers(true))
	platformpb.RegisterMasterServiceServer(server, c)
	go func() { _ = server.Serve(listener) }()

	spec.FormatVersion, spec.Builtin, spec.Output = 1, "script", t.TempDir()+"/out"
	content, err := jobspec.Encode(spec)
	check(t, err)
	t.Chdir(t.TempDir())
	check(t, os.WriteFile(jobspec.SpecFile, content, 0o600))
	t.Cleanup(func() {
		server.Stop()
		c.running.Wait() // Task hosts must notice for themselves that their AppMaster is gone.
	})
	return c
}

// runMaster runs an AppMaster to its end.
func (c *cluster) runMaster(attempt int) error {
	c.env.Attempt = fmt.Sprint(attempt)
	for _, pair := range c.env.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		c.t.Setenv(name, value)
	}
	return Main(c.t.Context())
}

func (c *cluster) Connect(stream platformpb.MasterService_ConnectServer) error {
	for {
		message, err := stream.Recv()
		if err != nil {
			return err
		}
		c.mu.Lock()
		switch body := message.Body.(type) {
		case *platformpb.MasterMessage_Hello:
			c.stream = stream
			view := &platformpb.ClusterView{HeartbeatMs: 1000, Nodes: 1, Capacity: c.capacity, LargestNode: c.capacity}
			c.sendLocked(&platformpb.MasterEvent{Body: &platformpb.MasterEvent_Cluster{Cluster: view}})
		case *platformpb.MasterMessage_Demand:
			c.demand = body.Demand
		case *platformpb.MasterMessage_Launch:
			c.launchLocked(body.Launch)
		case *platformpb.MasterMessage_Release:
			c.releaseLocked(body.Release)
		}
		c.grantLocked()
		c.mu.Unlock()
	}
}

// sendLocked fails only when the AppMaster has gone.
func (c *cluster) sendLocked(event *platformpb.MasterEvent) { _ = c.stream.Send(event) }

func (c *cluster) grantLocked() {
	for _, ask := range c.demand.GetAsks() {
		if ask.Total > 0 && c.held == nil {
			c.granted++
			c.held = &container{Container: &platformpb.Container{
				Id: testApp.Container(1, 1, c.granted), NodeId: c.env.NodeID, Resources: ask.Resources, AskId: ask.Id,
			}}
			c.sendLocked(&platformpb.MasterEvent{Body: &platformpb.MasterEvent_Granted{Granted: c.held.Container}})
		}
	}
}

func (c *cluster) launchLocked(launch *platformpb.Launch) {
	if c.ignoredLaunches > 0 {
		c.ignoredLaunches--
		return
	}
	env := c.env
	env.ContainerID, env.MemoryMB = launch.ContainerId, fmt.Sprint(c.held.Resources.MemoryMb)
	self, _ := os.Executable()
	cmd := exec.Command(self, launch.Spec.Command[1:]...)
	cmd.Env = env.Environ()
	for name, value := range launch.Spec.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	if err := cmd.Start(); err != nil {
		c.t.Error(err)
		return
	}
	c.held.process = cmd.Process
	c.running.Go(func() {
		_ = cmd.Wait()
		c.mu.Lock()
		defer c.mu.Unlock()
		exit := &platformpb.ContainerExit{ContainerId: launch.ContainerId, ExitCode: int32(cmd.ProcessState.ExitCode())}
		if exit.ExitCode == killedExitCode {
			exit.Reason = platformpb.ContainerExit_OUT_OF_MEMORY
		}
		c.exitLocked(exit)
	})
}

func (c *cluster) releaseLocked(id string) {
	if c.held == nil || c.held.Id != id {
		return
	}
	if c.held.process != nil {
		_ = c.held.process.Kill()
	}
	c.exitLocked(&platformpb.ContainerExit{ContainerId: id, Reason: platformpb.ContainerExit_STOPPED})
}

func (c *cluster) exitLocked(exit *platformpb.ContainerExit) {
	if c.held != nil && c.held.Id == exit.ContainerId {
		c.held = nil
		c.sendLocked(&platformpb.MasterEvent{Body: &platformpb.MasterEvent_Exit{Exit: exit}})
		c.grantLocked()
	}
}

func (c *cluster) PutFile(_ context.Context, file *platformpb.File) (*platformpb.Done, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.files[file.Name] = file.Content
	return new(platformpb.Done), nil
}

func (c *cluster) GetFile(_ context.Context, name *platformpb.FileName) (*platformpb.File, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return &platformpb.File{Content: c.files[name.Name]}, nil
}

func (c *cluster) ListFiles(_ context.Context, prefix *platformpb.FileName) (*platformpb.FileNames, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	others := func(name string) bool { return !strings.HasPrefix(name, prefix.Name) }
	return &platformpb.FileNames{Names: slices.DeleteFunc(slices.Sorted(maps.Keys(c.files)), others)}, nil
}

func (c *cluster) Commit(context.Context, *platformpb.CommitDecision) (*platformpb.Done, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.superseded {
		return nil, status.Error(codes.FailedPrecondition, "there is a newer attempt")
	}
	c.committed = true
	return new(platformpb.Done), nil
}

func (c *cluster) Finish(_ context.Context, request *platformpb.FinishRequest) (*platformpb.Done, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.finish = proto.CloneOf(request)
	return new(platformpb.Done), nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
