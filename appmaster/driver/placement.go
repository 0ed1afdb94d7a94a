package driver

import (
	"context"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/mrruntime/program"
)

// Placement is where a job's code runs. Every method but Plan is called from
// the driver's loop and must return without waiting for anything.
type Placement interface {
	// Start is called first. From then on the placement posts what happens:
	// engine.ClusterChanged, Granted, Exited, Unreachable, NodeLost, GiveBack and
	// Finished. Any goroutine may call post, which never blocks. Resident
	// workers are posted before Start returns.
	Start(post func(engine.Event))
	// Plan fills in the request's Slots and Site and calls Program.Plan. An error
	// fails the job.
	Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error)
	// Demand replaces the request for containers.
	Demand(demand *platformpb.Demand)
	// Launch fills in the attempt's Site and runs it, starting the worker's
	// container if this is its first attempt. Finished or Exited follows.
	Launch(worker string, attempt *mrpb.Attempt, umbilical program.Umbilical)
	// Kill stops an attempt on a resident worker. Finished follows.
	Kill(worker, attempt string)
	// Release gives up a worker that is not resident, stopping whatever runs
	// in it. It may never have been launched, or be gone already.
	Release(worker string)
}
