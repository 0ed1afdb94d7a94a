package scheduler

import "slices"

// maxCoordinatorShare keeps a burst of submissions from filling the cluster
// with AppMasters that all wait for the same few containers.
const maxCoordinatorShare = 0.5

// mayAdmit holds the tests of a new AppMaster that do not depend on its node.
func (s *Scheduler) mayAdmit(a *application) bool {
	return !s.tooManyCoordinators(a) && !s.crowdedOut() &&
		s.index.find(besideMasters, a.largest, anyNode) != nil
}

func (s *Scheduler) tooManyCoordinators(a *application) bool {
	return a.coordinates() && s.coordinators != Resources{} &&
		s.coordinators.Plus(a.masterSize).shareOf(s.total) > maxCoordinatorShare
}

func (a *application) coordinates() bool { return a.largest != Resources{} }

// crowdedOut reports whether AppMasters already leave no room for some
// admitted application's largest container.
func (s *Scheduler) crowdedOut() bool {
	for size := range s.largest {
		if s.index.find(besideMasters, size, anyNode) == nil && s.index.find(whenEmpty, size, anyNode) != nil {
			return true
		}
	}
	return false
}

// leavesRoom reports whether, with a's AppMaster on n, every admitted
// application's largest container that fitted beside the AppMasters still
// would, and a's own too.
func (s *Scheduler) leavesRoom(a *application, n *node) bool {
	before := n.capacity.Minus(n.masters)
	stillFits := func(size Resources) bool {
		return size.Fits(before.Minus(a.masterSize)) ||
			s.index.find(besideMasters, size, func(other *node) bool { return other != n }) != nil
	}
	for size := range s.largest {
		if size.Fits(before) && !stillFits(size) {
			return false
		}
	}
	return stillFits(a.largest)
}

func (s *Scheduler) admit(a *application, master *container) {
	a.master, a.wantsMaster = master, false
	s.admitted = append(s.admitted, a)
	s.countAdmitted(a, +1)
	s.requeue(a)
}

func (s *Scheduler) dismiss(a *application) {
	if a.master != nil {
		s.countAdmitted(a, -1)
		s.admitted = slices.DeleteFunc(s.admitted, func(other *application) bool { return other == a })
		a.master, a.overShare, a.giveBack = nil, false, nil
		s.roomChanged = true
	}
}

func (s *Scheduler) countAdmitted(a *application, delta int) {
	if !a.coordinates() {
		return
	}
	if s.largest[a.largest] += delta; s.largest[a.largest] == 0 {
		delete(s.largest, a.largest)
	}
	if delta > 0 {
		s.coordinators = s.coordinators.Plus(a.masterSize)
	} else {
		s.coordinators = s.coordinators.Minus(a.masterSize)
	}
}

// breakDeadlock evicts the youngest AppMaster that is in the way, if nothing
// but AppMasters runs and all of them wait. Admission prevents that unless a
// node is lost or an application asks for more than it declared.
func (s *Scheduler) breakDeadlock() {
	if s.away > 0 || len(s.containers) != len(s.admitted) {
		return
	}
	for _, a := range s.admitted {
		if !a.wants() || a.master.state != running {
			return
		}
	}
	for _, victim := range slices.Backward(s.admitted) {
		n := victim.master.node
		wantsNode := func(a *application) bool {
			return a.accepts(n) && slices.ContainsFunc(a.asks, func(k ask) bool { return a.unmet(k) > 0 && k.size.Fits(n.capacity) })
		}
		if n.usable() && slices.ContainsFunc(s.admitted, wantsNode) {
			s.stop(victim.master, "it was evicted, because AppMasters left no room for any task")
			return
		}
	}
}

// Needs returns the sizes of an application's AppMaster and of the largest
// container that it has declared or asked for.
func (s *Scheduler) Needs(appID string) (master, largest Resources) {
	if a := s.apps[appID]; a != nil {
		return a.masterSize, a.largest
	}
	return Resources{}, Resources{}
}
