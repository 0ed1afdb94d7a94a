package rm

import (
	"fmt"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/state"
)

// exitGrace is how long an AppMaster that has called Finish may take to exit.
const exitGrace = 2 * time.Second

// liveApp is an unfinished application.
type liveApp struct {
	record *platformpb.Application
	// writes is read-locked during each PutFile. Whoever takes over from an
	// attempt locks it once, so that no file of that attempt appears later.
	writes sync.RWMutex

	master
	report *platformpb.MasterReport
	// obstacle says why a write to the store, or the finalizer, is being retried.
	obstacle string
	// unfitSince is when no known node was large enough any more, or zero.
	unfitSince time.Duration
	// waitsUntil gives a drained node, which may be all that fits, time to return.
	waitsUntil time.Duration
	timeout    *time.Timer
	spending   spending
	// wantingSince is when it began to wait for its next container, or zero.
	wantingSince time.Time
	// outlived says that a container has exited since finalizing began.
	finalizing, outlived bool

	revision uint64
	waiting  string // as of revision
	changed  signal
}

// master is what the leader knows of the latest attempt.
type master struct {
	attempt   int32
	session   *session[platformpb.MasterEvent]
	view      *platformpb.ClusterView // the last one sent
	deadline  time.Duration
	connected bool // at some time in this term
	inherited bool
	finished  bool // it has called Finish
}

func (l *leader) inheritApplications(records []*platformpb.Application) {
	for _, record := range records {
		if record.State == platformpb.Application_FINISHED {
			continue
		}
		a := l.addApplication(record, true)
		if attempt := state.RunningAttempt(record); attempt != nil {
			a.master = master{attempt: attempt.Number, deadline: l.config.MasterTimeout, inherited: true}
			l.scheduler.RecoverMaster(attempt.Container)
		}
		l.follow(a, record)
	}
}

func (l *leader) addApplication(record *platformpb.Application, inherited bool) *liveApp {
	id, _ := api.ParseAppID(record.Id) // Raft holds only IDs that parse
	a := &liveApp{spending: spending{until: l.clock}}
	l.apps[record.Id] = a
	l.scheduler.AddApplication(id, record.Spec, inherited && len(record.Attempts) > 0)
	if limit := time.Duration(record.Spec.TimeoutMs) * time.Millisecond; limit > 0 {
		a.timeout = time.AfterFunc(time.Until(time.UnixMilli(record.SubmittedUnixMs).Add(limit)), func() {
			l.propose(conclusion(record.Id, 0, platformpb.Outcome_KILLED, fmt.Sprintf("timed out after %v", limit)))
		})
	}
	return a
}

func (a *liveApp) stopTimeout() {
	if a.timeout != nil {
		a.timeout.Stop()
	}
}

func conclusion(appID string, attempt int32, outcome platformpb.Outcome, diagnostics string) *statepb.Entry {
	conclude := &statepb.Conclude{Attempt: attempt, Outcome: outcome, Diagnostics: clip(diagnostics)}
	return &statepb.Entry{ApplicationId: appID, Change: &statepb.Entry_Conclude{Conclude: conclude}}
}

// sync brings the loop up to date with an application's record, however many
// entries have changed it. It returns nil unless the application is unfinished.
func (l *leader) sync(id string) *liveApp {
	record, a := l.server.machine.Application(id), l.apps[id]
	if record == nil || record.State == platformpb.Application_FINISHED {
		if a != nil {
			a.changed.fire()
			delete(l.apps, id)
			if a.outlived {
				l.tidy(id)
			}
		}
		return nil
	}
	if a == nil {
		a = l.addApplication(record, false)
	}
	if a.record != record {
		l.follow(a, record)
	}
	return a
}

func (l *leader) follow(a *liveApp, record *platformpb.Application) {
	a.record = record
	l.revise(a)
	l.syncQueues()
	l.scheduler.PlaceApplication(record.Id, record.Spec.Queue, record.Spec.Priority)
	if err := state.CheckAttempt(record, a.attempt); err != nil {
		a.session.close(err)
		a.session = nil
	}
	switch record.State {
	case platformpb.Application_PENDING:
		l.scheduler.RequestMaster(record.Id, state.NextAttempt(record))
		l.noteDemand(record.Id)
		l.scheduler.ResizeMaster(record.Id, record.Spec.MasterResources)
	case platformpb.Application_RUNNING:
		if attempt := state.RunningAttempt(record); attempt.Number != a.attempt {
			a.master = master{attempt: attempt.Number, deadline: l.clock + l.config.LaunchTimeout}
			l.scheduler.Launch(record.Id, attempt.Container.Id, record.Spec.Master)
		}
	case platformpb.Application_FINISHING:
		a.stopTimeout()
		l.scheduler.StopApplication(record.Id, a.finished)
		if a.finished {
			time.AfterFunc(exitGrace, func() { l.post(func() { l.scheduler.StopApplication(record.Id, false) }) })
		}
	}
}

func (l *leader) revise(a *liveApp) {
	l.revision++
	a.revision = l.revision
	a.changed.fire()
}

// refreshWaiting is called only for applications that somebody looks at,
// because the reason depends on the whole cluster.
func (l *leader) refreshWaiting(a *liveApp) {
	waiting := a.obstacle
	if waiting == "" {
		waiting = l.scheduler.Explain(a.record.Id)
	}
	if waiting != a.waiting {
		a.waiting = waiting
		l.revise(a)
	}
}

