package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
	"github.com/weftmr/weft/rm/scheduler"
)

// tickInterval is a ResourceManager's.
const tickInterval = 500 * time.Millisecond

// simulation drives the scheduler alone, with no sockets.
type simulation struct {
	*scheduler.Scheduler
	// running lists the tasks, oldest first.
	running []*platformpb.Container
	granted int64
	clock   time.Duration
}

func runScheduler(nodes int, period time.Duration) (measurement, error) {
	defined, defineErr := queues.Define(queueDefinitions()...)
	tree, err := queues.Tree(nil).Change(defined, nil)
	if err := errors.Join(defineErr, err); err != nil {
		return measurement{}, err
	}
	s := &simulation{Scheduler: scheduler.New(1)}
	s.SetQueues(tree)
	for i := range nodes {
		s.NodeReported(nodeReport(i))
	}
	for i := range applications {
		id := api.AppID{Cluster: time.Now().UnixMilli(), Sequence: i + 1}
		s.AddApplication(id, &platformpb.ApplicationSpec{Queue: leafName(i), MasterResources: containerSize, LargestContainer: containerSize}, false)
		s.RequestMaster(id.String(), 1)
	}
	s.schedule() // the AppMasters
	s.schedule() // their tasks
	s.churn(period)
	m := s.churn(period)
	if want := taskSlots(nodes); len(s.running) != want {
		return m, fmt.Errorf("%d tasks are running, and there is room for %d", len(s.running), want)
	}
	return m, nil
}

// churn ends a node's worth of tasks for each round of scheduling.
func (s *simulation) churn(period time.Duration) measurement {
	granted, clock, start := s.granted, s.clock, time.Now()
	cpu := ownCPUTime()
	for elapsed := time.Duration(0); elapsed < period; elapsed = time.Since(start) {
		if clock+elapsed >= s.clock+tickInterval {
			s.clock += tickInterval
			s.Tick(s.clock)
		}
		for _, c := range s.running[:slots] {
			s.ContainerExited(c.NodeId, &platformpb.ContainerExit{ContainerId: c.Id})
			s.AcknowledgeExit(c.ApplicationId, c.Id)
		}
		s.running = s.running[slots:]
		s.schedule()
	}
	return measurement{allocations: s.granted - granted, wall: time.Since(start), cpu: ownCPUTime() - cpu}
}

func (s *simulation) schedule() {
	for _, action := range s.Schedule() {
		switch action := action.(type) {
		case scheduler.MasterGranted:
			app := action.Container.ApplicationId
			s.Launch(app, action.Container.Id, taskSpec)
			s.MasterConnected(app, new(platformpb.MasterHello))
			s.SetDemand(app, endlessDemand)
		case scheduler.ToMaster:
			if c := action.Event.GetGranted(); c != nil {
				s.Launch(c.ApplicationId, c.Id, taskSpec)
				s.running = append(s.running, c)
				s.granted++
			}
		}
	}
}
