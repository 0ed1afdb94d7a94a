package rm

import (
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/quorum"
)

// Application is an application's record with what only the leader knows of
// it. Its messages are shared and must not be changed.
type Application struct {
	*platformpb.Application
	// Report is the AppMaster's latest. It is nil until this leader has had
	// one, and once the application is FINISHED.
	Report *platformpb.MasterReport
	// Waiting says, with numbers, what the application is waiting for, if anything.
	Waiting string
	// Containers lists those that are granted or running.
	Containers []*platformpb.Container
	// SpentSoFar becomes the record's Spent.
	SpentSoFar *platformpb.Resources
	// Revision changes whenever the record, Report or Waiting does, and is never zero.
	Revision uint64

	// Secrets is set for a Finalizer, as Server.Secrets gives it.
	Secrets map[string]string
}

// Page selects applications, newest first.
type Page struct {
	// After is the ID of the last application of the page before.
	After string
	// Limit defaults to 100.
	Limit int
	// Unfinished leaves out finished applications, and so reads no history.
	Unfinished bool
	// Match, if set, picks the applications to list.
	Match func(*platformpb.Application) bool
}

// NodeState says whether a node gets work.
type NodeState string

// The states of a node. Only a running one gets new containers.
const (
	NodeRunning   NodeState = "RUNNING"
	NodeUnhealthy NodeState = "UNHEALTHY"
	NodeDraining  NodeState = "DRAINING"
	// NodeDisconnected has no stream to this leader, and has not yet timed out.
	NodeDisconnected NodeState = "DISCONNECTED"
	NodeLost         NodeState = "LOST"
)

// Node describes a NodeManager.
type Node struct {
	ID, URL string
	// Platform is GOOS/GOARCH.
	Platform string
	State    NodeState
	// Problem is why the node is unhealthy.
	Problem        string
	Capacity, Used *platformpb.Resources
	Containers     int
	Rack           string
	Labels         []string
	// LastHeard is zero if this leader has not heard from the node.
	LastHeard time.Time
}

// Cluster sums up the cluster.
type Cluster struct {
	// Timestamp is the one in the cluster's application IDs.
	Timestamp int64
	// Leader is the leading member's address.
	Leader string
	// Nodes, Capacity and Used leave out lost nodes.
	Nodes          int
	Capacity, Used *platformpb.Resources
	// LargestNode has the most of each resource that any node has, lost or not.
	LargestNode *platformpb.Resources
}

// Member describes a ResourceManager.
type Member = quorum.Member