func (l *leader) describe(a *liveApp) Application {
	l.refreshWaiting(a)
	return Application{
		Application: a.record,
		Report:      a.report,
		Waiting:     a.waiting,
		Containers:  l.scheduler.Containers(a.record.Id),
		SpentSoFar:  a.spending.total(),
		Revision:    a.revision,
	}
}

func (l *leader) masterExited(container *platformpb.Container, exit *platformpb.ContainerExit) {
	var what string
	end := new(statepb.EndAttempt)
	switch exit.Reason {
	case platformpb.ContainerExit_OUT_OF_MEMORY:
		what = fmt.Sprintf("exceeded its %d MB of memory", container.Resources.GetMemoryMb())
		end.NextMemoryMb = l.grownMaster(container.ApplicationId)
	case platformpb.ContainerExit_LAUNCH_FAILED:
		what = "could not start"
	case platformpb.ContainerExit_STOPPED, platformpb.ContainerExit_PREEMPTED:
		what = "was stopped"
	case platformpb.ContainerExit_LOST:
		what = "was lost"
	default:
		what = fmt.Sprintf("exited with code %d", exit.ExitCode)
		if !l.server.machine.Application(container.ApplicationId).GetSpec().GetPlain() {
			what += " before finishing"
		} else if exit.Reason == platformpb.ContainerExit_EXITED && exit.ExitCode == 0 {
			l.propose(conclusion(container.ApplicationId, container.ApplicationAttempt, platformpb.Outcome_SUCCEEDED, ""))
			return
		}
	}
	if exit.Diagnostics != "" {
		what += ": " + exit.Diagnostics
	}
	end.Lost = exit.Reason == platformpb.ContainerExit_LOST || exit.Reason == platformpb.ContainerExit_STOPPED ||
		exit.Reason == platformpb.ContainerExit_PREEMPTED || end.NextMemoryMb > 0
	l.endAttempt(container, what, end)
}

// grownMaster returns the memory for the successor of an AppMaster that ran out
// of it, or zero if it can have no more.
func (l *leader) grownMaster(appID string) int64 {
	spec := proto.CloneOf(l.apps[appID].record.Spec)
	had, most := spec.MasterResources.MemoryMb, l.roster.sum(api.Selector(spec.Labels)).largest.MemoryMB
	spec.MasterResources.MemoryMb = min(2*had, spec.MaxMasterMemoryMb, most)
	if spec.MasterResources.MemoryMb <= had || l.roster.checkFit(spec, l.scheduler.Needs(appID)) != nil {
		return 0
	}
	return spec.MasterResources.MemoryMb
}

func (l *leader) endAttempt(container *platformpb.Container, what string, end *statepb.EndAttempt) {
	end.Attempt = container.ApplicationAttempt
	end.Diagnostics = clip(fmt.Sprintf("%s on node %s %s", container.Id, container.NodeId, what))
	l.config.Log.Warn("an AppMaster ended early", "application", container.ApplicationId, "reason", end.Diagnostics)
	l.server.metrics.masterFailures.Inc()
	l.propose(&statepb.Entry{ApplicationId: container.ApplicationId, Change: &statepb.Entry_EndAttempt{EndAttempt: end}})
}

func (l *leader) checkApplications() {
	l.schedule()
	for id, a := range l.apps {
		a.spending.add(l.scheduler.Held(id), l.clock)
		switch a.record.State {
		case platformpb.Application_PENDING:
			l.checkFit(a)
		case platformpb.Application_RUNNING:
			a.unfitSince = 0
			l.checkMaster(a)
			l.sendView(a)
		}
		if a.changed.awaited() {
			l.refreshWaiting(a)
		}
	}
}

// checkMaster blames an AppMaster for silence only once its node has been
// heard after the deadline. Otherwise the node will be lost, which costs no attempt.
func (l *leader) checkMaster(a *liveApp) {
	if a.record.Spec.Plain && !a.connected {
		return
	}
	container := state.RunningAttempt(a.record).Container
	if n := l.roster.nodes[container.NodeId]; n == nil || n.heard <= a.deadline {
		return
	}
	a.deadline = l.clock + l.config.MasterTimeout // so as to end it once
	if a.connected || a.inherited {
		// One that this leader never heard may only have been slow to launch.
		l.endAttempt(container, fmt.Sprintf("was silent for %v", l.config.MasterTimeout), &statepb.EndAttempt{Lost: !a.connected})
	} else {
		l.endAttempt(container, fmt.Sprintf("did not connect within %v", l.config.LaunchTimeout), new(statepb.EndAttempt))
	}
}

// checkFit ends an application that was accepted before any node was known, or
// has outgrown them all, once other nodes have had time to appear.
func (l *leader) checkFit(a *liveApp) {
	err := l.roster.checkFit(a.record.Spec, l.scheduler.Needs(a.record.Id))
	switch {
	case err == nil:
		a.unfitSince = 0
	case a.unfitSince == 0:
		a.unfitSince = l.clock
	case l.clock > max(a.unfitSince+l.config.NodeTimeout, a.waitsUntil):
		a.unfitSince = 0
		outcome, diagnostics := platformpb.Outcome_FAILED, err.Error()
		if a.record.CommitDecision != "" {
			outcome, diagnostics = platformpb.Outcome_SUCCEEDED, ""
		}
		l.propose(conclusion(a.record.Id, 0, outcome, diagnostics))
	}
}
