package scheduler

import "slices"

// updateGiveBacks tells AppMasters which containers not to reuse. One that is
// over its share is asked for all of them, since nobody knows which will be
// free first; each that comes back is granted afresh, and the request is
// withdrawn as soon as the shares are even.
func (s *Scheduler) updateGiveBacks(neediest *application) {
	for _, a := range s.admitted {
		over := neediest != nil && a.owes(neediest)
		if !a.greeted || (over == a.overShare && !a.giveBackStale) {
			continue
		}
		a.overShare, a.giveBackStale = over, false
		if !over && len(a.giveBack) == 0 && s.withdrawn == 0 {
			continue
		}
		var ids []string
		for _, c := range a.containers {
			if !c.Master && c.state != stopping && (over || c.node.withdrawn) {
				ids = append(ids, c.Id)
			}
		}
		slices.Sort(ids)
		if !slices.Equal(ids, a.giveBack) {
			a.giveBack = ids
			s.sendGiveBack(a, ids)
		}
	}
}

// owes reports whether a would still be ahead of the waiting application after
// giving up a container, or else that one has nothing and they must take turns.
func (a *application) owes(waiting *application) bool {
	tasks := float64(len(a.containers) - 1)
	if a == waiting || tasks == 0 {
		return false
	}
	const rounding = 1e-9
	return waiting.share == 0 || a.share*(tasks-1)/tasks > waiting.share+rounding
}
