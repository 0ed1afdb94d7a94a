package appmaster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"sync"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/appclient"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/appmaster/taskhost"
	"github.com/weftmr/weft/mrruntime/plugin"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
)

// placement is the driver.Placement of a job on a cluster. Its workers are the
// containers that it is granted and, for an uber job, the AppMaster's own.
type placement struct {
	// ctx ends when this AppMaster cannot or must not go on.
	ctx    context.Context
	giveUp context.CancelCauseFunc

	env          *api.ContainerEnv
	job          *taskhost.Job
	firstAttempt bool
	named        map[string]int64
	client       *appclient.Client
	hosts        *umbilicalServer
	runner       *taskhost.Runner
	view         atomic.Pointer[platformpb.ClusterView]
	post         func(engine.Event)

	// killResident stops the latest attempt in the AppMaster's own container.
	// Only the driver's loop uses it.
	killResident context.CancelFunc
	residentBusy sync.WaitGroup
}

// newPlacement waits until a ResourceManager has accepted this AppMaster.
func newPlacement(ctx context.Context, env *api.ContainerEnv, job *taskhost.Job, runner *taskhost.Runner, client *appclient.Client, firstAttempt bool) (*placement, error) {
	p := &placement{env: env, job: job, runner: runner, client: client, firstAttempt: firstAttempt}
	p.named = settings.Merge(job.Spec.SiteConf, job.Spec.Conf).TaskResources()
	greeting, err := client.Next(ctx)
	if err != nil {
		return nil, err
	}
	p.view.Store(greeting.GetCluster())
	if p.hosts, err = listenForHosts(env, p, defaultPatience); err != nil {
		return nil, err
	}
	p.ctx, p.giveUp = context.WithCancelCause(ctx)
	return p, nil
}

// close stops every attempt, without touching anything that they wrote.
func (p *placement) close() {
	p.giveUp(nil)
	p.hosts.close()
	p.residentBusy.Wait()
}

func (p *placement) Start(post func(engine.Event)) {
	p.post = post
	post(engine.ClusterChanged{View: p.view.Load()})
	if own := p.ownContainer(); p.job.Spec.Uber && p.worksHere(own.Resources) {
		post(engine.Granted{Container: own, Resident: true})
	}
	go func() { p.giveUp(p.followCluster()) }()
}

// ownContainer describes the container of an uber job's AppMaster, which is
// sized as a task's.
func (p *placement) ownContainer() *platformpb.Container {
	conf := settings.Merge(p.job.Spec.SiteConf, p.job.Spec.Conf)
	memoryMB, _ := strconv.ParseInt(p.env.MemoryMB, 10, 64) // Nothing fits in a size of zero.
	vcores := max(settings.MapVCores.Get(conf), settings.ReduceVCores.Get(conf))
	return &platformpb.Container{
		Id:        p.env.ContainerID,
		NodeId:    p.env.NodeID,
		Resources: &platformpb.Resources{MemoryMb: memoryMB, Millicores: millicores(vcores)},
	}
}

// worksHere decides whether an uber job's attempts run beside the AppMaster. A
// task may have killed the last AppMaster by running out of memory, and only in
// a container of its own can it be caught doing so. So later AppMasters keep
// their distance, if the cluster has room for that.
func (p *placement) worksHere(own *platformpb.Resources) bool {
	return p.firstAttempt || slots(p.view.Load().GetLargestNode(), own) == 0
}

func (p *placement) followCluster() error {
	for {
		event, err := p.client.Next(p.ctx)
		if err != nil {
			return err
		}
		switch body := event.Body.(type) {
		case *platformpb.MasterEvent_Cluster:
			p.view.Store(body.Cluster)
			p.post(engine.ClusterChanged{View: body.Cluster})
		case *platformpb.MasterEvent_Granted:
			p.post(engine.Granted{Container: body.Granted})
		case *platformpb.MasterEvent_Exit:
			p.exited(body.Exit)
		case *platformpb.MasterEvent_NodeLost:
			p.post(engine.NodeLost{Node: body.NodeLost})
		case *platformpb.MasterEvent_GiveBack:
			p.post(engine.GiveBack{Workers: body.GiveBack.ContainerIds})
		}
	}
}

