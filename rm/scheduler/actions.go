package scheduler

import "github.com/weftmr/weft/api/platformpb"

// Action is something the caller must do, in the order given. A message for a
// peer that has no stream may be dropped: its next report or hello makes up for it.
type Action interface{ action() }

// ToNode sends a command to a NodeManager.
type ToNode struct {
	NodeID  string
	Command *platformpb.NodeCommand
}

// ToMaster sends an event to an application's current AppMaster.
type ToMaster struct {
	ApplicationID string
	Event         *platformpb.MasterEvent
}

// MasterGranted answers RequestMaster. The caller records the attempt, then calls Launch.
type MasterGranted struct {
	Container *platformpb.Container
}

// MasterExited ends an attempt. The caller records that, then calls
// RequestMaster or StopApplication; until then the node remembers the exit.
type MasterExited struct {
	Container *platformpb.Container
	Exit      *platformpb.ContainerExit
}

// Stopped answers StopApplication: no container is left, and the application is forgotten.
type Stopped struct {
	ApplicationID string
}

func (ToNode) action()        {}
func (ToMaster) action()      {}
func (MasterGranted) action() {}
func (MasterExited) action()  {}
func (Stopped) action()       {}

func (s *Scheduler) emit(action Action) { s.actions = append(s.actions, action) }

func (s *Scheduler) sendStart(c *container, spec *platformpb.LaunchSpec) {
	start := &platformpb.StartContainer{Container: c.Container, Spec: spec}
	s.emit(ToNode{c.NodeId, &platformpb.NodeCommand{Body: &platformpb.NodeCommand_Start{Start: start}}})
}

func (s *Scheduler) sendStop(c *container) {
	stop := &platformpb.StopContainer{ContainerId: c.Id, Reason: c.stopReason}
	s.emit(ToNode{c.NodeId, &platformpb.NodeCommand{Body: &platformpb.NodeCommand_Stop{Stop: stop}}})
}

func (s *Scheduler) sendAcknowledgement(nodeID, containerID string) {
	s.emit(ToNode{nodeID, &platformpb.NodeCommand{Body: &platformpb.NodeCommand_AcknowledgeExit{AcknowledgeExit: containerID}}})
}

func (s *Scheduler) sendRelease(nodeID, appID string) {
	s.emit(ToNode{nodeID, &platformpb.NodeCommand{Body: &platformpb.NodeCommand_ReleaseApplication{ReleaseApplication: appID}}})
}

func (s *Scheduler) sendGrant(c *container) {
	s.emit(ToMaster{c.ApplicationId, &platformpb.MasterEvent{Body: &platformpb.MasterEvent_Granted{Granted: c.Container}}})
}

func (s *Scheduler) sendExit(a *application, exit *platformpb.ContainerExit) {
	s.emit(ToMaster{a.id, &platformpb.MasterEvent{Body: &platformpb.MasterEvent_Exit{Exit: exit}}})
}

func (s *Scheduler) sendNodeLost(a *application, nodeID string) {
	s.emit(ToMaster{a.id, &platformpb.MasterEvent{Body: &platformpb.MasterEvent_NodeLost{NodeLost: nodeID}}})
}

func (s *Scheduler) sendGiveBack(a *application, ids []string) {
	giveBack := &platformpb.GiveBack{ContainerIds: ids}
	s.emit(ToMaster{a.id, &platformpb.MasterEvent{Body: &platformpb.MasterEvent_GiveBack{GiveBack: giveBack}}})
}
