package scheduler

import "fmt"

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
		return fmt.Sprintf("waiting for an AppMaster container of %v: %s", a.masterSize, s.whyNoMaster(a))
	}
	for _, k := range a.asks {
		if unmet := a.unmet(k); unmet > 0 {
			return fmt.Sprintf("waiting for %s of %v: %s", count(unmet, "container"), k.size, s.whyNoRoom(a, k.size))
		}
	}
	return ""
}

func (s *Scheduler) whyNoMaster(a *application) string {
	_, _, admissible := s.next(a)
	switch {
	case admissible || s.index.find(besideMasters, a.masterSize, anyNode) == nil:
		return s.whyNoRoom(a, a.masterSize)
	case s.tooManyCoordinators(a):
		return fmt.Sprintf("AppMasters hold %v, and may take only half of the cluster's %v", s.coordinators, s.total)
	}
	largest := a.largest
	for size := range s.largest {
		largest = largest.Max(size)
	}
	return fmt.Sprintf("it would leave no room for tasks of %v; beside the %s now running, no node has more than %v",
		largest, count(len(s.admitted), "AppMaster"), s.index.most(besideMasters))
}

func (s *Scheduler) whyNoRoom(a *application, size Resources) string {
	switch {
	case len(s.nodes) == 0:
		return "the cluster has no nodes"
	case s.total == Resources{}:
		return fmt.Sprintf("no node is in service (%d disconnected, %d unhealthy or draining)", s.away, s.withdrawn)
	case s.index.find(whenEmpty, size, anyNode) == nil:
		return fmt.Sprintf("no node in service is large enough; none has more than %v", s.index.most(whenEmpty))
	case s.index.find(whenEmpty, size, a.accepts) == nil:
		return fmt.Sprintf("the application avoids %s, and no other is large enough", count(len(a.avoid), "node"))
	case s.index.find(besideMasters, size, anyNode) == nil:
		return fmt.Sprintf("beside the %s now running, no node has more than %v",
			count(len(s.admitted), "AppMaster"), s.index.most(besideMasters))
	case s.index.find(freeNow, size, anyNode) == nil:
		return fmt.Sprintf("no node has more than %v free; this application holds %.0f%% of the cluster",
			s.index.most(freeNow), 100*a.share)
	}
	return fmt.Sprintf("the nodes with room are avoided, or kept for applications that hold less than its %.0f%% of the cluster", 100*a.share)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
