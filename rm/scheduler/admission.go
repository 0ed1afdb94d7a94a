package scheduler

import (
	"cmp"
	"slices"

	"github.com/weftmr/weft/api/platformpb"
)

// refusal is why an AppMaster must wait for others to end.
type refusal struct {
	// account is nil if the nodes are too crowded with AppMasters.
	account *account
	// overHalf tells the rule for coordinators from the account's limit.
	overHalf bool
	// taker, if set, is the one that it was evicted for.
	taker *application
}

// refusal returns nil if an AppMaster needs only the end of some tasks.
func (s *Scheduler) refusal(a *application) *refusal {
	if taker := s.yieldsTo(a); taker != nil {
		return &refusal{taker: taker}
	}
	size, leaf := a.masterAsk.size, a.queue
	// Other queues' AppMasters must not keep a queue from its guarantee.
	entitled := underHalf(leaf.coordinators, leaf.guaranteed, size)
	for _, c := range a.accounts {
		if c.masters == (Resources{}) {
			continue
		}
		if c.limited() && (a.behind(c.closedBy) || !size.Fits(c.limit.Minus(c.masters))) {
			return &refusal{account: c}
		}
		if a.coordinates() && c.coordinators != (Resources{}) && !underHalf(c.coordinators, c.limit, size) && (!entitled || c == a.accounts[0]) {
			return &refusal{account: c, overHalf: true}
		}
	}
	lacksRoom := func(sh shape) bool { return !s.pools.has(besideMasters, sh) }
	if s.crowdedOut() || slices.ContainsFunc(a.largest, lacksRoom) ||
		s.pools.find(besideMasters, a.masterAsk.shape, func(n *node) bool { return s.accepts(a, n) }) == nil {
		return new(refusal)
	}
	return nil
}

// underHalf keeps a burst of submissions from filling a limit with AppMasters
// that all wait for the same few containers. Only the kinds of resource in
// size count, not their amounts, so that small AppMasters cannot starve a large one.
func underHalf(coordinators, limit, size Resources) bool {
	return size.each(func(int64) int64 { return 1 }).Fits(limit.times(0.5).Minus(coordinators))
}

// parkMaster also closes what the AppMaster waits for to those behind it.
func (s *Scheduler) parkMaster(a *application, why *refusal) {
	s.park(a)
	a.lacksOnlyNamed = false
	switch {
	case why.taker != nil:
		why.taker.blocks = true
	case why.overHalf:
	case why.account != nil:
		why.account.closedBy = cmp.Or(why.account.closedBy, a)
		a.lacksOnlyNamed = a.masterAsk.size.lacksOnlyNamed(why.account.limit.Minus(why.account.masters))
	case len(s.closed) < maxReservations && s.couldRun(a):
		neediest, need := a.masterAsk.shape, a.masterAsk.size
		for _, sh := range a.largest {
			if !s.pools.has(besideMasters, sh) {
				neediest, need = sh, a.masterAsk.size.Plus(sh.size)
			}
		}
		if n := a.reserved; !n.suits(neediest.labels) || !neediest.size.Fits(n.capacity) || n.closedBy != nil {
			a.reserved = s.pools.find(whenEmpty, neediest, func(n *node) bool { return n.closedBy == nil })
		}
		if a.reserved != nil {
			a.reserved.closedBy, s.closed = a, append(s.closed, a.reserved)
			a.lacksOnlyNamed = need.lacksOnlyNamed(a.reserved.offer(besideMasters))
		}
	}
}

// behind reports whether another application, if there is one, was ahead in
// line when the waiting AppMasters were last reconsidered. One that waits for a
// GPU is not ahead of those that take none.
func (a *application) behind(other *application) bool {
	return other != nil && other.examined < a.examined && (!other.lacksOnlyNamed || a.masterAsk.size.named != "")
}

