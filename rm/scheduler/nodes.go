package scheduler

import (
	"fmt"
	"net/url"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
)

type node struct {
	id, host, rack string
	pool           *pool
	// slot is its place in its pool, and number that in a nodeSet.
	slot, number int
	incarnation  uint64
	// A grant never takes used past capacity. masters and leaving, which is
	// stopping, are parts of used.
	capacity, used, masters, leaving Resources
	containers                       containerSet
	// kept is reserved for the rest of this round.
	kept Resources
	// closedBy is an application that waits for AppMasters to leave this node.
	closedBy *application

	reported  bool // in this term
	connected bool
	withdrawn bool // unhealthy or draining
}

func (n *node) usable() bool { return n.connected && !n.withdrawn }

func (n *node) load() float64 { return n.used.shareOf(n.capacity) }

// suits takes nil for no node.
func (n *node) suits(labels api.Selector) bool {
	return n != nil && n.usable() && labels.Matches(n.pool.labels)
}

func (n *node) hasRoom(size Resources) bool { return size.Fits(n.offer(freeNow).Minus(n.kept)) }

// locate files a node under its labels and names.
func (s *Scheduler) locate(n *node, report *platformpb.NodeReport) {
	n.host, n.rack = "", report.GetRack()
	if address, err := url.Parse(report.GetUrl()); err == nil {
		n.host = address.Hostname()
	}
	for _, name := range n.names() {
		s.hosts[name] = append(s.hosts[name], n)
	}
	s.pools.add(n, report.GetLabels())
}

func (s *Scheduler) dislocate(n *node) {
	for _, name := range n.names() {
		if s.hosts[name] = slices.DeleteFunc(s.hosts[name], func(other *node) bool { return other == n }); len(s.hosts[name]) == 0 {
			delete(s.hosts, name)
		}
	}
	s.pools.remove(n)
}

func (n *node) names() []string {
	if n.host == "" || n.host == n.id {
		return []string{n.id}
	}
	return []string{n.id, n.host}
}

// ExpectNode names a node that an earlier leader knew. What runs there is
// presumed alive until the node reports or is lost.
func (s *Scheduler) ExpectNode(id string) {
	if s.nodes[id] == nil {
		n := &node{id: id}
		s.numbering.add(n)
		s.nodes[id] = n
		s.locate(n, nil)
		s.away++
		s.unheard++
	}
}

// NodeReported is the first event on a node's stream, and the whole truth
// about that node: a container that it leaves out is gone.
func (s *Scheduler) NodeReported(report *platformpb.NodeReport) {
	s.ExpectNode(report.NodeId)
	n := s.nodes[report.NodeId]
	s.changeNode(n, func() {
		n.reported, n.connected, n.withdrawn = true, true, isWithdrawn(report.Status)
		n.incarnation, n.capacity = report.Incarnation, ResourcesOf(report.Capacity)
		s.dislocate(n)
		s.locate(n, report)
	})

	listed, exited := map[string]bool{}, map[string]bool{}
	for _, exit := range report.Exits {
		exited[exit.ContainerId] = true
	}
	for _, c := range report.Containers {
		listed[c.Id] = true
	}
	for _, c := range n.containers.byID() {
		switch {
		case exited[c.Id]:
		case !listed[c.Id]:
			s.end(c, platformpb.ContainerExit_LOST, fmt.Sprintf("the grant is void: node %s reconnected without it", n.id))
		case c.state == stopping:
			s.sendStop(c)
		}
	}
	for _, c := range report.Containers {
		if s.containers[c.Id] == nil {
			s.adopt(n, c, exited[c.Id])
		}
	}
	for _, exit := range report.Exits {
		s.ContainerExited(n.id, exit)
	}
	for _, id := range report.Applications {
		if a := s.apps[id]; a != nil {
			a.visited.add(n)
		} else {
			s.sendRelease(n.id, id)
		}
	}
}

// adopt accounts for a container that this scheduler did not know. It goes on
// running only if its AppMaster may yet claim it.
func (s *Scheduler) adopt(n *node, grant *platformpb.Container, exited bool) {
	a := s.apps[grant.ApplicationId]
	claimable := a != nil && a.master != nil && !a.greeted && !a.stopping &&
		!grant.Master && grant.ApplicationAttempt == a.attempt
	if exited && !claimable {
		return
	}
	c := s.track(grant, n, a, running)
	if !claimable {
		s.disown(c, "no running AppMaster holds it")
	}
}

// NodeStatusChanged takes a node out of service, or puts it back.
func (s *Scheduler) NodeStatusChanged(id string, status *platformpb.NodeStatus) {
	if n := s.nodes[id]; n != nil && n.withdrawn != isWithdrawn(status) {
		s.changeNode(n, func() { n.withdrawn = !n.withdrawn })
	}
}

func isWithdrawn(status *platformpb.NodeStatus) bool {
	return status.GetProblem() != "" || status.GetDraining()
}

// NodeDisconnected voids the node's unlaunched grants. What runs there goes on.
func (s *Scheduler) NodeDisconnected(id string) {
	n := s.nodes[id]
	if n == nil {
		return
	}
	s.changeNode(n, func() { n.connected = false })
	for _, c := range n.containers.byID() {
		if c.state == granted {
			s.end(c, platformpb.ContainerExit_LOST, fmt.Sprintf("the grant is void: node %s disconnected", id))
		}
	}
}

// NodeLost gives up on a node and all that was on it.
func (s *Scheduler) NodeLost(id string) {
	n := s.nodes[id]
	if n == nil {
		return
	}
	s.changeNode(n, func() { n.connected, n.withdrawn, n.reported = false, false, true })
	for _, a := range s.admitted {
		// Having visited counts too, since the Demand that names the node may be on its way.
		if a.greeted && (a.visited.has(n) || slices.Contains(a.dataNodes, id)) {
			s.sendNodeLost(a, id)
		}
	}
	for _, c := range n.containers.byID() {
		s.end(c, platformpb.ContainerExit_LOST, fmt.Sprintf("node %s was lost", id))
	}
	for _, a := range s.apps {
		a.visited.remove(n)
	}
	s.dislocate(n)
	s.numbering.remove(n)
	delete(s.nodes, id)
	s.away--
}

// changeNode keeps what is derived from a node's condition in step with it.
func (s *Scheduler) changeNode(n *node, change func()) {
	before := *n
	change()
	if before.usable() {
		s.total = s.total.Minus(before.capacity)
	}
	if n.usable() {
		s.total = s.total.Plus(n.capacity)
	}
	if before.connected {
		s.away++
	}
	if n.connected {
		s.away--
	}
	if before.withdrawn {
		s.withdrawn--
	}
	if n.withdrawn {
		s.withdrawn++
	}
	if n.reported && !before.reported {
		s.unheard--
	}
	for _, c := range n.containers {
		if c.app != nil {
			c.app.giveBackStale = true
		}
	}
	n.pool.update(n)
	s.roomChanged = true
}

// NodeUsage returns what is granted on a node, and in how many containers.
func (s *Scheduler) NodeUsage(id string) (Resources, int) {
	if n := s.nodes[id]; n != nil {
		return n.used, len(n.containers)
	}
	return Resources{}, 0
}
