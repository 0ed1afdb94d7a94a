package scheduler

import "slices"

// eviction keeps an application from starting again before the attempt that it
// had to make way for.
type eviction struct {
	taker   *application
	attempt int32
}

// yieldsTo returns the application that must start before this one, or nil.
func (s *Scheduler) yieldsTo(a *application) *application {
	if t := a.evictedFor.taker; t != nil && t.wantsMaster && t.attempt == a.evictedFor.attempt && s.couldRun(t) {
		return t
	}
	return nil
}

// evictMasters stops the borrowers' AppMasters that keep an application from
// being admitted. Admission depends on the whole cluster, so it finds them by
// trial, and stops none unless that is sure to help.
func (z *seizure) evictMasters() {
	var aside []*application
	candidates := slices.Clone(z.admitted)
	slices.SortFunc(candidates, func(a, b *application) int { return victimOrder(a.master, b.master) })
	for _, a := range candidates {
		if z.refusal(z.app) == nil {
			break
		}
		if z.mayTake(a.master, nil) {
			z.setAside(a, true)
			aside = append(aside, a)
		}
	}
	helps := z.refusal(z.app) == nil
	var needed []*application
	for _, a := range slices.Backward(aside) {
		if z.setAside(a, false); helps && z.refusal(z.app) != nil {
			z.setAside(a, true)
			needed = append(needed, a)
		}
	}
	for _, a := range needed {
		z.setAside(a, false)
	}
	for _, a := range needed {
		z.seize(a.master)
	}
}

// setAside hides an AppMaster from the rules of admission, or shows it again.
func (s *Scheduler) setAside(a *application, hidden bool) {
	change, n := Resources.Plus, a.master.node
	if hidden {
		change = Resources.Minus
	}
	n.masters = change(n.masters, a.master.size)
	n.pool.update(n)
	for _, c := range a.accounts {
		c.masters, c.coordinators = change(c.masters, a.masterAsk.size), change(c.coordinators, a.charged.coordinators)
	}
	for _, sh := range a.largest {
		if hidden {
			s.largest.replace(sh, shape{})
		} else {
			s.largest.replace(shape{}, sh)
		}
	}
}
