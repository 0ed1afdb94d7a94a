package engine

import (
	"iter"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
)

// Event is something that happened to the job. Events may come late or more
// than once: one about an attempt or worker that is over is ignored.
type Event interface{ event() }

// StartStep begins a step, after the one before it has finished.
type StartStep struct {
	Plan *mrpb.Plan
	// Past is what earlier AppMasters did of the step, or nil if
	// the plan is new.
	Past iter.Seq[*mrpb.TaskReport]
}

// Tick lets time pass. One is due every TickInterval.
type Tick struct{}

// ClusterChanged gives the cluster's size.
type ClusterChanged struct{ View *platformpb.ClusterView }

// Granted offers a container as a worker, which runs one attempt at a time.
// Nothing need be running in it yet: it is answered by Launch or Release.
type Granted struct {
	Container *platformpb.Container
	// Resident marks a worker that the job has without asking, such as the
	// AppMaster's own container. It is never released.
	Resident bool
}

// Exited says that a worker is gone, with the attempt that it was running.
type Exited struct{ Exit *platformpb.ContainerExit }

// Unreachable says that a worker ended before it had reached the AppMaster, so
// that none of its task's code ran.
type Unreachable struct{ Exit *platformpb.ContainerExit }

// NodeLost says that a node is gone, with its workers and its map outputs.
type NodeLost struct{ Node string }

// GiveBack names the workers to release rather than reuse. It replaces the
// last GiveBack.
type GiveBack struct{ Workers []string }

// Progressed says that an attempt is getting on.
type Progressed struct {
	Attempt  string
	Progress *mrpb.Progress
}

// FetchFailed says that a reducer waits for replacements of map outputs.
type FetchFailed struct {
	Attempt string
	Failure *mrpb.FetchFailure
}

// Finished says that an attempt has returned and its worker is free.
type Finished struct {
	Attempt string
	Result  *mrpb.Result
	// NodeURL is where the worker's node serves map output.
	NodeURL string
}

func (StartStep) event()      {}
func (Tick) event()           {}
func (ClusterChanged) event() {}
func (Granted) event()        {}
func (Exited) event()         {}
func (Unreachable) event()    {}
func (NodeLost) event()       {}
func (GiveBack) event()       {}
func (Progressed) event()     {}
func (FetchFailed) event()    {}
func (Finished) event()       {}

// Action is something that the engine's caller must do. Actions are carried
// out in order.
type Action interface{ action() }

// Demand replaces the job's request for containers.
type Demand struct{ Demand *platformpb.Demand }

// Launch starts an attempt on an idle worker.
type Launch struct {
	Worker  string
	Attempt *mrpb.Attempt
}

// Kill stops an attempt on a resident worker, which is busy until Finished.
// Other attempts are stopped by Release, which needs no help from their worker.
type Kill struct{ Worker, Attempt string }

// Release stops a worker and whatever runs in it.
type Release struct{ Worker string }

// Announce wakes the reducers that wait: MapOutputs has more for them.
type Announce struct{}

// Record goes into the job's journal and history.
type Record struct{ Record *mrpb.Record }

func (Demand) action()   {}
func (Launch) action()   {}
func (Kill) action()     {}
func (Release) action()  {}
func (Announce) action() {}
func (Record) action()   {}
