package simulation

import (
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/scheduler"
)

// resourceManager is the loop around the scheduler. What Raft would remember is
// in the jobs, and in members.
type resourceManager struct {
	w         *world
	term      uint64
	scheduler *scheduler.Scheduler
	members   map[string]bool
	jobs      map[string]*job
	// The streams on which a node has reported, or an AppMaster has said hello.
	nodeStreams, masterStreams map[string]*stream
}

func newResourceManager(w *world) *resourceManager {
	return &resourceManager{
		w: w, term: 1, scheduler: scheduler.New(1), members: map[string]bool{}, jobs: map[string]*job{},
		nodeStreams: map[string]*stream{}, masterStreams: map[string]*stream{},
	}
}

func (r *resourceManager) submit(j *job) {
	r.jobs[j.appID] = j
	r.scheduler.AddApplication(j.id, j.application, false)
	r.scheduler.RequestMaster(j.appID, j.attempts+1)
	r.schedule()
}

func (r *resourceManager) failOver() {
	r.w.log("the ResourceManager fails over")
	r.term++
	r.scheduler = scheduler.New(r.term)
	for _, n := range r.w.nodes {
		if r.members[n.id] {
			r.scheduler.ExpectNode(n.id)
		}
	}
	for _, j := range inOrder(r.jobs) {
		r.scheduler.AddApplication(j.id, j.application, true)
		switch {
		case j.ended:
			r.scheduler.StopApplication(j.appID, false)
		case j.masterGrant != nil:
			r.scheduler.RecoverMaster(j.masterGrant)
		default:
			r.scheduler.RequestMaster(j.appID, j.attempts+1)
		}
		if j.master != nil {
			j.master.reconnect()
		}
	}
	for _, n := range r.w.nodes {
		n.reconnect()
	}
	r.schedule()
}

func (r *resourceManager) nodeReported(s *stream, report *platformpb.NodeReport) {
	r.members[report.NodeId], r.nodeStreams[report.NodeId] = true, s
	r.scheduler.NodeReported(report)
}

// nodeDisconnected gives the node a while to come back.
func (r *resourceManager) nodeDisconnected(id string) {
	r.scheduler.NodeDisconnected(id)
	r.schedule()
	last := r.nodeStreams[id]
	r.w.after(nodeTimeout, func() {
		if r.nodeStreams[id] == last && !r.w.node(id).up {
			r.w.log("%s is given up", id)
			delete(r.members, id)
			r.scheduler.NodeLost(id)
			r.schedule()
		}
	})
}

func (r *resourceManager) schedule() {
	for actions := r.scheduler.Schedule(); len(actions) > 0; actions = r.scheduler.Schedule() {
		for _, action := range actions {
			r.act(action)
		}
	}
}

func (r *resourceManager) act(action scheduler.Action) {
	switch action := action.(type) {
	case scheduler.ToNode:
		if s := r.nodeStreams[action.NodeID]; s != nil {
			s.fromRM(func() { r.w.node(action.NodeID).obey(action.Command) })
		}
	case scheduler.ToMaster:
		if s := r.masterStreams[action.ApplicationID]; s != nil {
			m := r.jobs[action.ApplicationID].master
			s.fromRM(func() { m.hear(action.Event) })
		}
	case scheduler.MasterGranted:
		j := r.jobs[action.Container.ApplicationId]
		j.masterGrant, j.attempts = action.Container, action.Container.ApplicationAttempt
		r.scheduler.Launch(j.appID, action.Container.Id, new(platformpb.LaunchSpec))
	case scheduler.MasterExited:
		j := r.jobs[action.Container.ApplicationId]
		r.w.log("%s lost its AppMaster: %v", j.appID, action.Exit)
		j.masterGrant = nil
		if j.master != nil {
			j.master.stream.broken = true
		}
		r.scheduler.AcknowledgeExit(j.appID, action.Container.Id)
		r.scheduler.RequestMaster(j.appID, j.attempts+1)
	case scheduler.Stopped:
		r.jobs[action.ApplicationID].cleanedUp = true
		delete(r.jobs, action.ApplicationID)
	}
}

// finish fixes a job's outcome, unless the AppMaster is superseded by then.
func (r *resourceManager) finish(m *master) {
	r.w.after(r.w.upTo(300*time.Millisecond), func() {
		if j := m.job; m.isCurrent() && !j.ended {
			j.ended = true
			j.checkOutcome(m)
			r.scheduler.StopApplication(j.appID, false)
			r.schedule()
		}
	})
}
