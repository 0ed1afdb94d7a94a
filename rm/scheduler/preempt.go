package scheduler

import (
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
// A queue loses a container only while it is over its guarantee, and takes one
// only if that leaves it within its own or leaves the loser no claim. So nothing
// is passed back and forth.
func (s *Scheduler) reclaim() {
	if s.unheard > 0 {
		return // neither the shares nor their use are known yet
	}
	r := reclaimer{Scheduler: s, toNode: map[*node]Resources{}, toAccount: map[*account]Resources{}, toAsk: map[askKey]int{}}
	r.evicting = slices.ContainsFunc(s.admitted, func(a *application) bool { return a.master.preempted })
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
	// victims is found when it is first needed.
	victims *victims
	// evicting spares other AppMasters while one is stopping, since nobody knows what will go with it.
	evicting bool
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
	return size.Fits(q.guaranteed.Minus(r.willUse(&q.account)))
}

// entitled lets even a guarantee that is smaller than a container bring a queue
// its first AppMaster, and its first container that does work.
func (r *reclaimer) entitled(q *queue, a *application, k *ask) bool {
	return r.within(q, k.size) || (q.guarantee > 0 && r.wouldBeFirst(&q.account, a))
}

func (r *reclaimer) wouldBeFirst(c *account, a *application) bool {
	return c.hasNone(a.wantsMaster) && r.toAccount[c] == Resources{}
}

func (r *reclaimer) reclaimFor(q *queue) {
	apps := slices.DeleteFunc(slices.Clone(q.apps), func(a *application) bool { return !a.wants() })
	slices.SortFunc(apps, func(a, b *application) int { return compareBools(b.claim.before(&a.claim), a.claim.before(&b.claim)) })
	wasStarved := q.starved
	q.starved = false
	// A failed search is costly, and would fail for the next application too.
	type search struct {
		shape
		master bool
	}
	hopeless := map[search]bool{}
	for _, a := range apps {
		for k := range a.unmetAsks {
			for this := (search{k.shape, a.wantsMaster}); !hopeless[this] && r.owed(a, k); {
				if q.starved = true; !wasStarved {
					q.starvedSince, wasStarved = r.now, true
				}
				if r.now-q.starvedSince < q.grace || len(r.promises) >= maxReclaims {
					return
				}
				if !r.makeRoom(a, k) {
					hopeless[this] = len(a.avoid) == 0
					break
				}
			}
		}
	}
}

// owed reports whether only borrowers keep an application from one more container.
func (r *reclaimer) owed(a *application, k *ask) bool {
	nearest := a.accounts[0]
	atLimit := nearest.limited() && !k.size.Fits(nearest.limit.Minus(r.willUse(nearest))) && !r.wouldBeFirst(nearest, a)
	if a.unmet(k) <= r.toAsk[askKey{a, k.id}] || !r.entitled(a.queue, a, k) || atLimit {
		return false
	}
	if !a.wantsMaster {
		return r.pools.find(whenEmpty, k.shape, func(n *node) bool { return r.accepts(a, n) }) != nil
	}
	why := r.refusal(a)
	ownDoing := why != nil && (why.taker != nil || why.overHalf || why.account == nearest || why.account == &a.queue.account)
	return !ownDoing && r.couldRun(a)
}
