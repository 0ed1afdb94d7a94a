package web

import (
	"bytes"
	"net"
	"net/http"
	"runtime"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/rm"
)

func (s *server) getCluster(r *http.Request) (*api.Cluster, error) {
	cluster, err := s.RM.Cluster(r.Context())
	if err != nil {
		return nil, err
	}
	nodes, err := s.RM.Nodes(r.Context())
	return &api.Cluster{
		Leader:      cluster.Leader,
		Nodes:       cluster.Nodes,
		Capacity:    apps.Resources(cluster.Capacity),
		Used:        apps.Resources(cluster.Used),
		Platform:    platform(nodes),
		Builtins:    s.Jobs.Builtins(),
		SharedRoots: s.Jobs.SharedRoots(),
	}, err
}

// platform is the nodes', or until one has joined, this member's own.
func platform(nodes []rm.Node) string {
	for _, node := range nodes {
		if node.State != rm.NodeLost && node.Platform != "" {
			return node.Platform
		}
	}
	return runtime.GOOS + "/" + runtime.GOARCH
}

func (s *server) listNodes(r *http.Request) (api.NodeList, error) {
	nodes, err := s.RM.Nodes(r.Context())
	list := api.NodeList{Nodes: make([]api.Node, len(nodes))}
	for i, node := range nodes {
		list.Nodes[i] = api.Node{
			ID:         node.ID,
			URL:        node.URL,
			State:      string(node.State),
			Problem:    node.Problem,
			Capacity:   apps.Resources(node.Capacity),
			Used:       apps.Resources(node.Used),
			Containers: node.Containers,
			Rack:       node.Rack,
			Labels:     node.Labels,
		}
	}
	return list, err
}

func (s *server) drainNode(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.RM.Drain(r.Context(), pathID(r)))
}

func (s *server) listMembers(r *http.Request) (api.MemberList, error) {
	members, err := s.RM.Members(r.Context())
	list := api.MemberList{Members: make([]api.Member, len(members))}
	for i, member := range members {
		list.Members[i] = api.Member{Address: member.Address, Leader: member.Leader, Voter: member.Voter, Reachable: member.Reachable}
	}
	return list, err
}

func (s *server) addMember(w http.ResponseWriter, r *http.Request) error {
	var member api.Member
	if err := readJSON(w, r, &member); err != nil {
		return err
	}
	if host, port, _ := net.SplitHostPort(member.Address); host == "" || port == "" {
		return api.CodeInvalid.Errorf("address is %.100q, but it must be the HOST:PORT of the new member's RPC port", member.Address)
	}
	return noContent(w, s.RM.AddMember(r.Context(), member.Address))
}

func (s *server) removeMember(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.RM.RemoveMember(r.Context(), mux.Vars(r)["address"]))
}

// getBackup takes the whole snapshot first, so that a failure can still be an answer.
func (s *server) getBackup(w http.ResponseWriter, r *http.Request) error {
	var backup bytes.Buffer
	if err := s.RM.Backup(r.Context(), &backup); err != nil {
		return err
	}
	return s.stream(w, r, binaryType, &backup)
}
