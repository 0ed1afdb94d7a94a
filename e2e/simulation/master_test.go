package simulation

import (
	"context"
	"strings"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/appmaster/journal"
)

// master does for an engine what the driver and the cluster placement do.
type master struct {
	w         *world
	job       *job
	container *container
	stream    *stream

	engine  *engine.Engine
	history *journal.History
	writer  *journal.Writer
	over    bool

	demand  *platformpb.Demand
	workers map[string]*worker
	// won names the tasks of the current step that have a winner.
	won map[taskKey]bool
}

type taskKey struct {
	kind  mrpb.TaskType
	index int32
}

type worker struct {
	grant *platformpb.Container
	// host is nil until the container has started.
	host     *container
	launched bool
	attempt  *attempt
}

func startMaster(j *job, c *container) {
	if c.Id != j.masterGrant.GetId() || j.ended {
		return
	}
	m := &master{
		w: j.w, job: j, container: c, history: j.load(),
		engine: engine.New(engine.Config{Job: j.id, Master: c.ApplicationAttempt, Spec: new(mrpb.JobSpec)}),
		demand: new(platformpb.Demand), workers: map[string]*worker{}, won: map[taskKey]bool{},
	}
	m.w.log("%s starts AppMaster %d on %s", j.appID, c.ApplicationAttempt, c.NodeId)
	j.master, c.onDeath = m, m.died
	m.writer = journal.NewWriter(j.journal, c.ApplicationAttempt, m.history)
	m.record(&mrpb.Record{UnixMs: m.w.clock().UnixMilli(), Body: &mrpb.Record_MasterStarted{MasterStarted: c.ApplicationAttempt}})
	m.connect()
	if plan, finished := m.history.Step(); plan != nil && !finished && m.history.Failure() == "" {
		m.w.seen["recovery"] = true
		for task := range m.history.Past() {
			m.won[taskKey{task.Type, task.Index}] = task.State == mrpb.TaskReport_SUCCEEDED
		}
		m.handle(engine.StartStep{Plan: plan, Past: m.history.Past()})
	}
	m.tick()
}

func (m *master) isCurrent() bool {
	return !m.container.dead && m.container.Id == m.job.masterGrant.GetId()
}

// died may leave a last write on its way, to land after a successor has started.
func (m *master) died() {
	m.stream.broken = true
	if m.w.oneIn(2) {
		m.w.after(m.w.upTo(2*time.Second), func() {
			if m.job.master != m {
				m.w.seen["late segment"] = true
			}
			m.flush()
		})
	}
}

func (m *master) flush() {
	err := m.writer.Flush(context.Background())
	m.w.require(err == nil, "%v", err)
}

func (m *master) tick() {
	if m.container.dead || m.over {
		return
	}
	m.w.after(engine.TickInterval, m.tick)
	m.handle(engine.Tick{})
	if m.w.oneIn(3) {
		m.flush()
	}
}

func (m *master) connect() {
	s, rm, id := &stream{w: m.w}, m.w.rm, m.job.appID
	m.stream = s
	hello, demand := new(platformpb.MasterHello), m.demand
	for _, worker := range inOrder(m.workers) {
		hello.Containers = append(hello.Containers, worker.grant)
	}
	s.toRM(func() {
		rm.masterStreams[id] = s
		rm.scheduler.MasterConnected(id, hello)
		rm.scheduler.SetDemand(id, demand)
	})
	// Every node can hold a task of twice the usual size beside an AppMaster.
	m.deliver(engine.ClusterChanged{View: &platformpb.ClusterView{
		Nodes:       int32(len(m.w.nodes)),
		LargestNode: &platformpb.Resources{MemoryMb: 2 * taskMB, Millicores: 900},
	}})
}

func (m *master) reconnect() {
	if m.stream.broken = true; m.isCurrent() {
		m.w.log("%s reconnects", m.job.appID)
		m.connect()
	}
}

func (m *master) hear(event *platformpb.MasterEvent) {
	switch body := event.Body.(type) {
	case *platformpb.MasterEvent_Granted:
		m.workers[body.Granted.Id] = &worker{grant: body.Granted}
		m.deliver(engine.Granted{Container: body.Granted})
	case *platformpb.MasterEvent_Exit:
		delete(m.workers, body.Exit.ContainerId)
		m.stream.toRM(func() { m.w.rm.scheduler.AcknowledgeExit(m.job.appID, body.Exit.ContainerId) })
		m.deliver(engine.Exited{Exit: body.Exit})
	case *platformpb.MasterEvent_NodeLost:
		m.handle(engine.NodeLost{Node: body.NodeLost})
	case *platformpb.MasterEvent_GiveBack:
		m.w.seen["give back"] = true
		m.handle(engine.GiveBack{Workers: body.GiveBack.ContainerIds})
	}
}

