package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
)

// world plays the nodes, AppMasters and operator of a random cluster.
type world struct {
	*testing.T
	*rand.Rand
	s *Scheduler
	// plain worlds have flat queues without limits, and tasks of one size that run anywhere.
	plain  bool
	nodes  int
	leaves []string
	jobs   map[string]*job
	// running holds the containers that do work, and stopping those told to stop.
	running, stopping []*platformpb.Container
	log               []string
}

// job must run some tasks. One without an ask does its work in its AppMaster.
type job struct {
	left int32
	ask  *platformpb.Ask
}

func newWorld(t *testing.T, seed uint64, plain bool) *world {
	w := &world{T: t, Rand: rand.New(rand.NewPCG(seed, 0)), s: New(1), plain: plain, jobs: map[string]*job{}}
	w.nodes = 1 + w.IntN(5)
	for id := range w.nodes {
		w.join(id)
	}
	w.defineQueues()
	return w
}

func (w *world) sometimes() bool { return !w.plain && w.IntN(4) == 0 }

// join gives the first node all that any job may need.
func (w *world) join(id int) {
	report := &platformpb.NodeReport{NodeId: fmt.Sprint("n", id), Rack: fmt.Sprint("r", id/2), Capacity: size(fmt.Sprintf("%d/2000", 2048+1024*(id%3)))}
	if id%2 == 0 {
		report.Labels = []string{"ssd"}
	}
	if id%3 == 0 {
		report.Capacity.Named = map[string]int64{"gpu": 2}
	}
	w.s.NodeReported(report)
}

func (w *world) defineQueues() {
	names := []string{"a", "a.x", "a.y", "b", "b.x", "c"}
	if w.leaves = []string{"a.x", "a.y", "b.x", "c"}; w.plain {
		names = []string{"a", "b", "c"}
		w.leaves = names
	}
	spare := map[string]int{"": 100}
	var put []*platformpb.Queue
	for _, name := range names {
		guarantee := []int{0, 2, w.IntN(100), 100}[w.IntN(4)] * spare[queues.Parent(name)] / 100
		spare[queues.Parent(name)] -= guarantee
		spare[name] = guarantee
		q := &platformpb.Queue{Name: name, GuaranteePercent: float64(guarantee), GraceMs: 1000, Policy: platformpb.Queue_Policy(w.IntN(2))}
		if w.sometimes() {
			q.MaximumPercent = float64(guarantee + w.IntN(101-guarantee))
		}
		if w.sometimes() {
			q.UserLimitPercent = float64(w.IntN(60))
		}
		put = append(put, q)
	}
	tree, err := queues.Tree(nil).Change(put, nil)
	if err != nil {
		w.Fatal(err)
	}
	w.s.SetQueues(tree)
}

func (w *world) someLeaf() string { return w.leaves[w.IntN(len(w.leaves))] }

func (w *world) submit(sequence int) {
	j := &job{left: 1 + w.Int32N(8), ask: &platformpb.Ask{Id: 1, Resources: size("512/900")}}
	if !w.plain {
		j.ask.Resources.MemoryMb = 256 * (1 + w.Int64N(6))
	}
	spec := &platformpb.ApplicationSpec{
		MasterResources: size("512/100"), LargestContainer: j.ask.Resources,
		Queue: w.someLeaf(), User: fmt.Sprint("u", w.IntN(2)), Priority: w.Int32N(2),
	}
	if w.sometimes() {
		spec.Labels = "ssd"
	}
	if w.sometimes() {
		j.ask.Preferences = []*platformpb.Preference{{Host: fmt.Sprint("n", w.IntN(5)), Containers: j.left}}
	}
	switch kind := w.IntN(6); {
	case w.plain:
	case kind == 0:
		spec.MasterResources, spec.LargestContainer, j.ask, j.left = j.ask.Resources, nil, nil, 1
	case kind == 1:
		spec.LargestContainer = nil // it will ask for more than it declared
	case kind == 2:
		j.ask.Resources.Named = map[string]int64{"gpu": 1 + w.Int64N(2)}
	}
	id := api.AppID{Cluster: 1, Sequence: sequence}
	w.jobs[id.String()] = j
	w.s.AddApplication(id, spec, false)
	w.s.RequestMaster(id.String(), 1)
}

func (w *world) demand(app string) {
	switch j := w.jobs[app]; {
	case j.left == 0:
		w.s.StopApplication(app, false)
	case j.ask != nil:
		j.ask.Total = j.left
		w.s.SetDemand(app, &platformpb.Demand{Asks: []*platformpb.Ask{j.ask}})
	}
}

// settle reacts to the scheduler until it has no more to say.
func (w *world) settle() {
	for {
		actions := w.s.Schedule()
		checkInvariants(w.T, w.s)
		if len(actions) == 0 {
			return
		}
		for _, action := range actions {
			w.react(action)
		}
	}
}

func (w *world) react(action Action) {
	switch a := action.(type) {
	case MasterGranted:
		app := a.Container.ApplicationId
		w.launch(a.Container, w.jobs[app].ask == nil)
		w.s.MasterConnected(app, new(platformpb.MasterHello))
		w.demand(app)
	case MasterExited:
		w.s.RequestMaster(a.Container.ApplicationId, a.Container.ApplicationAttempt+1)
	case Stopped:
		delete(w.jobs, a.ApplicationID)
	case ToMaster:
		if c := a.Event.GetGranted(); c != nil {
			w.launch(c, true)
		}
	case ToNode:
		if c := w.s.containers[a.Command.GetStop().GetContainerId()]; c != nil {
			w.log = append(w.log, fmt.Sprint("stop ", c.Id, " in ", c.app.queueName, ": ", c.stopReason))
			w.stopping = append(w.stopping, c.Container)
		}
	}
}

func (w *world) launch(c *platformpb.Container, works bool) {
	w.log = append(w.log, fmt.Sprint(c.Id, " of ", spell(c.Resources), " on ", c.NodeId))
	w.s.Launch(c.ApplicationId, c.Id, nil)
	if works {
		w.running = append(w.running, c)
	}
}

// endOne ends a random container of a list. It has done its task unless it was stopped.
func (w *world) endOne(list *[]*platformpb.Container) {
	i := w.IntN(len(*list))
	c := (*list)[i]
	*list = slices.Delete(*list, i, i+1)
	if known := w.s.containers[c.Id]; known != nil && known.state == running {
		w.jobs[c.ApplicationId].left--
		w.demand(c.ApplicationId)
	}
	w.s.ContainerExited(c.NodeId, &platformpb.ContainerExit{ContainerId: c.Id})
}

func (w *world) tick() { w.s.Tick(w.s.now + 500*time.Millisecond) }

// fail shows the latest history, the queues and what each application waits for.
func (w *world) fail(format string, args ...any) {
	w.Helper()
	for _, line := range w.log[max(len(w.log)-20, 0):] {
		w.Log(line)
	}
	for _, q := range w.s.Queues() {
		w.Log(q.Queue, "holds", spell(q.Used), "of", spell(q.Guarantee))
	}
	for _, a := range inOrder(w.s.apps) {
		w.Log(a.id, a.queueName, a.user, w.s.Explain(a.id))
	}
	w.Fatalf(format, args...)
}
