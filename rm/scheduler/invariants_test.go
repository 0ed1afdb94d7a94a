package scheduler

import (
	"maps"
	"slices"
	"testing"
)

// checkInvariants recomputes everything that the scheduler keeps incrementally.
func checkInvariants(t *testing.T, s *Scheduler) {
	t.Helper()
	var total Resources
	var away, unheard, withdrawn int
	for _, n := range s.nodes {
		var used, masters Resources
		for _, c := range n.containers {
			if used = used.Plus(c.size); c.Master {
				masters = masters.Plus(c.size)
			}
		}
		if used != n.used || masters != n.masters || (n.reported && !used.Fits(n.capacity)) {
			t.Fatalf("node %s of %v holds %v and counts %v", n.id, n.capacity, used, n.used)
		}
		if n.usable() {
			total = total.Plus(n.capacity)
		}
		for counter, applies := range map[*int]bool{&away: !n.connected, &unheard: !n.reported, &withdrawn: n.withdrawn} {
			if applies {
				*counter++
			}
		}
	}
	if total != s.total || away != s.away || unheard != s.unheard || withdrawn != s.withdrawn {
		t.Fatalf("counted %v %d %d %d, and found %v %d %d %d", s.total, s.away, s.unheard, s.withdrawn, total, away, unheard, withdrawn)
	}
	for _, a := range s.apps {
		held := map[int32]int{}
		for _, c := range a.containers {
			if !c.Master && c.state != stopping {
				held[c.AskId]++
			}
		}
		for id, count := range a.held {
			if held[id] != count {
				t.Fatalf("%s holds %d of ask %d and counts %d", a.id, held[id], id, count)
			}
		}
		if a.wants() && a.claim.position == 0 && !a.parked {
			t.Fatalf("%s wants something and has been forgotten", a.id)
		}
	}
	checkQueues(t, s)
}

func checkQueues(t *testing.T, s *Scheduler) {
	t.Helper()
	used := map[*account]Resources{}
	for _, c := range s.containers {
		if c.app != nil {
			for _, account := range c.app.accounts {
				used[account] = used[account].Plus(c.size)
			}
		}
	}
	for _, q := range s.queues {
		for _, c := range slices.AppendSeq([]*account{&q.account}, maps.Values(q.users)) {
			if c.used != used[c] {
				t.Fatalf("%s holds %v and counts %v", c.owner, used[c], c.used)
			}
		}
		if q.parent != nil && (len(q.line) > 0) != (q.claim.position > 0) {
			t.Fatalf("%s has %d in line, and the position %d", q.owner, len(q.line), q.claim.position)
		}
	}
}
