package local

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/mrruntime/program"
)

const (
	node = "local"
	// abandonAfter is how long a job's code gets to notice that it was stopped.
	// A goroutine cannot be killed, so after that it is left to itself.
	abandonAfter = 2 * time.Second
)

// placement offers a fixed number of resident workers.
type placement struct {
	// ctx gives attempts the caller's access to storage. Only the driver stops them.
	ctx     context.Context
	code    program.Program
	workers int
	site    *mrpb.Site
	post    func(engine.Event)

	// cancels stops each worker's latest attempt.
	cancels map[string]context.CancelFunc
	running sync.WaitGroup
}

func newPlacement(ctx context.Context, code program.Program, dir string, workers int) *placement {
	return &placement{
		ctx:     context.WithoutCancel(ctx),
		code:    code,
		workers: max(workers, 1),
		site:    &mrpb.Site{NodeId: node, JobDir: dir, WorkDir: filepath.Join(dir, "work")},
		cancels: map[string]context.CancelFunc{},
	}
}

func (p *placement) Start(post func(engine.Event)) {
	p.post = post
	unlimited := &platformpb.Resources{MemoryMb: math.MaxInt64, Millicores: math.MaxInt64}
	for i := range p.workers {
		worker := &platformpb.Container{Id: fmt.Sprint("worker_", i), NodeId: node, Resources: unlimited}
		post(engine.Granted{Container: worker, Resident: true})
	}
}

func (p *placement) Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	request.Slots = int32(p.workers)
	return atSite(ctx, p.site, func(site *mrpb.Site) (*mrpb.Plan, error) {
		request.Site = site
		return p.code.Plan(ctx, request)
	})
}

func (p *placement) Launch(worker string, attempt *mrpb.Attempt, umbilical program.Umbilical) {
	ctx, cancel := context.WithCancel(p.ctx)
	p.cancels[worker] = cancel
	p.running.Go(func() {
		defer cancel()
		result, err := atSite(ctx, p.site, func(site *mrpb.Site) (*mrpb.Result, error) {
			attempt.Site = site
			return p.code.Run(ctx, attempt, umbilical), nil
		})
		if err != nil {
			result = &mrpb.Result{Failure: &mrpb.Failure{Message: err.Error()}}
		}
		p.post(engine.Finished{Attempt: attempt.Id, Result: result})
	})
}

func (p *placement) Kill(worker, _ string) { p.cancels[worker]() }

// There are no containers to be had or to give up.
func (*placement) Demand(*platformpb.Demand) {}
func (*placement) Release(string)            {}

// stop ends the attempts that are left, once the driver has returned.
func (p *placement) stop() {
	for _, cancel := range p.cancels {
		cancel()
	}
	p.running.Wait()
}

// atSite calls the job's code with a temporary directory of its own.
func atSite[T any](ctx context.Context, shared *mrpb.Site, call func(*mrpb.Site) (*T, error)) (*T, error) {
	temp, err := os.MkdirTemp(shared.JobDir, "temp-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	site := proto.CloneOf(shared)
	site.TempDir = temp

	var value *T
	outcome := errors.New("the job's code called runtime.Goexit")
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, outcome = call(site)
	}()
	select {
	case <-done:
		return value, outcome
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(abandonAfter):
	}
	return nil, context.Cause(ctx)
}
