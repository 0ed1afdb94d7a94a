// Package plugin puts a process boundary, hashicorp/go-plugin over gRPC, between
// the framework and a program.Program. A job's binary calls Serve; a host uses
// Command, which starts one process for each call.
//
// Only control crosses the boundary. The process's standard output and error
// belong to the job's code, and go to the host's log.
package plugin

import (
	"context"

	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/weftmr/weft/api/mrpb"
)

// Version is that of the protocol between a host and a job's binary.
const Version = 1

const (
	pluginName = "program"
	// lifelineFD is a pipe that only the host can write to, and never does. It
	// ends when the host does, however that comes about.
	lifelineFD = 3
	// socketDirFD is the directory in which the job makes its socket.
	socketDirFD = 4
)

var handshake = goplugin.HandshakeConfig{
	ProtocolVersion:  Version,
	MagicCookieKey:   "WEFT_PLUGIN",
	MagicCookieValue: "program",
}

// binding tells go-plugin about the Program service. A host's has no server.
type binding struct {
	goplugin.NetRPCUnsupportedPlugin
	server mrpb.ProgramServer
}

func (b binding) GRPCServer(_ *goplugin.GRPCBroker, server *grpc.Server) error {
	mrpb.RegisterProgramServer(server, b.server)
	return nil
}

func (binding) GRPCClient(_ context.Context, _ *goplugin.GRPCBroker, conn *grpc.ClientConn) (any, error) {
	return mrpb.NewProgramClient(conn), nil
}
