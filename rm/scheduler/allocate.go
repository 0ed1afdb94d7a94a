package scheduler

import (
	"slices"

	"github.com/weftmr/weft/api/platformpb"
)

// maxBlocked is how many applications may be passed over in favour of less
// deserving ones. It bounds the cost of scheduling a full cluster.
const maxBlocked = 8

// allocate serves the queue in order. An application that must wait for room
// keeps one node from those behind it, so that small containers cannot starve
// a large one. It returns the first application that had to wait, if any.
func (s *Scheduler) allocate() *application {
	if s.roomChanged {
		s.reconsider()
	}
	var blocked []*application
	var reserved []*node
	for a := s.queue.first(); a != nil && len(blocked) < maxBlocked; a = s.queue.first() {
		k, accepts, ok := s.next(a)
		if !ok {
			s.park(a)
			continue
		}
		open := func(n *node) bool { return !slices.Contains(reserved, n) && accepts(n) }
		if n := s.place(a, k, open); n != nil {
			s.grant(a, k, n)
			continue
		}
		s.queue.remove(a)
		blocked = append(blocked, a)
		reserved = append(reserved, s.index.find(besideMasters, k.size, open))
	}
	for _, a := range blocked {
		s.queue.put(a)
	}
	if len(blocked) == 0 {
		return nil
	}
	return blocked[0]
}

// next returns the first thing that an application wants and that the end of
// some tasks would make room for, with the test of a node for it.
func (s *Scheduler) next(a *application) (ask, func(*node) bool, bool) {
	if a.wantsMaster {
		admits := func(n *node) bool { return s.leavesRoom(a, n) }
		return ask{size: a.masterSize}, admits, s.mayAdmit(a) && s.index.find(besideMasters, a.masterSize, admits) != nil
	}
	for _, k := range a.asks {
		if a.unmet(k) > 0 && s.index.find(besideMasters, k.size, a.accepts) != nil {
			return k, a.accepts, true
		}
	}
	return ask{}, nil, false
}

// place picks a node that has room now. An AppMaster goes back to the node of
// its last attempt only if there is no other.
func (s *Scheduler) place(a *application, k ask, open func(*node) bool) *node {
	if a.wantsMaster && a.lastNode != nil {
		if n := s.index.find(freeNow, k.size, func(n *node) bool { return n != a.lastNode && open(n) }); n != nil {
			return n
		}
	}
	return s.index.find(freeNow, k.size, open)
}

func (s *Scheduler) grant(a *application, k ask, n *node) {
	s.serial++
	s.turn++
	a.turn = s.turn
	c := s.track(&platformpb.Container{
		Id:                 a.appID.Container(s.term, a.attempt, s.serial),
		ApplicationId:      a.id,
		ApplicationAttempt: a.attempt,
		NodeId:             n.id,
		NodeIncarnation:    n.incarnation,
		Resources:          k.size.Proto(),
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

// requeue follows any change to what an application holds or wants.
func (s *Scheduler) requeue(a *application) {
	a.share = a.used.shareOf(s.total)
	if a.wants() {
		s.queue.put(a)
	} else {
		s.queue.remove(a)
	}
}

func (s *Scheduler) park(a *application) {
	s.queue.remove(a)
	if !a.parked {
		a.parked = true
		s.parked = append(s.parked, a)
	}
}

// reconsider follows a change in the cluster's size or in its AppMasters.
func (s *Scheduler) reconsider() {
	s.roomChanged = false
	for _, a := range s.apps {
		a.share = a.used.shareOf(s.total)
	}
	s.queue.reorder()
	for _, a := range s.parked {
		a.parked = false
		s.requeue(a)
	}
	s.parked = nil
}
