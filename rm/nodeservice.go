package rm

import (
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/internal/auth"
)

// lostNodeMemory is how long a lost node is listed and expected back.
const lostNodeMemory = time.Hour

type nodeService struct {
	platformpb.UnimplementedNodeServiceServer
	server *Server
}

func (s nodeService) Connect(stream platformpb.NodeService_ConnectServer) error {
	caller, _ := grpcpeer.FromContext(stream.Context())
	if info := caller.AuthInfo.(credentials.TLSInfo); !auth.IsPeer(&info.State) {
		return status.Error(codes.Unauthenticated, "a NodeManager must hold the cluster's secret")
	}
	l, err := s.server.leading(stream.Context())
	if err != nil {
		return err
	}
	return converse(l, stream, &nodePeer{leader: l})
}

type nodePeer struct {
	leader *leader
	node   *liveNode
}

func (p *nodePeer) open(s *session[platformpb.NodeCommand], first *platformpb.NodeMessage) error {
	l, report := p.leader, first.GetReport()
	if err := validateReport(report); err != nil {
		return err
	}
	n := l.roster.nodes[report.NodeId]
	if n == nil {
		n = new(liveNode)
		l.roster.nodes[report.NodeId] = n
	}
	if n.session != nil && n.record.Url != report.Url && report.Incarnation <= n.incarnation {
		return fmt.Errorf("%w: the node ID %s is in use by the NodeManager at %s", ErrUnavailable, report.NodeId, n.record.Url)
	}
	n.session.close(errReplaced)
	n.drainAsked = n.drainAsked && n.incarnation == report.Incarnation
	p.node, n.session, n.incarnation = n, s, report.Incarnation
	l.recordNode(n, &statepb.Node{
		Id: report.NodeId, Url: report.Url, Platform: report.Platform,
		Capacity: report.Capacity, Rack: report.Rack, Labels: report.Labels,
	})
	l.config.Log.Info("a node reported", "node", report.NodeId, "containers", len(report.Containers))

	accepted := &platformpb.NodeAccepted{
		Term: l.term, Store: l.config.Store.Root(), HeartbeatMs: l.config.heartbeat().Milliseconds(),
		Territory: l.config.territory(), Scrapers: l.server.scrapers(),
	}
	s.send(&platformpb.NodeCommand{Body: &platformpb.NodeCommand_Accepted{Accepted: accepted}})
	l.hear(n)
	for _, exit := range report.Exits {
		l.noteExit(exit)
	}
	l.scheduler.NodeReported(report)
	l.setStatus(n, report.Status)
	if n.drainAsked {
		l.drain(n)
	}
	l.roster.joined.fire()
	return nil
}

func (p *nodePeer) receive(message *platformpb.NodeMessage) error {
	l := p.leader
	l.hear(p.node)
	switch body := message.Body.(type) {
	case *platformpb.NodeMessage_Status:
		l.setStatus(p.node, body.Status)
	case *platformpb.NodeMessage_Exit:
		l.noteExit(body.Exit)
		l.scheduler.ContainerExited(p.node.record.Id, body.Exit)
	case *platformpb.NodeMessage_Report:
		return fmt.Errorf("%w: only a stream's first message may be a report", ErrInvalid)
	}
	return nil
}

func (p *nodePeer) closed(s *session[platformpb.NodeCommand]) {
	if p.node.session != s {
		return
	}
	p.node.session = nil
	p.leader.scheduler.NodeDisconnected(p.node.record.Id)
	// Left to the timeout, a failover meanwhile would count it as lost.
	if s.farewell && p.leader.isDrained(p.node) {
		p.leader.loseNode(p.node)
	}
}

func (l *leader) inheritNodes(records []*statepb.Node) {
	for _, record := range records {
		l.roster.nodes[record.Id] = &liveNode{record: record}
		if record.LostUnixMs == 0 {
			l.scheduler.ExpectNode(record.Id)
		}
	}
}

// recordNode need not wait for Raft: any attempt on the node is proposed after it.
func (l *leader) recordNode(n *liveNode, record *statepb.Node) {
	if !proto.Equal(n.record, record) {
		n.record, l.roster.sums = record, nil
		l.propose(&statepb.Entry{Change: &statepb.Entry_PutNode{PutNode: record}})
	}
}

func (l *leader) forgetNode(id string) {
	delete(l.roster.nodes, id)
	l.roster.sums = nil
	l.propose(&statepb.Entry{Change: &statepb.Entry_RemoveNode{RemoveNode: id}})
}

func (l *leader) hear(n *liveNode) { n.heard, n.heardAt = l.clock, time.Now() }

func (l *leader) setStatus(n *liveNode, reported *platformpb.NodeStatus) {
	status := &platformpb.NodeStatus{Problem: reported.GetProblem(), Draining: reported.GetDraining() || n.drainAsked}
	if status.Problem == "" && reported.GetCannotIsolate() != "" && l.server.machine.SeveralUsers() {
		status.Problem = reported.CannotIsolate
	}
	if status.Problem != "" && status.Problem != n.status.GetProblem() {
		l.config.Log.Warn("a node is unhealthy", "node", n.record.Id, "problem", status.Problem)
	}
	n.reported, n.status = reported, status
	l.scheduler.NodeStatusChanged(n.record.Id, status)
}

func (l *leader) drain(n *liveNode) {
	n.drainAsked = true
	l.setStatus(n, n.reported)
	n.session.send(&platformpb.NodeCommand{Body: &platformpb.NodeCommand_Drain{Drain: true}})
}

func (l *leader) checkNodes() {
	for id, n := range l.roster.nodes {
		switch {
		case n.state() == NodeLost:
			if time.Since(time.UnixMilli(n.record.LostUnixMs)) > lostNodeMemory {
				l.forgetNode(id)
			}
		case l.clock-n.heard >= l.config.NodeTimeout:
			l.loseNode(n)
		}
	}
}

func (l *leader) isDrained(n *liveNode) bool {
	_, containers := l.scheduler.NodeUsage(n.record.Id)
	return n.status.GetDraining() && containers == 0
}

func (l *leader) loseNode(n *liveNode) {
	id := n.record.Id
	_, containers := l.scheduler.NodeUsage(id)
	drained := l.isDrained(n)
	n.session.close(fmt.Errorf("%w: node %s was silent for %v", ErrUnavailable, id, l.config.NodeTimeout))
	n.session = nil
	l.scheduler.NodeLost(id)
	if drained {
		l.config.Log.Info("a drained node has left", "node", id)
		l.forgetNode(id)
		for _, a := range l.apps {
			a.waitsUntil = l.clock + lostNodeMemory
		}
		return
	}
	l.config.Log.Warn("a node was lost", "node", id, "containers", containers)
	l.server.metrics.nodesLost.Inc()
	lost := proto.CloneOf(n.record)
	lost.LostUnixMs = time.Now().UnixMilli()
	l.recordNode(n, lost)
}
