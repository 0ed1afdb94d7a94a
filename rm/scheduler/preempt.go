package scheduler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// maxReclaims bounds the containers that one tick makes room for, and so its cost.
const maxReclaims = 1000

// promise is room that was preempted for an application. Until the victims have
// gone it is kept from everyone else, themselves above all.
type promise struct {
	app   *application
	askID int32
	shape
	node *node
}

// Tick tells the time, which only ever grows. Call it a few times a second: it
// ends the delays for locality and the grace periods of preemption.
func (s *Scheduler) Tick(now time.Duration) {
	s.now, s.changed, s.ticked = now, true, true
}

// keepPromises drops a promise once it is kept, or nothing more is leaving its node.
func (s *Scheduler) keepPromises() {
	s.promises = slices.DeleteFunc(s.promises, func(p promise) bool {
		a, n := p.app, p.node
		var wanted *ask
		for k := range a.unmetAsks {
			if k.id == p.askID && k.shape == p.shape {
				wanted = k
			}
		}
		switch {
		case wanted == nil || !n.suits(p.labels):
			return true
		case n.hasRoom(p.size) && a.limiting(p.size) == nil && s.accepts(a, n) && (!a.wantsMaster || s.refusal(a) == nil):
			s.grant(a, wanted, n)
			return true
		case n.leaving == Resources{}:
			return true
		}
		s.keep(n, p.size)
		return false
	})
}

// reclaim takes back what queues have been owed for longer than their grace
// period, during which the borrowers were asked for it.
//
// A queue is owed a container only if it would be within its guarantee with
// it, and loses one only while it is over. So nothing is passed back and forth.
func (s *Scheduler) reclaim() {
	if s.unheard > 0 {
		return // neither the shares nor their use are known yet
	}
	r := reclaimer{Scheduler: s, toNode: map[*node]Resources{}, toAccount: map[*account]Resources{}, toAsk: map[askKey]int{}}
	for _, p := range s.promises {
		r.expect(p)
	}
	for _, q := range s.queues {
		if q.guarantee > 0 && len(q.apps) > 0 {
			r.reclaimFor(q)
		} else {
			q.starved = false
		}
	}
}

// reclaimer looks at the cluster as it will be when the stopping containers
// have gone and the promises are kept.
type reclaimer struct {
	*Scheduler
	toNode    map[*node]Resources
	toAccount map[*account]Resources
	toAsk     map[askKey]int
	// evicted is set once an AppMaster is stopping, since nobody knows what will go with it.
	evicted bool
}

type askKey struct {
	app *application
	id  int32
}

func (r *reclaimer) expect(p promise) {
	r.toNode[p.node] = r.toNode[p.node].Plus(p.size)
	r.toAsk[askKey{p.app, p.askID}]++
	for _, c := range p.app.accounts {
		r.toAccount[c] = r.toAccount[c].Plus(p.size)
	}
}

func (r *reclaimer) willUse(c *account) Resources {
	return c.used.Minus(c.leaving).Plus(r.toAccount[c])
}

func (r *reclaimer) within(q *queue, size Resources) bool {
	return r.willUse(&q.account).Plus(size).Fits(q.guaranteed)
}

func (r *reclaimer) reclaimFor(q *queue) {
	apps := slices.DeleteFunc(slices.Clone(q.apps), func(a *application) bool { return !a.wants() })
	slices.SortFunc(apps, func(a, b *application) int { return compareBools(b.claim.before(&a.claim), a.claim.before(&b.claim)) })
	wasStarved := q.starved
	q.starved = false
	var victims *victims
	for _, a := range apps {
		for k := range a.unmetAsks {
			for r.owed(a, k) {
				if q.starved = true; !wasStarved {
					q.starvedSince, wasStarved = r.now, true
				}
				if r.now-q.starvedSince < q.grace || r.evicted || len(r.promises) >= maxReclaims {
					return
				}
				if victims == nil {
					victims = r.victimsOf(q)
				}
				if !r.makeRoom(a, k, victims) {
					break
				}
			}
		}
	}
}

