package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/leader"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
)

// peers plays every node and AppMaster, each on its own stream over TLS. A task
// exits as soon as it starts, so an allocation is seven messages: the grant, the
// launch, the start, and the exit and its acknowledgement on both streams.
type peers struct {
	ctx                 context.Context
	fail                context.CancelCauseFunc
	manager             *manager
	forNodes, forMaster dialer

	// No AppMaster asks for tasks until all have connected.
	connected  atomic.Int64
	everyoneIn chan struct{}
	completed  atomic.Int64
}

func runOverRPC(nodes, sharing int, period time.Duration) (m measurement, err error) {
	dir, err := os.MkdirTemp("", "weft-bench-")
	if err != nil {
		return m, err
	}
	defer os.RemoveAll(dir)
	p := &peers{everyoneIn: make(chan struct{})}
	if p.manager, err = startManager(dir); err != nil {
		return m, err
	}
	p.ctx, p.fail = context.WithCancelCause(context.Background())
	defer func() {
		err = errors.Join(err, p.manager.stop())
		m.peakBytes = p.manager.peakBytes()
		p.fail(nil)
		p.forNodes.close()
		p.forMaster.close()
	}()
	trust, err := api.ClientTLS(p.manager.authority.Certificate())
	if err != nil {
		return m, err
	}
	p.forNodes = dialer{address: p.manager.address, tls: p.manager.authority.PeerTLS(), sharing: sharing}
	p.forMaster = dialer{address: p.manager.address, tls: trust, sharing: sharing}

	var joining errgroup.Group
	joining.SetLimit(64)
	for i := range nodes {
		joining.Go(func() error { return p.joinNode(i) })
	}
	if err := joining.Wait(); err != nil {
		return m, err
	}
	if err := p.manager.submitAll(p.ctx); err != nil {
		return m, err
	}
	select {
	case <-p.everyoneIn:
	case <-p.ctx.Done():
	}
	if _, err := p.measure(period, int64(taskSlots(nodes))); err != nil {
		return m, err
	}
	return p.measure(period, int64(taskSlots(nodes)))
}

// measure lasts for whole waves, since tasks that start together end together.
func (p *peers) measure(period time.Duration, wave int64) (measurement, error) {
	cpu, firstErr := p.manager.cpuTime()
	first, start := p.completed.Load(), time.Now()
	for target := first + wave; time.Since(start) < period && p.ctx.Err() == nil; target += wave {
		for p.completed.Load() < target && p.ctx.Err() == nil {
			time.Sleep(5 * time.Millisecond)
		}
	}
	m := measurement{allocations: p.completed.Load() - first, wall: time.Since(start)}
	cpuNow, err := p.manager.cpuTime()
	m.cpu = cpuNow - cpu
	return m, cmp.Or(context.Cause(p.ctx), firstErr, err)
}

func (p *peers) joinNode(i int) error {
	conn, err := p.forNodes.next()
	if err != nil {
		return err
	}
	stream, err := platformpb.NewNodeServiceClient(conn).Connect(p.ctx)
	if err != nil {
		return err
	}
	out := &speaker[platformpb.NodeMessage]{stream: stream}
	out.send(&platformpb.NodeMessage{Body: &platformpb.NodeMessage_Report{Report: nodeReport(i)}})
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	out.repeat(first.GetAccepted().GetHeartbeatMs(), &platformpb.NodeMessage{Body: &platformpb.NodeMessage_Status{Status: new(platformpb.NodeStatus)}})
	go func() { p.fail(p.playNode(stream, out)) }()
	return nil
}

func (p *peers) playNode(stream platformpb.NodeService_ConnectClient, out *speaker[platformpb.NodeMessage]) error {
	for {
		command, err := stream.Recv()
		switch c := command.GetStart().GetContainer(); {
		case err != nil:
			return fmt.Errorf("a node's stream broke: %w", err)
		case c.GetMaster():
			go func() { p.fail(p.playMaster(c)) }()
		case c != nil:
			out.send(&platformpb.NodeMessage{Body: &platformpb.NodeMessage_Exit{Exit: &platformpb.ContainerExit{ContainerId: c.Id}}})
		}
	}
}

func (p *peers) playMaster(own *platformpb.Container) error {
	conn, err := p.forMaster.next()
	if err != nil {
		return err
	}
	token := p.manager.authority.Sign(auth.Claims{ApplicationID: own.ApplicationId, MasterAttempt: own.ApplicationAttempt})
	stream, err := platformpb.NewMasterServiceClient(conn).Connect(metadata.AppendToOutgoingContext(p.ctx, "authorization", "Bearer "+token))
	if err != nil {
		return err
	}
	out := &speaker[platformpb.MasterMessage]{stream: stream}
	out.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Hello{Hello: new(platformpb.MasterHello)}})
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	out.repeat(first.GetCluster().GetHeartbeatMs(), &platformpb.MasterMessage{Body: &platformpb.MasterMessage_Report{Report: new(platformpb.MasterReport)}})
	if p.connected.Add(1) == applications {
		close(p.everyoneIn)
	}
	<-p.everyoneIn
	out.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Demand{Demand: endlessDemand}})
	for {
		event, err := stream.Recv()
		switch granted, exit := event.GetGranted(), event.GetExit(); {
		case err != nil:
			return fmt.Errorf("an AppMaster's stream broke: %w", err)
		case granted != nil:
			out.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_Launch{Launch: &platformpb.Launch{ContainerId: granted.Id, Spec: taskSpec}}})
		case exit != nil:
			if exit.Reason == platformpb.ContainerExit_EXITED {
				p.completed.Add(1)
			}
			out.send(&platformpb.MasterMessage{Body: &platformpb.MasterMessage_AcknowledgeExit{AcknowledgeExit: exit.ContainerId}})
		}
	}
}

// speaker lets a peer and its heartbeat share a stream. A failure to send shows
// at the next Recv.
type speaker[M any] struct {
	mu     sync.Mutex
	stream grpc.ClientStream
}

func (s *speaker[M]) send(message *M) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stream.SendMsg(message) == nil
}

func (s *speaker[M]) repeat(intervalMs int64, message *M) {
	time.AfterFunc(time.Duration(intervalMs)*time.Millisecond, func() {
		if s.send(message) {
			s.repeat(intervalMs, message)
		}
	})
}

// dialer makes a new connection for every so many streams.
type dialer struct {
	address string
	tls     *tls.Config
	sharing int

	mu      sync.Mutex
	streams int
	conns   []*grpc.ClientConn
}

func (d *dialer) next() (*grpc.ClientConn, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.streams%d.sharing == 0 {
		conn, err := grpc.NewClient("passthrough:///"+d.address, append(leader.TransportOptions(), grpc.WithTransportCredentials(credentials.NewTLS(d.tls)))...)
		if err != nil {
			return nil, err
		}
		d.conns = append(d.conns, conn)
	}
	d.streams++
	return d.conns[len(d.conns)-1], nil
}

func (d *dialer) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, conn := range d.conns {
		conn.Close()
	}
}
