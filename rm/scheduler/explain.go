package scheduler

import (
	"fmt"
	"slices"

	"github.com/weftmr/weft/api"
)

// Explain says what an application is waiting for, or "" if it has all it wants.
func (s *Scheduler) Explain(appID string) string {
	a := s.apps[appID]
	switch {
	case a == nil:
		return ""
	case a.stopping && len(a.containers) > 0:
		return fmt.Sprintf("waiting for %s to stop", count(len(a.containers), "container"))
	case a.stopping:
		return fmt.Sprintf("waiting for %s to report", count(s.unheard, "node"))
	case a.wantsMaster:
		return fmt.Sprintf("waiting for an AppMaster container of %v: %s%s", a.masterAsk.shape, s.whyNoMaster(a), a.queue.remedy())
	}
	for k := range a.unmetAsks {
		return fmt.Sprintf("waiting for %s of %v: %s%s", count(a.unmet(k), "container"), k.shape, s.whyNoRoom(a, k.shape), a.queue.remedy())
	}
	return ""
}

func (q *queue) remedy() string {
	if !q.starved {
		return ""
	}
	return fmt.Sprintf("; %s holds %v of its guaranteed %v, and preempts borrowers after %v", q.owner, q.used, q.guaranteed, q.grace)
}

func (s *Scheduler) whyNoMaster(a *application) string {
	size := a.masterAsk.size
	why := s.refusal(a)
	switch {
	case why == nil:
		return s.whyNoRoom(a, a.masterAsk.shape)
	case why.taker != nil:
		return fmt.Sprintf("it was preempted for %s, which must start first", why.taker.id)
	case why.overHalf:
		c := why.account
		return fmt.Sprintf("AppMasters already hold %v, and no more start once they have half of the %v open to %s", c.coordinators, c.limit, c.owner)
	case why.account != nil:
		return why.account.atLimit(size)
	case !s.pools.has(besideMasters, a.masterAsk.shape):
		return s.whyNoRoom(a, a.masterAsk.shape)
	}
	if i := slices.IndexFunc(a.largest, func(sh shape) bool { return !s.pools.has(whenEmpty, sh) }); i >= 0 {
		return fmt.Sprintf("its tasks need %v, and %s", a.largest[i], s.whyNoRoom(a, a.largest[i]))
	}
	for _, n := range s.closed {
		if a.behind(n.closedBy) && n.suits(a.masterAsk.labels) && size.Fits(n.offer(besideMasters)) && s.leavesRoom(a, n) {
			return fmt.Sprintf("node %s takes no more AppMasters until %s, which is ahead, has started", n.id, n.closedBy.id)
		}
	}
	var largest Resources
	for sh := range s.largest {
		largest = largest.Max(sh.size)
	}
	for _, sh := range a.largest {
		largest = largest.Max(sh.size)
	}
	return fmt.Sprintf("it would leave no room for tasks of %v; %s", largest, s.besideMasters(a.masterAsk.labels))
}

func (s *Scheduler) whyNoRoom(a *application, sh shape) string {
	largest := s.pools.most(whenEmpty, sh.labels)
	switch limit := a.limiting(sh.size); {
	case len(s.nodes) == 0:
		return "the cluster has no nodes"
	case s.total == Resources{}:
		return fmt.Sprintf("no node is in service (%d disconnected, %d unhealthy or draining)", s.away, s.withdrawn)
	case largest == Resources{}:
		return fmt.Sprintf("none of the %s in the cluster is in service with such labels", count(len(s.nodes), "node"))
	case sh.size.Lacks(largest) != "":
		return "no node in service has any " + sh.size.Lacks(largest)
	case !s.pools.has(whenEmpty, sh):
		return fmt.Sprintf("no node in service is large enough; none has more than %v", largest)
	case !a.wantsMaster && s.pools.find(whenEmpty, sh, func(n *node) bool { return s.accepts(a, n) }) == nil:
		return fmt.Sprintf("the application avoids %s, and no other is large enough", count(len(a.avoid), "node"))
	case limit != nil:
		return limit.atLimit(sh.size)
	case !s.pools.has(besideMasters, sh):
		return s.besideMasters(sh.labels)
	case !s.pools.has(freeNow, sh):
		free := s.pools.most(freeNow, sh.labels)
		if name := sh.size.Lacks(free); name != "" {
			return fmt.Sprintf("no node has any %s free, of %d in the cluster; %s", name, s.total.named.get(name), a.standing())
		}
		return fmt.Sprintf("no node has more than %v free; %s", free, a.standing())
	case a.choosy && s.now-a.choosySince < rackDelay:
		return fmt.Sprintf("the nodes near its data are full, and it holds out for them for up to %v", rackDelay)
	}
	return "what room there is, is avoided or kept for applications ahead of it; " + a.standing()
}

func (s *Scheduler) besideMasters(labels api.Selector) string {
	return fmt.Sprintf("beside the %s now running, no node has more than %v", count(len(s.admitted), "AppMaster"), s.pools.most(besideMasters, labels))
}

func (c *account) atLimit(size Resources) string {
	if size.Fits(c.limit.Minus(c.used)) {
		return fmt.Sprintf("%s holds %v, and keeps the rest of %s for an application ahead of it", c.owner, c.used, c.limitName)
	}
	return fmt.Sprintf("%s is at %s: %s", c.owner, c.limitName, size.shortage(c.used, c.limit))
}

func (a *application) standing() string {
	standing := fmt.Sprintf("this application holds %.0f%% of the cluster", 100*min(a.share, 1)) // some may be on nodes out of service
	var ahead int
	for _, other := range a.queue.line {
		if other.before(&a.claim) {
			ahead++
		}
	}
	if ahead > 0 {
		standing += fmt.Sprintf(", and is behind %s in %s", count(ahead, "other"), a.queue.owner)
	}
	return standing
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