// owed reports whether only borrowers keep an application from one more container.
func (r *reclaimer) owed(a *application, k *ask) bool {
	nearest := a.accounts[0]
	if a.unmet(k) <= r.toAsk[askKey{a, k.id}] || !r.within(a.queue, k.size) ||
		(nearest.limited() && !r.willUse(nearest).Plus(k.size).Fits(nearest.limit)) {
		return false
	}
	if !a.wantsMaster {
		return r.pools.find(whenEmpty, k.shape, func(n *node) bool { return r.accepts(a, n) }) != nil
	}
	why := r.refusal(a)
	ownDoing := why != nil && (why.overHalf || why.account == nearest || why.account == &a.queue.account)
	return !ownDoing && r.couldRun(a)
}

// victims lists the containers of other queues that borrow, in the order in
// which they are taken: AppMasters last, and the youngest first.
type victims struct {
	containers []*container
	onNode     map[*node][]*container
}

func (r *reclaimer) victimsOf(taker *queue) *victims {
	v := &victims{onNode: map[*node][]*container{}}
	for _, q := range r.queues {
		if q != taker && r.borrows(q, Resources{}) {
			for _, a := range q.apps {
				v.containers = slices.AppendSeq(v.containers, maps.Values(a.containers))
			}
		}
	}
	slices.SortFunc(v.containers, func(a, b *container) int {
		return cmp.Or(compareBools(a.Master, b.Master), cmp.Compare(a.app.claim.tier, b.app.claim.tier), cmp.Compare(b.born, a.born))
	})
	for _, c := range v.containers {
		v.onNode[c.node] = append(v.onNode[c.node], c)
	}
	return v
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return +1
	}
	return -1
}

// borrows reports whether a queue would be over its guarantee even without some of what it holds.
func (r *reclaimer) borrows(q *queue, without Resources) bool {
	return !r.willUse(&q.account).Minus(without).Fits(q.guaranteed)
}

// makeRoom preempts enough on one node for one container, and promises it.
func (r *reclaimer) makeRoom(a *application, k *ask, v *victims) bool {
	// An ancestor that has no room in its own guarantee finds it among its children.
	scope := a.queue
	for scope.parent != nil && r.within(scope, k.size) {
		scope = scope.parent
	}
	// If AppMasters are in the way of this one, nothing else is worth taking.
	crowded := a.wantsMaster && r.refusal(a) != nil
	for _, masters := range []bool{false, true} {
		tried := map[*node]bool{}
		for _, first := range v.containers {
			n := first.node
			if first.state == stopping || tried[n] || (crowded && !first.Master) {
				continue
			}
			if tried[n] = true; !n.suits(k.labels) || !(crowded || r.accepts(a, n)) {
				continue
			}
			if taken, enough := r.choose(a, k, scope, v.onNode[n], masters, crowded); enough {
				for _, c := range taken {
					r.evicted = r.evicted || c.Master
					r.preempt(c, fmt.Sprintf("it was preempted, because %s had waited %v for its guarantee", a.queue.owner, a.queue.grace))
				}
				p := promise{a, k.id, k.shape, n}
				r.promises = append(r.promises, p)
				r.expect(p)
				return true
			}
		}
	}
	return false
}

// choose picks, from the candidates on one node, those whose end makes room.
func (r *reclaimer) choose(a *application, k *ask, scope *queue, candidates []*container, masters, crowded bool) (taken []*container, enough bool) {
	n := candidates[0].node
	room := n.offer(freeNow).Plus(n.leaving).Minus(r.toNode[n])
	lost := map[*queue]Resources{}
	satisfied := func() bool {
		for q := scope; q != nil; q = q.parent {
			if q.limited() && !r.willUse(&q.account).Minus(lost[q]).Plus(k.size).Fits(q.limit) {
				return false
			}
		}
		return k.size.Fits(room) && (!crowded || len(taken) > 0)
	}
	for _, c := range candidates {
		if satisfied() {
			break
		}
		eligible := c.state != stopping && (masters || !c.Master) && (c.Master || !crowded) && scope.holds(c.app.queue)
		for q := c.app.queue; eligible && !q.holds(a.queue); q = q.parent {
			eligible = r.borrows(q, lost[q])
		}
		// A container that frees nothing of what is lacking is spared.
		if helps := k.size.Fits(room) || k.size.Min(room.Plus(c.size)) != k.size.Min(room); eligible && helps {
			taken, room = append(taken, c), room.Plus(c.size)
			for q := c.app.queue; q != nil; q = q.parent {
				lost[q] = lost[q].Plus(c.size)
			}
		}
	}
	return taken, satisfied()
}
