package scheduler

// tally is what some applications hold.
type tally struct {
	used Resources
	// Of used: the containers that are stopping, and the AppMasters that expect to ask for more.
	leaving, coordinators Resources
	// working counts the containers that need no other in order to end.
	working int
}

// replace swaps one application's part for a newer one.
func (t *tally) replace(old, new *tally) {
	t.used = t.used.Plus(new.used).Minus(old.used)
	t.working += new.working - old.working
	if new.leaving != old.leaving {
		t.leaving = t.leaving.Plus(new.leaving).Minus(old.leaving)
	}
	if new.coordinators != old.coordinators {
		t.coordinators = t.coordinators.Plus(new.coordinators).Minus(old.coordinators)
	}
}

// account is what a limit applies to: a queue, or one user in a queue.
type account struct {
	tally
	// owner and limitName are for explanations.
	owner, limitName string
	// ceiling is the limit as a fraction of the cluster. At 1 only the nodes set one.
	ceiling float64
	limit   Resources
	// masters is what the admitted AppMasters hold.
	masters Resources
	// closedBy waits for AppMasters to end, and new ones may not overtake it.
	closedBy *application

	// For one round: the first application that the limit held back, and the
	// room that is kept for it.
	needy *application
	kept  Resources
}

func (c *account) limited() bool { return c.ceiling < 1 }

// allows lets the first AppMaster, and the first container that does work, go
// over the limit. So no limit, however small, can cause a deadlock.
func (c *account) allows(size Resources, master bool) bool {
	return !c.limited() || c.hasNone(master) || size.Fits(c.limit.Minus(c.used).Minus(c.kept))
}

// hasNone reports whether the next AppMaster, or the next task, would be the only one.
func (c *account) hasNone(master bool) bool {
	if master {
		return c.masters == Resources{}
	}
	return c.working == 0
}

// limiting returns the nearest account that does not allow the application a container, or nil.
func (a *application) limiting(size Resources) *account {
	for _, c := range a.accounts {
		if !c.allows(size, a.wantsMaster) {
			return c
		}
	}
	return nil
}

// recount brings the application's accounts up to date with what it holds.
func (a *application) recount() {
	now := tally{used: a.used.Plus(a.mastersUsed), leaving: a.leaving, working: a.tasks}
	if a.master != nil && a.coordinates() {
		now.coordinators = a.masterAsk.size
	} else if a.master != nil {
		now.working++
	}
	a.charge(now)
}

func (a *application) charge(now tally) {
	if now != a.charged {
		for _, c := range a.accounts {
			c.replace(&a.charged, &now)
		}
		a.charged = now
	}
}
