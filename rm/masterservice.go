package rm

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/rm/state"
)

type masterService struct {
	platformpb.UnimplementedMasterServiceServer
	server *Server
}

// caller is an AppMaster whose token is good, though its attempt may have ended.
type caller struct {
	leader  *leader
	appID   string
	attempt int32
}

func (s masterService) authenticate(ctx context.Context) (caller, error) {
	header := strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ",")
	claims, err := s.server.config.Authority.Verify(auth.Bearer(header))
	if err != nil {
		return caller{}, err
	}
	if claims.MasterAttempt <= 0 {
		return caller{}, fmt.Errorf("%w: it is not an AppMaster's", auth.ErrBadToken)
	}
	l, err := s.server.leading(ctx)
	return caller{l, claims.ApplicationID, claims.MasterAttempt}, err
}

// application is for the loop. It fences out every attempt but the running one.
func (c caller) application() (*liveApp, error) {
	a := c.leader.sync(c.appID)
	if a == nil {
		return nil, fmt.Errorf("%w: %s is not running", state.ErrSuperseded, c.appID)
	}
	return a, state.CheckAttempt(a.record, c.attempt)
}

func (s masterService) GetSpec(ctx context.Context, _ *platformpb.Done) (*platformpb.ApplicationSpec, error) {
	c, err := s.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	record := s.server.machine.Application(c.appID)
	if err := state.CheckAttempt(record, c.attempt); err != nil {
		return nil, err
	}
	spec := record.Spec
	return &platformpb.ApplicationSpec{Name: spec.Name, Master: spec.Master, LargestContainer: spec.LargestContainer, Labels: spec.Labels}, nil
}

func (s masterService) Commit(ctx context.Context, request *platformpb.CommitDecision) (*platformpb.Done, error) {
	c, err := s.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	if request.Decision == "" || len(request.Decision) > maxNameBytes {
		return nil, fmt.Errorf("%w: a commit decision must have 1 to %d bytes", ErrInvalid, maxNameBytes)
	}
	commit := &statepb.Commit{Attempt: c.attempt, Decision: request.Decision}
	result := c.leader.commit(ctx, &statepb.Entry{ApplicationId: c.appID, Change: &statepb.Entry_Commit{Commit: commit}})
	return &platformpb.Done{}, result.Err
}

func (s masterService) Finish(ctx context.Context, request *platformpb.FinishRequest) (*platformpb.Done, error) {
	c, err := s.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	if request.Outcome < platformpb.Outcome_SUCCEEDED || request.Outcome > platformpb.Outcome_KILLED {
		return nil, fmt.Errorf("%w: %v is not an outcome to finish with", ErrInvalid, request.Outcome)
	}
	err = c.leader.call(ctx, func() {
		if a, err := c.application(); err == nil {
			a.finished = true
		}
	})
	if err != nil {
		return nil, err
	}
	return &platformpb.Done{}, c.leader.commit(ctx, conclusion(c.appID, c.attempt, request.Outcome, request.Diagnostics)).Err
}

func (s masterService) Connect(stream platformpb.MasterService_ConnectServer) error {
	c, err := s.authenticate(stream.Context())
	if err != nil {
		return err
	}
	return converse(c.leader, stream, &masterPeer{caller: c})
}

type masterPeer struct {
	caller
	app *liveApp
}

func (p *masterPeer) open(s *session[platformpb.MasterEvent], first *platformpb.MasterMessage) error {
	a, err := p.application()
	if err != nil {
		return err
	}
	if err := validateHello(first.GetHello()); err != nil {
		return err
	}
	l := p.leader
	a.session.close(errReplaced)
	p.app, a.session, a.view = a, s, nil
	a.connected, a.deadline = true, l.clock+l.config.MasterTimeout
	l.sendView(a)
	l.scheduler.MasterConnected(p.appID, first.GetHello())
	return nil
}

func (p *masterPeer) receive(message *platformpb.MasterMessage) error {
	l, a := p.leader, p.app
	if err := validateMasterMessage(message); err != nil {
		return err
	}
	a.deadline = l.clock + l.config.MasterTimeout
	switch body := message.Body.(type) {
	case *platformpb.MasterMessage_Demand:
		l.scheduler.SetDemand(p.appID, body.Demand)
		l.noteDemand(p.appID)
	case *platformpb.MasterMessage_Launch:
		if err := checkLaunch(a.record.Spec, body.Launch); err != nil {
			return err
		}
		l.scheduler.Launch(p.appID, body.Launch.ContainerId, body.Launch.Spec)
	case *platformpb.MasterMessage_Release:
		l.scheduler.Release(p.appID, body.Release)
	case *platformpb.MasterMessage_AcknowledgeExit:
		l.scheduler.AcknowledgeExit(p.appID, body.AcknowledgeExit)
	case *platformpb.MasterMessage_Report:
		if !proto.Equal(a.report, body.Report) {
			a.report = body.Report
			l.revise(a)
		}
	}
	return nil
}

func (p *masterPeer) closed(s *session[platformpb.MasterEvent]) {
	if p.app.session == s {
		p.app.session = nil
		p.leader.scheduler.SetDemand(p.appID, new(platformpb.Demand))
	}
}

// sendView tells a connected AppMaster of the cluster, if that has changed.
func (l *leader) sendView(a *liveApp) {
	if a.session == nil {
		return
	}
	labels := api.Selector(a.record.Spec.Labels)
	view := &platformpb.ClusterView{
		HeartbeatMs: l.config.heartbeat().Milliseconds(),
		Nodes:       int32(l.roster.sum(labels).nodes),
		Capacity:    l.roster.sum(labels).capacity.Proto(),
		LargestNode: l.roster.largestBeside(state.RunningAttempt(a.record).Container, labels).Proto(),
	}
	if !proto.Equal(view, a.view) {
		a.view = view
		a.session.send(&platformpb.MasterEvent{Body: &platformpb.MasterEvent_Cluster{Cluster: view}})
	}
}