// deliver hands the engine an event in no particular order, and sometimes twice.
func (m *master) deliver(event engine.Event) {
	m.w.after(m.w.latency(), func() { m.handle(event) })
	if m.w.oneIn(10) {
		m.w.after(m.w.upTo(3*time.Second), func() { m.handle(event) })
	}
}

func (m *master) handle(event engine.Event) {
	if m.container.dead || m.over {
		return
	}
	for _, action := range m.engine.Handle(m.w.clock(), event) {
		m.act(action)
	}
	switch plan, finished := m.history.Step(); {
	case m.history.Failure() != "" || finished && int(plan.Step) == len(m.job.plans)-1:
		m.over = true
		m.flush()
		m.w.rm.finish(m)
	case plan == nil || finished:
		clear(m.won)
		m.handle(engine.StartStep{Plan: m.job.plans[len(m.history.Plans())]})
	}
}

func (m *master) act(action engine.Action) {
	rm, id := m.w.rm, m.job.appID
	switch action := action.(type) {
	case engine.Record:
		m.record(action.Record)
	case engine.Demand:
		m.w.log("%s demands %v", id, action.Demand)
		if m.demand = action.Demand; len(m.demand.AvoidNodes) > 0 {
			m.w.seen["blacklist"] = true
		}
		m.w.require(2*len(m.demand.AvoidNodes) <= len(m.w.nodes), "%s avoids %v", id, m.demand.AvoidNodes)
		m.stream.toRM(func() { rm.scheduler.SetDemand(id, action.Demand) })
	case engine.Launch:
		m.launch(action)
	case engine.Release:
		delete(m.workers, action.Worker)
		m.stream.toRM(func() { rm.scheduler.Release(id, action.Worker) })
	case engine.Announce:
		for _, worker := range inOrder(m.workers) {
			if a := worker.attempt; a != nil && a.waiting {
				a.waiting = false
				a.after(m.w.latency(), a.copy)
			}
		}
	}
}

func (m *master) record(record *mrpb.Record) {
	m.w.log("%s records %v", m.job.appID, record)
	m.history.Apply(record)
	m.writer.Append(record)
	switch body := record.Body.(type) {
	case *mrpb.Record_AttemptStarted:
		if body.AttemptStarted.Speculative {
			m.w.seen["speculation"] = true
		}
	case *mrpb.Record_AttemptRevoked:
		m.w.seen[body.AttemptRevoked.Type.String()+" revoked"] = true
		delete(m.won, taskKey{body.AttemptRevoked.Type, body.AttemptRevoked.Task})
	case *mrpb.Record_AttemptEnded:
		a := m.history.Attempt(body.AttemptEnded.Id)
		m.w.seen[a.State.String()] = true
		for what, words := range map[string]string{"yield": "gave way", "timeout": "no progress"} {
			if strings.Contains(a.Failure.GetMessage(), words) {
				m.w.seen[what] = true
			}
		}
		if key := (taskKey{a.Type, a.Task}); a.State == mrpb.AttemptReport_SUCCEEDED {
			m.w.require(!m.won[key], "%s is its task's second winner", a.Id)
			m.won[key] = true
		}
	}
}

func (m *master) launch(launch engine.Launch) {
	w, spec := m.w, launch.Attempt
	w.require(!m.job.launched[spec.Id], "the ID %s was used twice", spec.Id)
	w.require(!m.won[taskKey{spec.Type, spec.Task}], "%s repeats a finished task", spec.Id)
	m.job.launched[spec.Id] = true
	worker := m.workers[launch.Worker]
	if worker == nil {
		return // its exit is on its way to the engine
	}
	w.require(worker.attempt == nil, "%s was given to a busy worker", spec.Id)
	w.require(spec.MemoryMb <= worker.grant.Resources.MemoryMb, "%s does not fit its worker", spec.Id)
	worker.attempt = &attempt{Attempt: spec, w: w, master: m, worker: worker}
	if worker.host != nil {
		worker.attempt.start()
	} else if !worker.launched {
		worker.launched = true
		m.stream.toRM(func() { w.rm.scheduler.Launch(m.job.appID, launch.Worker, new(platformpb.LaunchSpec)) })
	}
}

func (m *master) hostConnected(c *container) {
	if worker := m.workers[c.Id]; worker != nil {
		worker.host = c
		worker.attempt.start()
	}
}
