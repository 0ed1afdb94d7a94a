package scheduler

import (
	"cmp"
	"fmt"
	"slices"
)

// victims lists the containers of the queues that borrow, in victimOrder.
type victims struct {
	containers []*container
	onNode     map[*node][]*container
}

func (r *reclaimer) findVictims() *victims {
	v := &victims{onNode: map[*node][]*container{}}
	for _, q := range r.queues {
		if r.borrows(q) {
			for _, a := range q.apps {
				v.containers = append(v.containers, a.containers...)
			}
		}
	}
	slices.SortFunc(v.containers, victimOrder)
	for _, c := range v.containers {
		v.onNode[c.node] = append(v.onNode[c.node], c)
	}
	return v
}

// victimOrder puts AppMasters last, and otherwise low priorities first, and then the youngest.
func victimOrder(a, b *container) int {
	return cmp.Or(compareBools(a.Master, b.Master), cmp.Compare(a.app.claim.tier, b.app.claim.tier), cmp.Compare(b.born, a.born))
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

func (r *reclaimer) borrows(q *queue) bool { return !r.willUse(&q.account).Fits(q.guaranteed) }

// seizure is the search for one container's room.
type seizure struct {
	*reclaimer
	app *application
	ask *ask
	// scope holds the queues that may have to give. An ancestor that has no room
	// in its own guarantee must find it among its children.
	scope *queue
}

// losses is what queues would give up.
type losses map[*queue]Resources

func (l losses) add(leaf *queue, size Resources) {
	for q := leaf; q != nil; q = q.parent {
		l[q] = l[q].Plus(size)
	}
}

// makeRoom preempts enough on one node for one container, and reports whether
// it has promised one.
func (r *reclaimer) makeRoom(a *application, k *ask) bool {
	z := seizure{r, a, k, a.queue}
	for z.scope.parent != nil && r.entitled(z.scope, a, k) {
		z.scope = z.scope.parent
	}
	if a.wantsMaster && r.refusal(a) != nil {
		if !r.evicting {
			z.evictMasters()
		}
		return false
	}
	if r.victims == nil {
		r.victims = r.findVictims()
	}
	v := r.victims
	for len(v.containers) > 0 && (v.containers[0].state == stopping || !r.borrows(v.containers[0].app.queue)) {
		v.containers = v.containers[1:]
	}
	return z.clearANode(false) || (!r.evicting && z.clearANode(true))
}

func (z *seizure) clearANode(mastersToo bool) bool {
	tried := map[*node]bool{}
	for _, first := range z.victims.containers {
		n := first.node
		if first.state == stopping || tried[n] {
			continue
		}
		if tried[n] = true; !n.suits(z.ask.labels) || !z.accepts(z.app, n) {
			continue
		}
		if taken, enough := z.choose(n, mastersToo); enough {
			for _, c := range taken {
				z.seize(c)
			}
			p := promise{z.app, z.ask.id, z.ask.shape, n}
			z.promises = append(z.promises, p)
			z.expect(p)
			return true
		}
	}
	return false
}

func (z *seizure) seize(c *container) {
	if c.Master {
		z.evicting, c.app.evictedFor = true, eviction{z.app, z.app.attempt}
	}
	q := z.app.queue
	z.preempt(c, fmt.Sprintf("it was preempted, because %s had waited %v for its guarantee", q.owner, q.grace))
}

// choose picks the victims on one node whose end makes room.
func (z *seizure) choose(n *node, mastersToo bool) (taken []*container, enough bool) {
	size := z.ask.size
	room := n.offer(freeNow).Plus(n.leaving).Minus(z.toNode[n])
	lost, lostMasters := losses{}, losses{}
	satisfied := func() bool {
		for q := z.scope; q != nil; q = q.parent {
			if q.limited() && !z.underMaximum(q, z.willUse(&q.account).Minus(lost[q])) {
				return false
			}
		}
		return size.Fits(room)
	}
	for _, c := range z.victims.onNode[n] {
		if satisfied() {
			break
		}
		// A container that frees nothing of what is lacking is spared.
		helps := size.Fits(room) || size.Min(room.Plus(c.size)) != size.Min(room)
		switch {
		case !helps || c.state == stopping:
			continue
		case c.Master && mastersToo && z.mayTake(c, lostMasters):
			lostMasters.add(c.app.queue, c.size)
		case c.Master || !z.mayTake(c, lost):
			continue
		}
		taken, room = append(taken, c), room.Plus(c.size)
		lost.add(c.app.queue, c.size)
	}
	return taken, satisfied()
}

// underMaximum is what account.allows will say once a queue holds so much.
func (z *seizure) underMaximum(q *queue, held Resources) bool {
	first := held == Resources{} || (!z.app.wantsMaster && held == q.coordinators)
	return first || z.ask.size.Fits(q.limit.Minus(held))
}

// mayTake checks each queue that holds a container and not the taker. All must
// be over their guarantees, in a kind of resource that the taker needs. A taker
// that will go over its own must leave them nothing to claim back. For an
// AppMaster only AppMasters count, since its tasks would go with it.
func (z *seizure) mayTake(c *container, lost losses) bool {
	lender, size := c.app.queue, z.ask.size
	if lender == z.app.queue || !z.scope.holds(lender) {
		return false
	}
	var goesOver bool
	for q := z.app.queue; !q.holds(lender); q = q.parent {
		goesOver = goesOver || !z.within(q, size)
	}
	for q := lender; !q.holds(z.app.queue); q = q.parent {
		held := z.willUse(&q.account)
		if c.Master {
			held = q.masters
		}
		held = held.Minus(lost[q])
		left := held.Minus(c.size)
		over := !held.ofKinds(size).Fits(q.guaranteed)
		content := q.guarantee == 0 || (!c.Master && left != q.coordinators && !left.ofKinds(size).Fits(q.guaranteed))
		if !over || (goesOver && !content) {
			return false
		}
	}
	return true
}
