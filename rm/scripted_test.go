package rm

import (
	"context"
	"crypto/tls"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
)

func (r *rig) dial(config *tls.Config) *grpc.ClientConn {
	conn := must(grpc.NewClient("passthrough:///"+r.leader().Address(), grpc.WithTransportCredentials(credentials.NewTLS(config))))
	r.Cleanup(func() { conn.Close() })
	return conn
}

func (r *rig) wantCode(err error, want codes.Code) {
	r.Helper()
	if status.Code(err) != want {
		r.Fatalf("got error %v, want %v", err, want)
	}
}

// fakeNode runs containers that do nothing until they are stopped or told to exit.
type fakeNode struct {
	*rig
	id       string
	started  chan *platformpb.Container
	commands chan *platformpb.NodeCommand // those it does not handle
	silent   atomic.Bool

	mu      sync.Mutex
	stream  platformpb.NodeService_ConnectClient
	running map[string]*platformpb.Container
	status  *platformpb.NodeStatus
	stops   int
}

func (r *rig) addNode(id string) *fakeNode {
	n := &fakeNode{
		rig: r, id: id, running: map[string]*platformpb.Container{}, status: new(platformpb.NodeStatus),
		started: make(chan *platformpb.Container, 1000), commands: make(chan *platformpb.NodeCommand, 1000),
	}
	n.connect()
	return n
}

func (n *fakeNode) connect() {
	n.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	stream := must(platformpb.NewNodeServiceClient(n.dial(n.config.Authority.PeerTLS())).Connect(n.ctx))
	report := &platformpb.NodeReport{NodeId: n.id, Incarnation: 1, Url: "https://" + n.id, Capacity: resources(4096, 2000)}
	for _, c := range n.running {
		report.Containers = append(report.Containers, c)
	}
	n.check(stream.Send(&platformpb.NodeMessage{Body: &platformpb.NodeMessage_Report{Report: report}}))
	first, err := stream.Recv()
	n.check(err)
	n.stream = stream
	go n.obey(stream)
	go func() {
		for range time.Tick(time.Duration(first.GetAccepted().HeartbeatMs) * time.Millisecond) {
			if stream.Context().Err() != nil {
				return
			} else if !n.silent.Load() {
				n.do(n.sendStatus)
			}
		}
	}()
}

func (n *fakeNode) do(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

func (n *fakeNode) sendStatus() {
	_ = n.stream.Send(&platformpb.NodeMessage{Body: &platformpb.NodeMessage_Status{Status: n.status}})
}

func (n *fakeNode) obey(stream platformpb.NodeService_ConnectClient) {
	for {
		command, err := stream.Recv()
		switch {
		case err != nil:
			return
		case command.GetStart() != nil:
			c := command.GetStart().Container
			n.do(func() { n.running[c.Id] = c })
			n.started <- c
		case command.GetStop() != nil:
			n.do(func() { n.stops++ })
			n.exit(command.GetStop().ContainerId, platformpb.ContainerExit_STOPPED, 0)
		default:
			n.commands <- command
		}
	}
}

func (n *fakeNode) exit(id string, reason platformpb.ContainerExit_Reason, code int32) {
	n.do(func() {
		delete(n.running, id)
		exit := &platformpb.ContainerExit{ContainerId: id, Reason: reason, ExitCode: code}
		_ = n.stream.Send(&platformpb.NodeMessage{Body: &platformpb.NodeMessage_Exit{Exit: exit}})
	})
}

func receive[T any](r *rig, from <-chan T) T {
	r.Helper()
	select {
	case value := <-from:
		return value
	case <-r.ctx.Done():
		r.Fatal("nothing arrived")
		panic("unreachable")
	}
}

// nextMaster connects as the next AppMaster that the node starts.
func (n *fakeNode) nextMaster() *fakeMaster {
	n.Helper()
	c := receive(n.rig, n.started)
	if !c.Master {
		n.Fatalf("%s is not an AppMaster", c.Id)
	}
	m := &fakeMaster{rig: n.rig, node: n, container: c}
	m.ctx = n.withToken(auth.Claims{ApplicationID: c.ApplicationId, MasterAttempt: c.ApplicationAttempt})
	m.connect()
	return m
}

func (r *rig) withToken(claims auth.Claims) context.Context {
	return metadata.AppendToOutgoingContext(r.ctx, "authorization", "Bearer "+r.config.Authority.Sign(claims))
}

func (r *rig) masterClient() platformpb.MasterServiceClient {
	return platformpb.NewMasterServiceClient(r.dial(must(api.ClientTLS(r.config.Authority.Certificate()))))
}

// fakeMaster sends no heartbeats.
type fakeMaster struct {
	*rig
	ctx       context.Context
	node      *fakeNode
	container *platformpb.Container
	client    platformpb.MasterServiceClient
	stream    platformpb.MasterService_ConnectClient
	view      *platformpb.ClusterView
	held      []*platformpb.Container
}

func (m *fakeMaster) connect() {
	m.Helper()
	m.client = m.masterClient()
	m.stream = must(m.client.Connect(m.ctx))
	m.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Hello{Hello: &platformpb.MasterHello{Containers: m.held}}})
	first, err := m.stream.Recv()
	m.check(err)
	m.view = first.GetCluster()
}

func (m *fakeMaster) send(message *platformpb.MasterMessage) {
	m.Helper()
	m.check(m.stream.Send(message))
}

// next skips changes of the view.
func (m *fakeMaster) next() (*platformpb.MasterEvent, error) {
	for {
		if event, err := m.stream.Recv(); event.GetCluster() == nil {
			return event, err
		}
	}
}

func (m *fakeMaster) demand(total int, each *platformpb.Resources) {
	demand := &platformpb.Demand{Asks: []*platformpb.Ask{{Id: 1, Resources: each, Total: int32(total)}}}
	m.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Demand{Demand: demand}})
}

// runTasks launches tasks until it holds total of them.
func (m *fakeMaster) runTasks(total int) {
	m.Helper()
	for m.demand(total, resources(1024, 900)); len(m.held) < total; {
		event, err := m.next()
		if event.GetGranted() == nil {
			m.Fatalf("got %v and %v, want a grant", event, err)
		}
		m.held = append(m.held, event.GetGranted())
		launch := &platformpb.Launch{ContainerId: event.GetGranted().Id, Spec: &platformpb.LaunchSpec{Command: []string{"task"}}}
		m.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Launch{Launch: launch}})
	}
}

func (m *fakeMaster) commit(decision string) error {
	_, err := m.client.Commit(m.ctx, &platformpb.CommitDecision{Decision: decision})
	return err
}

func (m *fakeMaster) putFile(name, content string) error {
	_, err := m.client.PutFile(m.ctx, &platformpb.File{Name: name, Content: []byte(content)})
	return err
}

func (m *fakeMaster) finish() error {
	_, err := m.client.Finish(m.ctx, &platformpb.FinishRequest{Outcome: platformpb.Outcome_SUCCEEDED})
	return err
}

func (m *fakeMaster) exit(code int32) {
	m.node.exit(m.container.Id, platformpb.ContainerExit_EXITED, code)
}

func (m *fakeMaster) succeed() Application {
	m.Helper()
	m.check(m.finish())
	m.exit(0)
	return m.awaitOutcome(m.container.ApplicationId, platformpb.Outcome_SUCCEEDED)
}
