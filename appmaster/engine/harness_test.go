package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
)

var testJob = api.AppID{Cluster: 1, Sequence: 1}

// harness names attempts briefly: "m0_1" is the second attempt of map 0.
type harness struct {
	*testing.T
	engine  *Engine
	history *journal.History
	now     time.Time
	demand  *platformpb.Demand
	// running holds the launches that have not ended, by brief name.
	running  map[string]Launch
	released []string
	granted  int
}

// newHarness has a cluster of four nodes and no step.
func newHarness(t *testing.T, spec *mrpb.JobSpec) *harness {
	h := &harness{
		T: t, engine: New(Config{Job: testJob, Master: 1, Spec: spec}), history: journal.NewHistory(testJob),
		now: time.Unix(1000, 0), running: map[string]Launch{},
	}
	h.cluster(4, 8192)
	return h
}

func newPlan(maps, reducers int, conf settings.Conf) *mrpb.Plan {
	plan := &mrpb.Plan{StepNames: []string{"only"}, Reducers: int32(reducers), Conf: conf}
	for range maps {
		plan.Splits = append(plan.Splits, &mrpb.Split{Ranges: []*mrpb.Range{{Path: "/in", Length: 100}}})
	}
	return plan
}

func start(t *testing.T, maps, reducers int, conf settings.Conf) *harness {
	h := newHarness(t, new(mrpb.JobSpec))
	h.send(StartStep{Plan: newPlan(maps, reducers, conf)})
	return h
}

// restart replaces the engine with that of the next AppMaster.
func (h *harness) restart() {
	config := h.engine.Config
	config.Master++
	h.engine, h.demand = New(config), nil
	clear(h.running)
	h.history.Apply(&mrpb.Record{Body: &mrpb.Record_MasterStarted{MasterStarted: config.Master}})
	h.cluster(4, 8192)
	plan, _ := h.history.Step()
	h.send(StartStep{Plan: plan, Past: h.history.Past()})
}

func brief(kind mrpb.TaskType, task, number int32) string {
	return fmt.Sprintf("%c%d_%d", "mr"[kind], task, number)
}

func (h *harness) send(event Event) {
	for _, action := range h.engine.Handle(h.now, event) {
		switch action := action.(type) {
		case Demand:
			h.demand = action.Demand
		case Launch:
			h.running[brief(action.Attempt.Type, action.Attempt.Task, action.Attempt.Number)] = action
		case Release:
			h.released = append(h.released, action.Worker)
		case Record:
			h.history.Apply(action.Record)
			if ended := action.Record.GetAttemptEnded(); ended != nil {
				a := h.history.Attempt(ended.Id)
				delete(h.running, brief(a.Type, a.Task, a.Number))
			}
		}
	}
}

func (h *harness) cluster(nodes int32, largestMB int64) {
	largest := &platformpb.Resources{MemoryMb: largestMB, Millicores: 4000}
	h.send(ClusterChanged{&platformpb.ClusterView{Nodes: nodes, LargestNode: largest}})
}

// grant answers the last ask with a container on each node.
func (h *harness) grant(nodes ...string) {
	h.Helper()
	for _, node := range nodes {
		asks := h.demand.GetAsks()
		if len(asks) == 0 {
			h.Fatal("nothing is asked for")
		}
		ask := asks[len(asks)-1]
		h.granted++
		h.send(Granted{Container: &platformpb.Container{Id: fmt.Sprint("c", h.granted), NodeId: node, Resources: ask.Resources, AskId: ask.Id}})
	}
}

func (h *harness) launch(name string) Launch {
	h.Helper()
	launch, running := h.running[name]
	if !running {
		h.Fatalf("%s is not running, but %v", name, h.runningNames())
	}
	return launch
}

func (h *harness) id(name string) string { h.Helper(); return h.launch(name).Attempt.Id }

func (h *harness) finish(name string, result *mrpb.Result) {
	h.Helper()
	h.send(Finished{Attempt: h.id(name), Result: result})
}

// succeed gives every map the digest 0.
func (h *harness) succeed(names ...string) {
	h.Helper()
	for _, name := range names {
		result := new(mrpb.Result)
		if attempt := h.launch(name).Attempt; attempt.Type == mrpb.TaskType_REDUCE {
			result.Digest = program.InputDigest(make([]uint64, attempt.Maps))
		}
		h.finish(name, result)
	}
}

func (h *harness) fail(name, message string) {
	h.Helper()
	h.finish(name, &mrpb.Result{Failure: &mrpb.Failure{Message: message}})
}

func (h *harness) exit(name string, reason platformpb.ContainerExit_Reason) {
	h.Helper()
	h.send(Exited{&platformpb.ContainerExit{ContainerId: h.launch(name).Worker, Reason: reason}})
}

func (h *harness) report(name, phase string, fraction float64) {
	h.Helper()
	h.send(Progressed{h.id(name), &mrpb.Progress{Phase: phase, Fraction: fraction}})
}

// wait lets time pass, calling each before every tick.
func (h *harness) wait(duration time.Duration, each ...func()) {
	for range duration / TickInterval {
		h.now = h.now.Add(TickInterval)
		for _, do := range each {
			do()
		}
		h.send(Tick{})
	}
}

func (h *harness) runningNames() (names []string) {
	for name := range h.running {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (h *harness) wantRunning(names ...string) {
	h.Helper()
	if got := h.runningNames(); !slices.Equal(got, names) {
		h.Fatalf("running %v, want %v", got, names)
	}
}

// wantAsks takes each ask as "TOTALxMB".
func (h *harness) wantAsks(want ...string) {
	h.Helper()
	var got []string
	for _, ask := range h.demand.GetAsks() {
		got = append(got, fmt.Sprintf("%dx%d", ask.Total, ask.Resources.MemoryMb))
	}
	if !slices.Equal(got, want) {
		h.Fatalf("asking for %v, want %v", got, want)
	}
}

func (h *harness) wantFinished() {
	h.Helper()
	if _, finished := h.history.Step(); !finished {
		h.Fatalf("the step has not finished: %v", h.history.Status())
	}
	h.wantRunning()
	h.wantAsks()
}

func (h *harness) wantFailure(parts ...string) {
	h.Helper()
	for _, part := range parts {
		if !strings.Contains(h.history.Failure(), part) {
			h.Fatalf("the job's failure is %q, want %q in it", h.history.Failure(), part)
		}
	}
	h.wantRunning()
	h.wantAsks()
}
