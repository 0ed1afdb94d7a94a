package scheduler

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/queues"
)

type application struct {
	id        string
	appID     api.AppID
	user      string
	masterAsk ask
	// largest starts as declared, and grows to cover every ask that is not optional, with one shape for each selector.
	largest []shape
	// inherited means that a node not yet heard from may hold its containers.
	inherited bool
	stopping  bool

	attempt     int32
	wantsMaster bool
	master      *container
	lastNode    *node // where the attempt before ran
	greeted     bool  // this attempt has said hello

	asks      []ask
	avoid     []string
	dataNodes []string

	containers containerSet
	held       map[int32]int // by ask, leaving out those that are stopping
	exits      map[string]pendingExit
	visited    nodeSet // where it has a directory

	// used and share leave out the AppMaster, so that all start equal.
	used, mastersUsed, leaving Resources
	share                      float64
	tasks                      int

	queueName string
	queue     *queue
	// accounts goes from its user's or its queue's to the cluster's, and charged is its part in each.
	accounts []*account
	charged  tally
	claim    claim
	// The turns at which it came, and last got a container.
	arrived, served uint64
	least           Resources // as counted in Scheduler.wanted
	parked          bool
	// examined is the turn at which its AppMaster first came up since reconsider.
	examined uint64
	// lacksOnlyNamed means that what it has closed to other AppMasters has the memory and cores for it.
	lacksOnlyNamed bool
	// blocks means that an application evicted for this one is parked until it starts.
	blocks     bool
	evictedFor eviction
	reserved   *node // where it last waited for room
	// choosy is set, with its time, once it passes up room far from its data.
	choosy      bool
	choosySince time.Duration

	owing         bool
	giveBack      []string
	giveBackStale bool
}

const notExamined = math.MaxUint64

type ask struct {
	id int32
	shape
	resources   *platformpb.Resources // its size, shared by its grants
	total       int
	preferences []preference
	optional    bool
}

func (a *application) unmet(k *ask) int {
	if k == &a.masterAsk {
		return 1
	}
	return max(k.total-a.held[k.id], 0)
}

// unmetAsks yields what the application wants, in the order it is served.
func (a *application) unmetAsks(yield func(*ask) bool) {
	if a.wantsMaster && !yield(&a.masterAsk) {
		return
	}
	for i := range a.asks {
		if k := &a.asks[i]; a.unmet(k) > 0 && !yield(k) {
			return
		}
	}
}

func (a *application) wants() bool { return a.leastWanted() != Resources{} }

// needs reports whether it wants a container that it cannot do without.
func (a *application) needs() bool {
	for k := range a.unmetAsks {
		if !k.optional {
			return true
		}
	}
	return false
}

// leastWanted fits wherever any unmet ask does.
func (a *application) leastWanted() Resources {
	var least Resources
	for k := range a.unmetAsks {
		if least == (Resources{}) {
			least = k.size
		} else {
			least = least.Min(k.size)
		}
	}
	return least
}

// AddApplication makes an application known. It is inherited if an earlier
// leader may have granted it containers.
func (s *Scheduler) AddApplication(id api.AppID, spec *platformpb.ApplicationSpec, inherited bool) {
	labels, turn := api.Selector(spec.Labels), s.nextTurn()
	a := &application{
		id:        id.String(),
		appID:     id,
		user:      spec.User,
		masterAsk: ask{shape: shape{ResourcesOf(spec.MasterResources), labels}, resources: spec.MasterResources},
		inherited: inherited,
		held:      map[int32]int{},
		exits:     map[string]pendingExit{},
		queueName: queues.Canonical(spec.Queue),
		arrived:   turn,
		served:    turn,
	}
	if size := ResourcesOf(spec.LargestContainer); size != (Resources{}) {
		a.largest = []shape{{size, labels}}
	}
	a.claim = claim{app: a, tier: spec.Priority}
	s.apps[a.id] = a
	s.join(a)
}

// RequestMaster stops what is left of earlier attempts, and asks for the
// container of a new one. MasterGranted follows.
func (s *Scheduler) RequestMaster(appID string, attempt int32) {
	a := s.apps[appID]
	if a == nil || a.stopping || attempt <= a.attempt {
		return
	}
	s.endAttempt(a)
	a.attempt, a.wantsMaster = attempt, true
	s.requeue(a)
}

// ResizeMaster changes the size of the container that RequestMaster has asked for.
func (s *Scheduler) ResizeMaster(appID string, size *platformpb.Resources) {
	if a := s.apps[appID]; a != nil && a.wantsMaster && a.masterAsk.size != ResourcesOf(size) {
		a.masterAsk.size, a.masterAsk.resources = ResourcesOf(size), size
		s.requeue(a)
	}
}

// RecoverMaster names the running attempt of an inherited application. Call it
// after ExpectNode and before any node reports.
func (s *Scheduler) RecoverMaster(grant *platformpb.Container) {
	a := s.apps[grant.ApplicationId]
	a.attempt = grant.ApplicationAttempt
	if n := s.nodes[grant.NodeId]; n != nil {
		s.admit(a, s.track(grant, n, a, running))
	} else {
		s.emit(MasterExited{grant, lostWithNode(grant)})
	}
}

