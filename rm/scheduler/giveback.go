package scheduler

import "slices"

const rounding = 1e-9

// updateGiveBacks tells AppMasters which containers not to reuse. One that is
// over its share is asked for all of them, since nobody knows which will be
// free first; each that comes back is granted afresh, and the request is
// withdrawn as soon as the shares are even. The line must hold only those that
// lack room on the nodes.
func (s *Scheduler) updateGiveBacks() {
	for _, q := range s.queues[1:] {
		owing := q.claim.tier == borrowing && q.claim.share > rounding &&
			(q.parent.owing || q.owes(q.parent.needy) || q.owes(q.parent.first()))
		if owing == q.owing && !q.stale {
			continue
		}
		q.owing, q.stale = owing, false
		first := q.first()
		for _, a := range q.apps {
			s.askBack(a, owing || a.owes(first) || a.owes(q.needy) || a.owes(a.accounts[0].needy))
		}
	}
}

// owes reports whether a borrowing queue should yield to the sibling that holds
// a waiting application: that one is under its guarantee, has nothing at work,
// or would still have borrowed less if q gave up a container.
func (q *queue) owes(waiting *application) bool {
	if waiting == nil || q.working == 0 {
		return false
	}
	sibling := waiting.queue
	for sibling.parent != q.parent {
		sibling = sibling.parent
	}
	oneContainer := (q.guarantee + q.claim.share) / float64(q.working)
	return sibling != q &&
		(sibling.claim.tier == underGuarantee || sibling.working == 0 || q.claim.share-oneContainer > sibling.claim.share+rounding)
}

// owes reports whether a would still be behind a waiting application of its
// queue in line after giving up a container, or else that one has nothing and
// they must take turns.
func (a *application) owes(waiting *application) bool {
	switch {
	case waiting == nil || waiting == a || a.tasks == 0:
		return false
	case a.claim.tier != waiting.claim.tier || a.queue.isFIFO():
		return waiting.claim.before(&a.claim)
	}
	return waiting.share == 0 || a.share*float64(a.tasks-1)/float64(a.tasks) > waiting.share+rounding
}

func (s *Scheduler) askBack(a *application, owing bool) {
	if !a.greeted || (owing == a.owing && !a.giveBackStale) {
		return
	}
	a.owing, a.giveBackStale = owing, false
	if !owing && len(a.giveBack) == 0 && s.withdrawn == 0 {
		return
	}
	var ids []string
	for _, c := range a.containers {
		if !c.Master && c.state != stopping && (owing || c.node.withdrawn) {
			ids = append(ids, c.Id)
		}
	}
	slices.Sort(ids)
	if !slices.Equal(ids, a.giveBack) {
		a.giveBack = ids
		s.sendGiveBack(a, ids)
	}
}
