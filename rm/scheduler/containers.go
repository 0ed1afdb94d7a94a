package scheduler

import (
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
)

type containerState int

const (
	granted containerState = iota // its node has not been told
	running
	stopping
)

type container struct {
	*platformpb.Container
	size Resources
	node *node
	// app is nil if the application is unknown.
	app        *application
	state      containerState
	stopReason string
	// positions are those in the containerSets.
	positions [2]int
	// born orders containers by age.
	born      uint64
	preempted bool
	// disowned means that nobody is to hear of its exit.
	disowned bool
}

// pendingExit is one that the node must remember until it is acknowledged.
type pendingExit struct {
	nodeID string
	exit   *platformpb.ContainerExit
}

// track starts accounting for a container.
func (s *Scheduler) track(grant *platformpb.Container, n *node, a *application, state containerState) *container {
	c := &container{Container: grant, size: ResourcesOf(grant.Resources), node: n, app: a, state: state, born: s.nextTurn()}
	s.containers[c.Id] = c
	n.containers.add(c, ofNode)
	n.used = n.used.Plus(c.size)
	if c.Master {
		n.masters = n.masters.Plus(c.size)
	}
	n.pool.update(n)
	if a == nil {
		return c
	}
	a.containers.add(c, ofApplication)
	if c.Master {
		a.mastersUsed = a.mastersUsed.Plus(c.size)
	} else {
		a.used = a.used.Plus(c.size)
		a.tasks++
		a.held[c.AskId]++
		a.giveBackStale = true
	}
	s.requeue(a)
	return c
}

// untrack frees a container's resources.
func (s *Scheduler) untrack(c *container) {
	n, a := c.node, c.app
	c.letGo()
	delete(s.containers, c.Id)
	n.containers.remove(c, ofNode)
	n.used, n.leaving = n.used.Minus(c.size), n.leaving.Minus(c.size)
	if c.Master {
		n.masters = n.masters.Minus(c.size)
		s.roomChanged = true
	}
	n.pool.update(n)
	s.changed = true
	if a == nil {
		return
	}
	a.containers.remove(c, ofApplication)
	a.leaving = a.leaving.Minus(c.size)
	if c.Master {
		a.mastersUsed = a.mastersUsed.Minus(c.size)
	} else {
		a.used = a.used.Minus(c.size)
		a.tasks--
	}
	s.requeue(a)
}

// letGo marks a container as leaving, and stops it counting toward its ask.
func (c *container) letGo() {
	if c.state == stopping {
		return
	}
	c.state, c.node.leaving = stopping, c.node.leaving.Plus(c.size)
	if a := c.app; a != nil {
		a.leaving = a.leaving.Plus(c.size)
		if !c.Master {
			a.held[c.AskId]--
			a.parked = false
		}
	}
}

// Launch starts a granted container. It ignores a grant that is used or void.
func (s *Scheduler) Launch(appID, containerID string, spec *platformpb.LaunchSpec) {
	if c := s.containers[containerID]; c != nil && c.ApplicationId == appID && c.state == granted {
		c.state = running
		c.app.visited.add(c.node)
		s.sendStart(c, spec)
	}
}

// Release stops a task's container, or takes back its grant. An exit follows either way.
func (s *Scheduler) Release(appID, containerID string) {
	if c := s.containers[containerID]; c != nil && c.ApplicationId == appID && !c.Master {
		s.stop(c, "its AppMaster released it")
	}
}

// Preempt stops a task's container at somebody's wish.
func (s *Scheduler) Preempt(appID, containerID, reason string) {
	if c := s.containers[containerID]; c != nil && c.ApplicationId == appID && !c.Master {
		s.preempt(c, reason)
	}
}

func (s *Scheduler) stop(c *container, reason string) {
	switch c.state {
	case granted:
		s.end(c, platformpb.ContainerExit_STOPPED, reason)
	case running:
		c.letGo()
		c.stopReason = reason
		s.sendStop(c)
		if c.app != nil {
			s.requeue(c.app)
		}
	}
}

func (s *Scheduler) preempt(c *container, reason string) {
	c.preempted = true
	s.stop(c, reason)
}

func (s *Scheduler) disown(c *container, reason string) {
	c.disowned = true
	s.stop(c, reason)
}

// ContainerExited may be repeated.
func (s *Scheduler) ContainerExited(nodeID string, exit *platformpb.ContainerExit) {
	c := s.containers[exit.ContainerId]
	if c != nil && c.NodeId != nodeID {
		return
	}
	if c == nil || !s.finish(c, pendingExit{nodeID, exit}) {
		s.sendAcknowledgement(nodeID, exit.ContainerId)
	}
}

// end finishes a container without word from its node. Ending a master ends its
// unlaunched grants, so a loop over containers may come to one that has gone.
func (s *Scheduler) end(c *container, reason platformpb.ContainerExit_Reason, diagnostics string) {
	if s.containers[c.Id] != c {
		return
	}
	s.finish(c, pendingExit{exit: &platformpb.ContainerExit{ContainerId: c.Id, Reason: reason, Diagnostics: diagnostics}})
}

// finish frees a container, and reports whether anyone is to hear of its exit.
func (s *Scheduler) finish(c *container, pending pendingExit) bool {
	s.untrack(c)
	if c.preempted && pending.exit.Reason == platformpb.ContainerExit_STOPPED {
		pending.exit = proto.CloneOf(pending.exit)
		pending.exit.Reason = platformpb.ContainerExit_PREEMPTED
	}
	a := c.app
	switch {
	case c.disowned:
		return false
	case c.Master:
		s.endAttempt(a)
		s.emit(MasterExited{c.Container, pending.exit})
	case a.greeted:
		s.sendExit(a, pending.exit)
	}
	a.exits[c.Id] = pending
	return true
}

// AcknowledgeExit lets the node forget an exit that the AppMaster has seen.
func (s *Scheduler) AcknowledgeExit(appID, containerID string) {
	if a := s.apps[appID]; a != nil {
		if nodeID := a.exits[containerID].nodeID; nodeID != "" {
			s.sendAcknowledgement(nodeID, containerID)
		}
		delete(a.exits, containerID)
	}
}

// acknowledgeExits forgets every exit but those of the containers given.
func (s *Scheduler) acknowledgeExits(a *application, except map[string]bool) {
	for _, pending := range inOrder(a.exits) {
		if id := pending.exit.ContainerId; !except[id] {
			s.AcknowledgeExit(a.id, id)
		}
	}
}

// Held sums up an application's containers.
func (s *Scheduler) Held(appID string) Resources {
	if a := s.apps[appID]; a != nil {
		return a.used.Plus(a.mastersUsed)
	}
	return Resources{}
}

// Containers lists an application's containers by ID.
func (s *Scheduler) Containers(appID string) []*platformpb.Container {
	a := s.apps[appID]
	if a == nil {
		return nil
	}
	var grants []*platformpb.Container
	for _, c := range a.containers.byID() {
		grants = append(grants, c.Container)
	}
	return grants
}