func (p *placement) Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	request.SiteConf = settings.Merge(p.defaultMemory(), request.SiteConf)
	conf := settings.Merge(request.SiteConf, request.Conf)
	mapSize := &platformpb.Resources{
		MemoryMb:   int64(settings.MapMemoryMB.Get(conf)),
		Millicores: millicores(settings.MapVCores.Get(conf)),
	}
	request.Slots = int32(max(1, slots(p.view.Load().GetCapacity(), mapSize)))
	plan, err := p.runner.Plan(ctx, request)
	if errors.Is(err, plugin.ErrKilled) {
		p.giveUp(fmt.Errorf("while planning, %w", err))
	}
	return plan, err
}

// defaultMemory sizes the tasks of a job that was submitted before any node had joined.
func (p *placement) defaultMemory() settings.Conf {
	room := p.view.Load().GetLargestNode()
	// The AppMaster's share of a core counts as free.
	memoryMB := min(jobspec.TaskMemoryMB(room.GetMemoryMb(), room.GetMillicores()+999), room.GetMemoryMb())
	defaults := settings.Conf{}
	for _, memory := range jobspec.TaskMemory {
		defaults[memory.Key] = strconv.FormatInt(max(memoryMB, jobspec.SmallestContainerMB), 10)
	}
	return defaults
}

// Demand adds the countable resources, which are the same for every container.
func (p *placement) Demand(demand *platformpb.Demand) {
	if len(p.named) > 0 {
		demand = proto.CloneOf(demand)
		for _, ask := range demand.Asks {
			ask.Resources.Named = p.named
		}
	}
	p.client.SetDemand(demand)
}

func (p *placement) Launch(worker string, attempt *mrpb.Attempt, umbilical program.Umbilical) {
	if worker == p.env.ContainerID {
		p.launchResident(attempt, umbilical)
	} else if isNew := p.hosts.assign(worker, assignment{attempt, umbilical}); isNew {
		p.client.Launch(worker, p.job.LaunchSpec(p.hosts.address))
	}
}

func (p *placement) launchResident(attempt *mrpb.Attempt, umbilical program.Umbilical) {
	ctx, cancel := context.WithCancel(p.ctx)
	p.killResident = cancel
	// This container is larger than the task if an earlier one ran out of memory.
	if !p.firstAttempt {
		attempt.MemoryMb = max(attempt.MemoryMb, p.ownContainer().Resources.MemoryMb)
	}
	p.residentBusy.Go(func() {
		defer cancel()
		result, err := p.runner.Run(ctx, attempt, umbilical)
		if errors.Is(err, plugin.ErrKilled) {
			// As for a task host, only the container's exit can tell why.
			p.giveUp(fmt.Errorf("in %s, %w", attempt.Id, err))
			return
		}
		if err != nil {
			result = &mrpb.Result{Failure: &mrpb.Failure{Message: "the attempt was stopped"}}
		}
		p.post(engine.Finished{Attempt: attempt.Id, Result: result, NodeURL: p.env.NodeURL})
	})
}

func (p *placement) Kill(_, _ string) { p.killResident() }

func (p *placement) Release(worker string) {
	p.client.Release(worker)
	p.hosts.dismiss(worker)
}

func (p *placement) finished(event engine.Finished) { p.post(event) }

func (p *placement) exited(exit *platformpb.ContainerExit) {
	switch awaited := p.hosts.dismiss(exit.ContainerId); {
	case exit.Reason != platformpb.ContainerExit_EXITED:
		p.post(engine.Exited{Exit: exit})
	case exit.ExitCode == 0:
		p.post(engine.Exited{Exit: lostTouch(exit.ContainerId)})
	case awaited:
		p.post(engine.Unreachable{Exit: exit})
	default:
		p.post(engine.Exited{Exit: exit})
	}
}

func (p *placement) unresponsive(worker string) {
	slog.Warn("giving up on a container that does not answer", "container", worker)
	p.Release(worker)
	p.post(engine.Exited{Exit: lostTouch(worker)})
}

// lostTouch is an exit that costs the task no attempt.
func lostTouch(worker string) *platformpb.ContainerExit {
	return &platformpb.ContainerExit{
		ContainerId: worker,
		Reason:      platformpb.ContainerExit_LOST,
		Diagnostics: "the container and the AppMaster lost touch with each other",
	}
}

func millicores(vcores float64) int64 { return int64(math.Round(vcores * 1000)) }

// slots is how many containers of a size fit in a capacity.
func slots(capacity, size *platformpb.Resources) int64 {
	return min(capacity.GetMemoryMb()/max(1, size.MemoryMb), capacity.GetMillicores()/max(1, size.Millicores))
}
