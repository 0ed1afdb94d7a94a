package simulation

import (
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/mrruntime/program"
)

// attempt acts out a task in a container.
type attempt struct {
	*mrpb.Attempt
	w      *world
	master *master
	worker *worker

	// Of a reducer: the digest fetched from each map, and whether it waits for more.
	fetched map[int32]uint64
	waiting bool
}

// after goes on with the attempt, unless its container dies first.
func (a *attempt) after(delay time.Duration, do func()) {
	a.w.after(delay, func() {
		if !a.worker.host.dead {
			do()
		}
	})
}

func (a *attempt) start() {
	a.report("", 0)
	if a.Type == mrpb.TaskType_MAP {
		a.work("map")
		return
	}
	a.fetched = map[int32]uint64{}
	a.after(a.w.latency(), a.copy)
}

// copy keeps the first output that it can fetch of each map.
func (a *attempt) copy() {
	failure := &mrpb.FetchFailure{Cause: "it is not there"}
	for _, output := range a.master.engine.MapOutputs(a.Id) {
		if _, held := a.fetched[output.Map]; held {
			continue
		}
		n := a.w.node(output.NodeId)
		if digest, there := n.outputs[output.AttemptId]; there && n.up {
			a.fetched[output.Map] = digest
		} else {
			failure.MapAttemptIds = append(failure.MapAttemptIds, output.AttemptId)
		}
	}
	if len(failure.MapAttemptIds) > 0 {
		a.after(a.w.upTo(2*time.Second), func() { a.master.deliver(engine.FetchFailed{Attempt: a.Id, Failure: failure}) })
	}
	a.report("copy", float64(len(a.fetched))/float64(3*a.Maps+1))
	if a.waiting = len(a.fetched) < int(a.Maps); !a.waiting {
		a.work("reduce")
	}
}

func (a *attempt) work(phase string) {
	w, j := a.w, a.master.job
	beats, end := 1+w.rand.IntN(3), a.succeed
	isMap := a.Type == mrpb.TaskType_MAP
	switch {
	case j.hungry && isMap && a.Task == 0 && a.MemoryMb < 2*taskMB:
		end = func() { a.worker.host.end(platformpb.ContainerExit_OUT_OF_MEMORY) }
	case j.doomed && isMap && a.Task == a.Maps-1:
		end = func() { a.finish(&mrpb.Result{Failure: &mrpb.Failure{Message: doomedCause}}) }
	case j.mishaps > 0 && w.oneIn(5):
		j.mishaps--
		switch w.rand.IntN(3) {
		case 0:
			end = func() { a.finish(&mrpb.Result{Failure: &mrpb.Failure{Message: "bad luck"}}) }
		case 1:
			end = func() { w.log("%s freezes, or its result is lost", a.Id) }
		case 2:
			beats *= 20
		}
	}
	var beat func(done int)
	beat = func(done int) {
		if done == beats {
			end()
			return
		}
		a.report(phase, float64(done)/float64(beats))
		a.after(w.upTo(800*time.Millisecond), func() { beat(done + 1) })
	}
	beat(0)
}

func (a *attempt) report(phase string, fraction float64) {
	if !a.w.oneIn(20) {
		a.master.deliver(engine.Progressed{Attempt: a.Id, Progress: &mrpb.Progress{Phase: phase, Fraction: fraction}})
	}
}

func (a *attempt) succeed() {
	j := a.master.job
	result := &mrpb.Result{Counters: []*mrpb.Counter{{Group: tasksDone.Group, Name: tasksDone.Name, Value: 1}}}
	if a.Type == mrpb.TaskType_MAP {
		if result.Digest = uint64(a.Task); j.fickle {
			result.Digest += 100 * a.w.rand.Uint64N(3)
		}
		a.worker.host.node.outputs[a.Id] = result.Digest
	} else {
		for index := range a.Maps {
			j.read[a.Id] = append(j.read[a.Id], a.fetched[index])
		}
		result.Digest = program.InputDigest(j.read[a.Id])
	}
	a.finish(result)
}

func (a *attempt) finish(result *mrpb.Result) {
	a.worker.attempt = nil
	a.master.deliver(engine.Finished{Attempt: a.Id, Result: result})
}