// couldRun reports whether the application would be admitted to an idle cluster.
func (s *Scheduler) couldRun(a *application) bool {
	return s.pools.find(whenEmpty, a.masterAsk.shape, func(n *node) bool {
		return !slices.ContainsFunc(a.largest, func(sh shape) bool { return !s.fitsBeside(whenEmpty, sh, a, n) })
	}) != nil
}

func (a *application) coordinates() bool { return len(a.largest) > 0 }

// crowdedOut reports whether AppMasters already leave no room for some
// admitted application's largest container.
func (s *Scheduler) crowdedOut() bool {
	for sh := range s.largest {
		if !s.pools.has(besideMasters, sh) && s.pools.has(whenEmpty, sh) {
			return true
		}
	}
	return false
}

// leavesRoom reports whether, with a's AppMaster on n, every admitted
// application's largest container that fitted beside the AppMasters still
// would, and a's own too.
func (s *Scheduler) leavesRoom(a *application, n *node) bool {
	for sh := range s.largest {
		if n.suits(sh.labels) && sh.size.Fits(n.offer(besideMasters)) && !s.fitsBeside(besideMasters, sh, a, n) {
			return false
		}
	}
	return !slices.ContainsFunc(a.largest, func(sh shape) bool { return !s.fitsBeside(besideMasters, sh, a, n) })
}

// fitsBeside reports whether a shape would fit somewhere with a's AppMaster on n.
func (s *Scheduler) fitsBeside(m measure, sh shape, a *application, n *node) bool {
	return (n.suits(sh.labels) && sh.size.Fits(n.offer(m).Minus(a.masterAsk.size))) ||
		s.pools.find(m, sh, func(other *node) bool { return other != n }) != nil
}

func (s *Scheduler) admit(a *application, master *container) {
	a.master, a.wantsMaster = master, false
	// Others may have been parked on its account.
	s.roomChanged = s.roomChanged || a.blocks
	a.evictedFor, a.blocks = eviction{}, false
	s.admitted = append(s.admitted, a)
	for _, sh := range a.largest {
		s.largest.replace(shape{}, sh)
	}
	a.countMaster()
	s.requeue(a)
}

// countMaster is undone only by reconsider, which follows every dismissal.
func (a *application) countMaster() {
	for _, c := range a.accounts {
		c.masters = c.masters.Plus(a.masterAsk.size)
	}
}

func (s *Scheduler) dismiss(a *application) {
	if a.master != nil {
		for _, sh := range a.largest {
			s.largest.replace(sh, shape{})
		}
		s.admitted = slices.DeleteFunc(s.admitted, func(other *application) bool { return other == a })
		a.master, a.owing, a.giveBack = nil, false, nil
	}
	s.roomChanged = true
}

// cover grows an admitted application's largest containers to include a shape.
func (s *Scheduler) cover(a *application, sh shape) {
	i := slices.IndexFunc(a.largest, func(known shape) bool { return known.labels == sh.labels })
	if i < 0 {
		a.largest = append(a.largest, sh)
		s.largest.replace(shape{}, sh)
	} else if known := a.largest[i]; !sh.size.Fits(known.size) {
		a.largest[i].size = known.size.Max(sh.size)
		s.largest.replace(known, a.largest[i])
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
		if !a.parked || !a.needs() || a.master.state != running {
			return
		}
	}
	for _, victim := range slices.Backward(s.admitted) {
		n := victim.master.node
		wantsNode := func(a *application) bool {
			for k := range a.unmetAsks {
				if n.suits(k.labels) && k.size.Fits(n.capacity) && s.accepts(a, n) {
					return true
				}
			}
			return false
		}
		if slices.ContainsFunc(s.admitted, wantsNode) {
			s.preempt(victim.master, "it was evicted, because AppMasters left no room for any task")
			return
		}
	}
}

// Needs returns the size of the largest container that an application has
// declared or asked for, on nodes with its own labels.
func (s *Scheduler) Needs(appID string) *platformpb.Resources {
	if a := s.apps[appID]; a != nil {
		for _, sh := range a.largest {
			if sh.labels == a.masterAsk.labels {
				return sh.size.Proto()
			}
		}
	}
	return nil
}
