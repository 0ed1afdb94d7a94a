package quorum

import (
	"context"
	"net"
	"strings"
	"time"

	"github.com/hashicorp/raft"
)

// A member's Raft address is ID@HOST:PORT. The host is resolved at each dial,
// so it may be a DNS name. The ID becomes part of the ALPN protocol, because
// Raft itself never checks who answers: without it, a member that had lost its
// directory would vote and acknowledge in the name of the one it used to be.
func raftAddress(id, address string) raft.ServerAddress {
	return raft.ServerAddress(id + "@" + address)
}

func splitAddress(server raft.ServerAddress) (id, address string) {
	id, address, _ = strings.Cut(string(server), "@")
	return id, address
}

func raftProtocol(id string) string { return "weft-raft/1/" + id }

// streamLayer implements raft.StreamLayer.
type streamLayer struct {
	net.Listener
	port *Port
	self raft.ServerAddress
}

func (s streamLayer) Addr() net.Addr { return advertised(s.self) }

func (s streamLayer) Dial(server raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(s.port.ctx, timeout)
	defer cancel()
	id, address := splitAddress(server)
	return s.port.Dial(ctx, address, raftProtocol(id))
}

type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }
