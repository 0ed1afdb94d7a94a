package scheduler

import (
	"cmp"
	"time"

	"github.com/weftmr/weft/api/platformpb"
)

// How long an ask passes up other nodes for a preferred host, and then for its rack.
const (
	hostDelay = time.Second
	rackDelay = 2 * time.Second
)

type preference struct {
	host, rack string
	left       int32
}

func preferencesOf(k *platformpb.Ask) []preference {
	var preferences []preference
	for _, p := range k.Preferences {
		preferences = append(preferences, preference{p.Host, p.Rack, p.Containers})
	}
	return preferences
}

// grantNear grants a container on the best node that has room, of which
// anywhere is one, or else holds out for a better.
func (s *Scheduler) grantNear(a *application, k *ask, anywhere *node) {
	open := func(n *node) bool { return n.hasRoom(k.size) && s.accepts(a, n) }
	n := anywhere
	switch {
	case a.wantsMaster && n == a.lastNode:
		n = cmp.Or(s.pools.find(freeNow, k.shape, func(n *node) bool { return n != a.lastNode && open(n) }), n)
	case len(k.preferences) > 0:
		if n = s.nearest(a, k, anywhere, open); n == nil {
			s.hold(a)
			return
		}
	}
	s.grant(a, k, n)
	// While room goes unused the delay is not started afresh, or a few busy
	// hosts could keep the rest of the cluster idle.
	if a.choosy && (!a.wants() || s.pools.find(freeNow, k.shape, open) == nil) {
		a.choosy = false
	}
}

// nearest returns nil while it is worth waiting, which it is only for a place
// where the container could run.
func (s *Scheduler) nearest(a *application, k *ask, anywhere *node, open func(*node) bool) *node {
	possible := func(n *node) bool { return n.suits(k.labels) && k.size.Fits(n.offer(besideMasters)) && s.accepts(a, n) }
	var best *node
	var served *preference
	var hostPossible bool
	racks := map[string]*preference{}
	for i := range k.preferences {
		p := &k.preferences[i]
		if p.left <= 0 {
			continue
		}
		racks[p.rack] = p
		for _, n := range s.hosts[p.host] {
			if racks[n.rack] = p; possible(n) {
				if hostPossible = true; open(n) && lessLoaded(best, n) == n {
					best, served = n, p
				}
			}
		}
	}
	delete(racks, "")
	inRack := func(n *node) bool { return racks[n.rack] != nil }

	switch {
	case best != nil:
	case hostPossible && s.patient(a, hostDelay):
		return nil
	case len(racks) == 0:
		return anywhere
	default:
		if best = s.pools.find(freeNow, k.shape, func(n *node) bool { return inRack(n) && open(n) }); best != nil {
			served = racks[best.rack]
		} else if s.pools.find(besideMasters, k.shape, func(n *node) bool { return inRack(n) && possible(n) }) != nil && s.patient(a, rackDelay) {
			return nil
		} else {
			return anywhere
		}
	}
	served.left--
	return best
}

// patient reports whether the application has passed up room for less than a delay.
func (s *Scheduler) patient(a *application, delay time.Duration) bool {
	if !a.choosy {
		a.choosy, a.choosySince = true, s.now
	}
	return s.now-a.choosySince < delay
}
