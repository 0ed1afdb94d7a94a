package scheduler

import (
	"slices"

	"github.com/weftmr/weft/api/platformpb"
)

// maxReservations is how many nodes may be kept for containers of one shape.
const maxReservations = 8

// round is what one pass down the line has set aside. Whoever must wait keeps
// the room that it waits for from those behind it, so that small containers
// cannot starve a large one.
type round struct {
	// waiting lack room on the nodes. held are stopped by a limit, or hope for a better node.
	waiting, held []*application
	nodes         []*node
	accounts      []*account
	reservations  map[shape]int
}

// allocate serves first those for whom room was preempted, and then the line.
func (s *Scheduler) allocate() {
	r := &s.round
	s.keepPromises()
	for a := s.root.first(); a != nil; a = s.root.first() {
		waiting := len(r.waiting)
		s.serve(a)
		// Asking now and then is enough to keep a full cluster cheap.
		if len(r.waiting) > waiting && waiting%16 == 0 && !s.anyRoom() {
			break
		}
	}
	for _, a := range r.waiting {
		s.stand(a, true)
	}
	s.updateGiveBacks()
	for _, a := range r.held {
		s.stand(a, true)
	}
	for _, n := range r.nodes {
		n.kept = Resources{}
	}
	for _, c := range r.accounts {
		c.needy, c.kept = nil, Resources{}
	}
	clear(r.reservations)
	*r = round{r.waiting[:0], r.held[:0], r.nodes[:0], r.accounts[:0], r.reservations}
}

// anyRoom reports whether anyone still in line could be served.
func (s *Scheduler) anyRoom() bool {
	for size := range s.wanted {
		if s.pools.find(freeNow, shape{size: size}, func(n *node) bool { return n.hasRoom(size) }) != nil {
			return true
		}
	}
	return false
}

// serve grants the first thing that an application wants and that the end of
// some tasks would make room for. If it cannot, it takes it out of the line.
func (s *Scheduler) serve(a *application) {
	if a.wantsMaster {
		a.examined = min(a.examined, s.nextTurn())
		if why := s.refusal(a); why != nil {
			s.parkMaster(a, why)
			return
		}
	}
	for k := range a.unmetAsks {
		accepts := func(n *node) bool { return s.accepts(a, n) }
		limit := a.limiting(k.size)
		if limit == nil {
			if n := s.pools.find(freeNow, k.shape, func(n *node) bool { return n.hasRoom(k.size) && accepts(n) }); n != nil {
				s.grantNear(a, k, n)
				return
			}
		}
		switch {
		case s.pools.find(besideMasters, k.shape, accepts) == nil:
			continue
		case limit != nil:
			s.waitForLimit(a, k, limit)
		default:
			s.waitForRoom(a, k)
		}
		return
	}
	s.park(a)
}

// accepts holds the tests of a node that are not part of a shape.
func (s *Scheduler) accepts(a *application, n *node) bool {
	if a.wantsMaster {
		return !a.behind(n.closedBy) && s.leavesRoom(a, n)
	}
	return !slices.Contains(a.avoid, n.id)
}

func (s *Scheduler) waitForLimit(a *application, k *ask, limit *account) {
	if limit.kept == (Resources{}) {
		if limit.kept = k.size; !k.size.Fits(limit.limit) {
			limit.kept = limit.limit // it can run only alone
		}
	}
	concerned := a.accounts[:slices.Index(a.accounts, limit)+1]
	for _, c := range concerned {
		if c.needy == nil {
			c.needy, s.round.accounts = a, append(s.round.accounts, c)
		}
	}
	a.queue.stale = true
	s.hold(a)
}

func (s *Scheduler) hold(a *application) {
	s.round.held = append(s.round.held, a)
	s.stand(a, false)
}

// waitForRoom reserves the node that was reserved before, if it can, since that
// one has been emptying.
func (s *Scheduler) waitForRoom(a *application, k *ask) {
	s.round.waiting = append(s.round.waiting, a)
	s.stand(a, false)
	if s.round.reservations[k.shape] == maxReservations {
		return
	}
	s.round.reservations[k.shape]++
	willDo := func(n *node) bool { return k.size.Fits(n.offer(besideMasters).Minus(n.kept)) && s.accepts(a, n) }
	if !a.reserved.suits(k.labels) || !willDo(a.reserved) {
		a.reserved = s.pools.find(besideMasters, k.shape, willDo)
	}
	if a.reserved != nil {
		s.keep(a.reserved, k.size)
	}
}

func (s *Scheduler) keep(n *node, size Resources) {
	n.kept, s.round.nodes = n.kept.Plus(size), append(s.round.nodes, n)
}

// park takes an application out of line until a node or an AppMaster comes or
// goes, or it changes its demand.
func (s *Scheduler) park(a *application) {
	a.parked = true
	s.stand(a, false)
}

func (s *Scheduler) grant(a *application, k *ask, n *node) {
	s.serial++
	a.served, a.reserved = s.nextTurn(), nil
	for q := a.queue; q != nil; q = q.parent {
		q.claim.turn = a.served
	}
	c := s.track(&platformpb.Container{
		Id:                 a.appID.Container(s.term, a.attempt, s.serial),
		ApplicationId:      a.id,
		ApplicationAttempt: a.attempt,
		NodeId:             n.id,
		NodeIncarnation:    n.incarnation,
		Host:               n.host,
		Rack:               n.rack,
		Resources:          k.resources,
		AskId:              k.id,
		Master:             a.wantsMaster,
	}, n, a, granted)
	if c.Master {
		s.admit(a, c)
		s.emit(MasterGranted{c.Container})
	} else {
		s.sendGrant(c)
	}
}

func (s *Scheduler) nextTurn() uint64 {
	s.turn++
	return s.turn
}
