package simulation

import (
	"slices"
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/scheduler"
)

type node struct {
	w           *world
	id          string
	capacity    scheduler.Resources
	up          bool
	incarnation uint64
	stream      *stream
	// containers holds those whose exit has not been acknowledged.
	containers map[string]*container
	// outputs holds the digests of map output on this node's disk, by attempt.
	outputs map[string]uint64
}

type container struct {
	*platformpb.Container
	node *node
	// dead is set when it exits or its node crashes.
	dead bool
	exit *platformpb.ContainerExit
	// onDeath is set for an AppMaster.
	onDeath func()
}

func newNode(w *world, id string) *node {
	slots := int64(1 + w.rand.IntN(4))
	return &node{
		w: w, id: id, stream: new(stream), outputs: map[string]uint64{},
		capacity: scheduler.Resources{MemoryMB: max(slots, 2)*taskMB + 2*masterMB, Millicores: slots * 1000},
	}
}

func (w *world) node(id string) *node {
	return w.nodes[slices.IndexFunc(w.nodes, func(n *node) bool { return n.id == id })]
}

func (n *node) boot() {
	n.w.log("%s boots with %v", n.id, n.capacity)
	n.up, n.containers = true, map[string]*container{}
	n.incarnation++
	n.connect()
}

func (n *node) connect() {
	s := &stream{w: n.w}
	n.stream = s
	report := &platformpb.NodeReport{NodeId: n.id, Incarnation: n.incarnation, Capacity: n.capacity.Proto()}
	for _, c := range inOrder(n.containers) {
		report.Containers = append(report.Containers, c.Container)
		if c.exit != nil {
			report.Exits = append(report.Exits, c.exit)
		}
	}
	s.toRM(func() { n.w.rm.nodeReported(s, report) })
}

func (n *node) reconnect() {
	n.w.log("%s loses its stream", n.id)
	n.stream.broken = true
	n.w.rm.nodeDisconnected(n.id)
	if n.up {
		n.connect()
	}
}

// crash takes the node away for a time that may or may not be noticed.
func (n *node) crash() {
	if !n.up {
		return
	}
	n.w.log("%s crashes", n.id)
	n.up = false
	for _, c := range inOrder(n.containers) {
		c.die()
	}
	if n.w.oneIn(2) {
		clear(n.outputs)
	}
	n.reconnect()
	n.w.after(n.w.upTo(3*nodeTimeout), n.boot)
}

func (n *node) loseMapOutput() {
	n.w.log("%s loses its map output", n.id)
	clear(n.outputs)
}

func (n *node) crashContainer() {
	if containers := inOrder(n.containers); len(containers) > 0 {
		pick(n.w, containers).crash()
	}
}

func (n *node) obey(command *platformpb.NodeCommand) {
	switch body := command.Body.(type) {
	case *platformpb.NodeCommand_Start:
		n.start(body.Start.Container)
	case *platformpb.NodeCommand_Stop:
		if c := n.containers[body.Stop.ContainerId]; c != nil {
			n.w.after(n.w.upTo(50*time.Millisecond), func() { c.end(platformpb.ContainerExit_STOPPED) })
		}
	case *platformpb.NodeCommand_AcknowledgeExit:
		delete(n.containers, body.AcknowledgeExit)
	}
}

func (n *node) start(grant *platformpb.Container) {
	n.w.require(n.containers[grant.Id] == nil, "%s was started twice", grant.Id)
	c := &container{Container: grant, node: n}
	n.containers[c.Id] = c
	var used scheduler.Resources
	for _, c := range n.containers {
		if !c.dead {
			used = used.Plus(scheduler.ResourcesOf(c.Resources))
		}
	}
	n.w.require(used.Fits(n.capacity), "%s runs %v, and has only %v", n.id, used, n.capacity)

	j := n.w.rm.jobs[c.ApplicationId]
	switch {
	case j == nil:
	case c.Master:
		startMaster(j, c)
	case j.master != nil:
		j.master.hostConnected(c)
	}
}

func (c *container) crash() {
	c.node.w.log("%s crashes", c.Id)
	c.end(platformpb.ContainerExit_EXITED)
}

func (c *container) end(reason platformpb.ContainerExit_Reason) {
	if c.dead {
		return
	}
	c.die()
	n := c.node
	c.exit = &platformpb.ContainerExit{ContainerId: c.Id, Reason: reason, ExitCode: 137}
	n.stream.toRM(func() { n.w.rm.scheduler.ContainerExited(n.id, c.exit) })
}

func (c *container) die() {
	if !c.dead && c.onDeath != nil {
		c.onDeath()
	}
	c.dead = true
}
