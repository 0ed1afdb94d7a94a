package nm

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
)

const (
	// How long the node waits after an answer that another try is unlikely to change.
	refusalPause = time.Second
	// How long a node that is leaving waits for the leader to read its last messages.
	farewellTimeout = time.Second
)

// followLeader keeps a stream open to whichever member leads, until Close.
func (m *Manager) followLeader() {
	// The last stream outlasts m.running by a moment, to deliver its messages.
	ctx, hangUp := context.WithCancel(m.finishing)
	defer hangUp()
	defer context.AfterFunc(m.running, func() {
		farewell, cancel := context.WithTimeout(ctx, farewellTimeout)
		defer cancel()
		m.await(farewell, func() bool { return !m.connected })
		hangUp()
	})()
	for m.running.Err() == nil {
		err := m.leader.Do(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
			if m.running.Err() != nil {
				return m.running.Err()
			}
			return (&session{Manager: m}).run(ctx, conn)
		})
		if m.running.Err() == nil {
			m.log.Warn("the ResourceManager refused this node", "error", err)
			sleep(m.running, refusalPause)
		}
	}
}

// session is one stream to a member. It has no queue: it sends the difference
// between the Manager's state and what it has sent so far.
type session struct {
	*Manager
	stream     platformpb.NodeService_ConnectClient
	sentExits  map[string]pendingExit
	sentStatus *platformpb.NodeStatus
}

func (s *session) run(ctx context.Context, conn grpc.ClientConnInterface) error {
	var sender sync.WaitGroup
	defer sender.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	welcome, err := s.introduce(ctx, conn)
	if err != nil {
		return err
	}
	s.log.Info("accepted by the leader", "term", welcome.Term)
	s.update(func() {
		s.connected, s.storeRoot, s.territory, s.scrapers = true, welcome.Store, welcome.Territory, welcome.Scrapers
	})
	defer s.update(func() { s.connected = false })
	s.markReady()

	sender.Go(func() { s.sendChanges(ctx, time.Duration(welcome.HeartbeatMs)*time.Millisecond) })
	for {
		command, err := s.stream.Recv()
		if err != nil {
			if s.running.Err() == nil {
				s.log.Info("lost the leader", "error", err)
			}
			return err
		}
		s.obey(command)
	}
}

func (s *session) introduce(ctx context.Context, conn grpc.ClientConnInterface) (_ *platformpb.NodeAccepted, err error) {
	if s.stream, err = platformpb.NewNodeServiceClient(conn).Connect(ctx); err != nil {
		return nil, err
	}
	var report *platformpb.NodeReport
	s.view(func() { report = s.reportLocked() })
	// When a send fails, it is Recv that tells why.
	_ = s.stream.Send(&platformpb.NodeMessage{Body: &platformpb.NodeMessage_Report{Report: report}})
	answer, err := s.stream.Recv()
	if err != nil {
		return nil, err
	}
	if answer.GetAccepted() == nil {
		return nil, errors.New("it sent a command before accepting the node")
	}
	return answer.GetAccepted(), nil
}

func (s *session) reportLocked() *platformpb.NodeReport {
	s.sentExits, s.sentStatus = maps.Clone(s.exits), s.statusLocked()
	report := &platformpb.NodeReport{
		NodeId:       s.node.ID,
		Incarnation:  s.node.Incarnation,
		Url:          s.url,
		Capacity:     &platformpb.Resources{MemoryMb: s.cfg.MemoryMB, Millicores: s.cfg.Millicores, Named: s.cfg.Named},
		Rack:         s.cfg.Rack,
		Labels:       s.cfg.Labels,
		Applications: slices.Sorted(maps.Keys(s.applications)),
		Status:       s.sentStatus,
		Platform:     runtime.GOOS + "/" + runtime.GOARCH,
	}
	for _, t := range s.containers {
		if t.isLiveLocked() {
			report.Containers = append(report.Containers, t.grant)
		}
	}
	for _, pending := range s.exits {
		report.Containers = append(report.Containers, pending.grant)
		report.Exits = append(report.Exits, pending.exit)
	}
	return report
}

func (m *Manager) statusLocked() *platformpb.NodeStatus {
	return &platformpb.NodeStatus{Problem: m.diskProblem, Draining: m.draining, CannotIsolate: m.cfg.cannotIsolate()}
}

func (s *session) sendChanges(ctx context.Context, heartbeatInterval time.Duration) {
	heartbeat := time.Tick(heartbeatInterval)
	for {
		leaving := s.running.Err() != nil
		var messages []*platformpb.NodeMessage
		changed := s.view(func() { messages = s.unsentLocked() })
		for _, message := range messages {
			if s.stream.Send(message) != nil {
				return
			}
		}
		if leaving {
			_ = s.stream.CloseSend()
			return
		}
		select {
		case <-changed:
		case <-heartbeat:
			s.sentStatus = nil
		case <-s.running.Done():
		case <-ctx.Done():
			return
		}
	}
}

// unsentLocked puts the status first, so that work lost to a bad disk is not
// granted on this node again.
func (s *session) unsentLocked() (messages []*platformpb.NodeMessage) {
	if status := s.statusLocked(); !proto.Equal(status, s.sentStatus) {
		s.sentStatus = status
		messages = append(messages, &platformpb.NodeMessage{Body: &platformpb.NodeMessage_Status{Status: status}})
	}
	for id, pending := range s.exits {
		if s.sentExits[id] != pending {
			messages = append(messages, &platformpb.NodeMessage{Body: &platformpb.NodeMessage_Exit{Exit: pending.exit}})
		}
	}
	s.sentExits = maps.Clone(s.exits)
	return messages
}
