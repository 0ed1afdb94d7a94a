package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

// checkInvariants recomputes everything that the scheduler keeps incrementally.
func checkInvariants(t *testing.T, s *Scheduler) {
	t.Helper()
	var total Resources
	var away, unheard, withdrawn int
	for _, n := range s.nodes {
		var used, masters Resources
		for _, c := range n.containers {
			if used = used.Plus(c.size); c.Master {
				masters = masters.Plus(c.size)
			}
		}
		if used != n.used || masters != n.masters || (n.reported && !used.Fits(n.capacity)) {
			t.Fatalf("node %s of %v holds %v and counts %v", n.id, n.capacity, used, n.used)
		}
		if n.usable() {
			total = total.Plus(n.capacity)
		}
		for counter, applies := range map[*int]bool{&away: !n.connected, &unheard: !n.reported, &withdrawn: n.withdrawn} {
			if applies {
				*counter++
			}
		}
	}
	if total != s.total || away != s.away || unheard != s.unheard || withdrawn != s.withdrawn {
		t.Fatalf("counted %v %d %d %d, and found %v %d %d %d", s.total, s.away, s.unheard, s.withdrawn, total, away, unheard, withdrawn)
	}
	for _, a := range s.apps {
		held := map[int32]int{}
		for _, c := range a.containers {
			if !c.Master && c.state != stopping {
				held[c.AskId]++
			}
		}
		for id, count := range a.held {
			if held[id] != count {
				t.Fatalf("%s holds %d of ask %d and counts %d", a.id, held[id], id, count)
			}
		}
		if a.wants() && a.claim.position == 0 && !a.parked {
			t.Fatalf("%s wants something and has been forgotten", a.id)
		}
	}
}

// world plays nodes and AppMasters. Each application must run some tasks, and
// some ask for more than they declared.
type world struct {
	s       *Scheduler
	random  *rand.Rand
	running []*platformpb.Container // tasks, and whatever has been told to stop
	left    map[string]int32
	sizes   map[string]*platformpb.Resources
	log     []string
}

func (w *world) join(id int) {
	w.s.NodeReported(&platformpb.NodeReport{NodeId: fmt.Sprint("n", id), Capacity: size(fmt.Sprintf("%d/2000", 2048+1024*(id%3)))})
}

func (w *world) demand(app string) {
	if w.left[app] == 0 {
		w.s.StopApplication(app, false)
		return
	}
	w.s.SetDemand(app, &platformpb.Demand{Asks: []*platformpb.Ask{{Id: 1, Resources: w.sizes[app], Total: w.left[app]}}})
}

func (w *world) react(action Action) {
	switch a := action.(type) {
	case MasterGranted:
		w.log = append(w.log, a.Container.Id+a.Container.NodeId)
		w.s.Launch(a.Container.ApplicationId, a.Container.Id, nil)
		w.s.MasterConnected(a.Container.ApplicationId, new(platformpb.MasterHello))
		w.demand(a.Container.ApplicationId)
	case MasterExited:
		w.s.RequestMaster(a.Container.ApplicationId, a.Container.ApplicationAttempt+1)
	case Stopped:
		delete(w.left, a.ApplicationID)
	case ToMaster:
		if c := a.Event.GetGranted(); c != nil {
			w.log = append(w.log, c.Id+c.NodeId)
			w.s.Launch(c.ApplicationId, c.Id, nil)
			w.running = append(w.running, c)
		}
	case ToNode:
		if c := w.s.containers[a.Command.GetStop().GetContainerId()]; c != nil {
			w.running = append(w.running, c.Container)
		}
	}
}

func (w *world) endSomeContainer() {
	i := w.random.IntN(len(w.running))
	c := w.running[i]
	w.running = slices.Delete(w.running, i, i+1)
	if known := w.s.containers[c.Id]; known != nil && known.state == running {
		w.left[c.ApplicationId]--
		w.demand(c.ApplicationId)
	}
	w.s.ContainerExited(c.NodeId, &platformpb.ContainerExit{ContainerId: c.Id})
}

func runWorld(t *testing.T, seed uint64) []string {
	w := &world{s: New(1), random: rand.New(rand.NewPCG(seed, 0)), left: map[string]int32{}, sizes: map[string]*platformpb.Resources{}}
	nodes := 1 + w.random.IntN(5)
	for id := range nodes {
		w.join(id)
	}
	for i := range 1 + w.random.IntN(20) {
		id := api.AppID{Cluster: 1, Sequence: i + 1}
		task := size(fmt.Sprintf("%d/900", 256*(1+w.random.IntN(6))))
		spec := &platformpb.ApplicationSpec{MasterResources: size("512/100"), LargestContainer: task}
		if w.random.IntN(3) == 0 {
			spec.LargestContainer = nil
		}
		w.left[id.String()], w.sizes[id.String()] = 1+w.random.Int32N(8), task
		w.s.AddApplication(id, spec, false)
		w.s.RequestMaster(id.String(), 1)
	}
	for step := 0; len(w.left) > 0; step++ {
		actions := w.s.Schedule()
		checkInvariants(t, w.s)
		for _, action := range actions {
			w.react(action)
		}
		switch {
		case step > 10_000 || len(actions)+len(w.running) == 0:
			t.Fatalf("stuck at step %d with %v left", step, w.left)
		case len(actions) > 0:
		case step < 100 && w.random.IntN(15) == 0:
			id := w.random.IntN(nodes)
			w.s.NodeLost(fmt.Sprint("n", id))
			w.join(id)
		default:
			w.endSomeContainer()
		}
	}
	if s := w.s; len(s.containers)+len(s.apps)+len(s.admitted)+len(s.largest) > 0 || s.root.tally != (tally{}) {
		t.Fatalf("something is left over: %+v", s)
	}
	return w.log
}

func TestEveryApplicationEndsTheSameWayEachTime(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if !slices.Equal(runWorld(t, seed), runWorld(t, seed)) {
				t.Fatal("the same events gave different grants")
			}
		})
	}
}

// BenchmarkAllocation takes one container through grant, launch, exit and
// acknowledgement, in a full cluster with 1,000 waiting applications.
func BenchmarkAllocation(b *testing.B) {
	for _, nodes := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(nodes, "nodes"), func(b *testing.B) {
			w := &world{s: New(1), left: map[string]int32{}, sizes: map[string]*platformpb.Resources{}}
			for id := range nodes {
				w.s.NodeReported(&platformpb.NodeReport{NodeId: fmt.Sprint("n", id), Capacity: size("16384/8000")})
			}
			for i := range 1000 {
				id := api.AppID{Cluster: 1, Sequence: i + 1}
				w.left[id.String()], w.sizes[id.String()] = 1_000_000, size("1024/900")
				w.s.AddApplication(id, &platformpb.ApplicationSpec{MasterResources: size("256/100"), LargestContainer: size("1024/900")}, false)
				w.s.RequestMaster(id.String(), 1)
			}
			schedule := func() {
				w.log = w.log[:0]
				for _, action := range w.s.Schedule() {
					w.react(action)
				}
			}
			schedule()
			schedule()
			for i := 1; b.Loop(); i++ {
				c := w.running[0]
				w.running = w.running[1:]
				w.s.ContainerExited(c.NodeId, &platformpb.ContainerExit{ContainerId: c.Id})
				w.s.AcknowledgeExit(c.ApplicationId, c.Id)
				if i%64 == 0 {
					schedule()
				}
			}
		})
	}
}