func lostWithNode(grant *platformpb.Container) *platformpb.ContainerExit {
	return &platformpb.ContainerExit{
		ContainerId: grant.Id,
		Reason:      platformpb.ContainerExit_LOST,
		Diagnostics: fmt.Sprintf("node %s was lost, or no longer has the container", grant.NodeId),
	}
}

// MasterConnected is the first event on an AppMaster's stream. It settles
// every difference between the grants that each side knows, and clears the demand.
func (s *Scheduler) MasterConnected(appID string, hello *platformpb.MasterHello) {
	a := s.running(appID)
	if a == nil {
		return
	}
	a.greeted = false // holds back exits, which are all sent below
	a.asks, a.avoid, a.dataNodes = nil, nil, nil
	a.giveBack, a.giveBackStale = nil, true

	held := map[string]bool{}
	for _, grant := range hello.Containers {
		if grant.ApplicationId == a.id && grant.ApplicationAttempt == a.attempt && !grant.Master {
			held[grant.Id] = true
			s.claim(a, grant)
		}
	}
	for _, c := range a.containers.byID() {
		if !c.Master && !held[c.Id] {
			s.disown(c, "its AppMaster does not hold it")
		}
	}
	s.acknowledgeExits(a, held)
	for _, pending := range inOrder(a.exits) {
		s.sendExit(a, pending.exit)
	}
	a.greeted = true
	s.requeue(a)
}

// claim makes sure that a grant which an AppMaster holds is running or has an exit.
func (s *Scheduler) claim(a *application, grant *platformpb.Container) {
	c, n := s.containers[grant.Id], s.nodes[grant.NodeId]
	_, exited := a.exits[grant.Id]
	switch {
	case exited, c != nil && c.app != a:
	case c != nil && c.state == granted:
		// Its Launch may have been lost with the last stream.
		s.end(c, platformpb.ContainerExit_LOST, "the grant is void: its AppMaster reconnected before launching it")
	case c != nil:
		c.disowned = false
	case n != nil && !n.reported:
		s.track(grant, n, a, running)
	default:
		a.exits[grant.Id] = pendingExit{exit: lostWithNode(grant)}
	}
}

// SetDemand replaces what an AppMaster wants.
func (s *Scheduler) SetDemand(appID string, demand *platformpb.Demand) {
	a := s.running(appID)
	if a == nil || !a.greeted {
		return
	}
	a.asks, a.parked = a.asks[:0], false
	for _, k := range demand.Asks {
		sh := shape{ResourcesOf(k.Resources), cmp.Or(api.Selector(k.Labels), a.masterAsk.labels)}
		a.asks = append(a.asks, ask{k.Id, sh, k.Resources, int(k.Total), preferencesOf(k), k.Optional})
		if k.Total > 0 && !k.Optional {
			s.cover(a, sh)
		}
	}
	a.choosy = a.choosy && a.wants()
	for _, id := range demand.DataNodes {
		if s.nodes[id] == nil && !slices.Contains(a.dataNodes, id) {
			s.sendNodeLost(a, id)
		}
	}
	a.avoid, a.dataNodes = demand.AvoidNodes, demand.DataNodes
	s.requeue(a)
}

// running returns an application if it has an AppMaster to listen to.
func (s *Scheduler) running(appID string) *application {
	if a := s.apps[appID]; a != nil && a.master != nil && !a.stopping {
		return a
	}
	return nil
}

// StopApplication stops an application's containers; Stopped follows. With
// spareMaster the AppMaster is left to exit by itself, or until the next call.
func (s *Scheduler) StopApplication(appID string, spareMaster bool) {
	a := s.apps[appID]
	if a == nil {
		return
	}
	if !a.stopping {
		a.stopping = true
		s.stopping = append(s.stopping, a)
	}
	var spared *container
	if spareMaster {
		spared = a.master
	}
	s.stopAll(a, spared, "its application has ended")
}

func (s *Scheduler) endAttempt(a *application) {
	if a.master != nil {
		a.lastNode = a.master.node
	}
	s.stopAll(a, nil, fmt.Sprintf("AppMaster attempt %d ended", a.attempt))
}

// stopAll withdraws the demand and stops every container but one, which may be nil.
func (s *Scheduler) stopAll(a *application, spared *container, reason string) {
	s.dismiss(a)
	a.wantsMaster, a.greeted = false, false
	a.asks, a.avoid, a.dataNodes = nil, nil, nil
	for _, c := range a.containers.byID() {
		c.disowned = true
		if c != spared {
			s.stop(c, reason)
		}
	}
	s.acknowledgeExits(a, nil)
	s.requeue(a)
}

func (s *Scheduler) forgetStopped() {
	s.stopping = slices.DeleteFunc(s.stopping, func(a *application) bool {
		if len(a.containers) > 0 || (a.inherited && s.unheard > 0) {
			return false
		}
		for _, n := range s.numbering.nodes {
			if n != nil && a.visited.has(n) {
				s.sendRelease(n.id, a.id)
			}
		}
		s.leave(a)
		delete(s.apps, a.id)
		s.emit(Stopped{a.id})
		return true
	})
}
