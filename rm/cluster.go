package rm

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weftmr/weft/rm/scheduler"
)

// Nodes lists the nodes by ID, including those lost in the last hour.
func (s *Server) Nodes(ctx context.Context) ([]Node, error) {
	var nodes []Node
	err := s.inspect(ctx, func(l *leader) { nodes = l.nodes() })
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	return nodes, err
}

func (l *leader) nodes() []Node {
	var nodes []Node
	for id, n := range l.roster.nodes {
		used, containers := l.scheduler.NodeUsage(id)
		nodes = append(nodes, Node{
			ID: id, URL: n.record.Url, Platform: n.record.Platform,
			State: n.state(), Problem: n.status.GetProblem(),
			Capacity: n.record.Capacity, Used: used.Proto(), Containers: containers,
			Rack: n.record.Rack, Labels: n.record.Labels, LastHeard: n.heardAt,
		})
	}
	return nodes
}

// WaitForNodes returns once count nodes are connected, even if some of them
// are unhealthy: an application that waits for those says why.
func (s *Server) WaitForNodes(ctx context.Context, count int) error {
	l, err := s.leading(ctx)
	for err == nil {
		var connected int
		var changed <-chan struct{}
		err = l.call(ctx, func() {
			changed = l.roster.joined.wait()
			for _, n := range l.roster.nodes {
				if n.session != nil {
					connected++
				}
			}
		})
		if err != nil || connected >= count {
			break
		}
		err = l.await(ctx, changed)
	}
	return err
}

// Drain gives a node no more work, and asks it to leave once its work is done.
func (s *Server) Drain(ctx context.Context, nodeID string) error {
	var refusal error
	err := s.inspect(ctx, func(l *leader) {
		switch n := l.roster.nodes[nodeID]; {
		case n == nil:
			refusal = fmt.Errorf("node %s was %w", nodeID, ErrNotFound)
		case n.session == nil:
			refusal = invalid("node %s is %s, so it cannot be told to drain", nodeID, n.state())
		default:
			l.drain(n)
		}
	})
	return cmp.Or(err, refusal)
}

// Cluster sums up the cluster.
func (s *Server) Cluster(ctx context.Context) (Cluster, error) {
	var cluster Cluster
	err := s.inspect(ctx, func(l *leader) { cluster = l.cluster() })
	return cluster, err
}

func (l *leader) cluster() Cluster {
	var used scheduler.Resources
	for id := range l.roster.nodes {
		onNode, _ := l.scheduler.NodeUsage(id)
		used = used.Plus(onNode)
	}
	sums := l.roster.sum("")
	return Cluster{
		Timestamp: l.server.machine.Timestamp(), Leader: l.config.Address,
		Nodes: sums.nodes, Capacity: sums.capacity.Proto(), Used: used.Proto(), LargestNode: sums.largest.Proto(),
	}
}

// Members lists the ResourceManagers.
func (s *Server) Members(ctx context.Context) ([]Member, error) { return s.group.Members(ctx) }

// AddMember takes in the member that is running, with an empty directory, at
// an address. It gets its vote once it has caught up.
func (s *Server) AddMember(ctx context.Context, address string) error {
	if err := s.group.Verify(ctx); err != nil {
		return err
	}
	return s.group.Add(ctx, address)
}

// RemoveMember removes the member at an address, unless that would lose the quorum.
func (s *Server) RemoveMember(ctx context.Context, address string) error {
	if err := s.group.Verify(ctx); err != nil {
		return err
	}
	return s.group.Remove(ctx, address)
}
