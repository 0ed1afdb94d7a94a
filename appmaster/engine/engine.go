// Package engine decides what a MapReduce job does next. An event goes in with
// its time and actions come out; clocks, sockets and files are the caller's.
//
// An attempt ends in one of these ways:
//
//	SUCCEEDED      it is its task's winner, until REVOKED
//	FAILED         the task's fault: it spends one of the task's attempts
//	LOST           the cluster's fault: it spends a separate allowance
//	OUT_OF_MEMORY  it spends nothing while the task can still grow
//	KILLED         the engine's choice: it spends nothing
//
// State is linear in the number of tasks. Apart from Tick, which visits the
// running attempts, an event costs time in proportion to what it changes.
package engine

import (
	"fmt"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
)

// Config is what the engine knows of a job before it is planned.
type Config struct {
	Job api.AppID
	// Master is the AppMaster's attempt, from 1.
	Master int32
	Spec   *mrpb.JobSpec
	// Local says that attempts share one process, so a second try at a slow
	// task would be no faster.
	Local bool
}

// Engine is the state of one job. It is not safe for concurrent use.
type Engine struct {
	Config
	pool  pool
	nodes blacklist
	// step is nil between steps and after the job has failed.
	step     *step
	lastTick time.Time

	// The time of the event in hand, and the answer to it so far.
	now     time.Time
	actions []Action
}

// New returns an engine that waits for StartStep.
func New(config Config) *Engine {
	return &Engine{Config: config, pool: newPool(), nodes: blacklist{strikes: map[string]int{}}}
}

// Handle applies one event. A step is over when the actions record that it has
// finished or that the job has failed.
func (e *Engine) Handle(now time.Time, event Event) []Action {
	e.now, e.actions = now, nil
	switch event := event.(type) {
	case StartStep:
		e.startStep(event)
	case Tick:
		e.tick()
	case ClusterChanged:
		e.clusterChanged(event.View)
	case Granted:
		e.pool.add(event)
	case Exited:
		e.workerExited(event.Exit)
	case Unreachable:
		e.workerUnreachable(event.Exit)
	case NodeLost:
		e.nodeLost(event.Node)
	case GiveBack:
		e.pool.giveBack(event.Workers)
	case Progressed:
		if a := e.attempt(event.Attempt); a != nil {
			e.progressed(a, event.Progress)
		}
	case FetchFailed:
		if a := e.attempt(event.Attempt); a != nil {
			e.fetchFailed(a, event.Failure)
		}
	case Finished:
		e.finished(event)
	}
	e.settle()
	return e.actions
}

// settle draws the consequences of an event that are the same for all events.
func (e *Engine) settle() {
	if s := e.step; s != nil {
		e.rerunStrandedMaps()
		if s.failure != "" || s.done() {
			e.endStep()
		}
	}
	e.employWorkers()
	// The lower demand goes first, or a released container would be granted again.
	e.updateDemand()
	for _, w := range e.pool.leaving {
		e.emit(Release{w.id})
	}
	e.pool.leaving = nil
}

// attempt returns a running attempt, or nil.
func (e *Engine) attempt(id string) *attempt {
	if w := e.pool.busy[id]; w != nil {
		return w.attempt
	}
	return nil
}

func (e *Engine) emit(action Action) { e.actions = append(e.actions, action) }

func (e *Engine) record(record *mrpb.Record) {
	record.UnixMs = e.now.UnixMilli()
	e.emit(Record{record})
}

func (e *Engine) note(format string, args ...any) {
	e.record(&mrpb.Record{Body: &mrpb.Record_Note{Note: fmt.Sprintf(format, args...)}})
}
