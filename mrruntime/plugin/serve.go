package plugin

import (
	"context"
	"io"
	"math"
	"os"
	"syscall"

	"github.com/hashicorp/go-hclog"
	goplugin "github.com/hashicorp/go-plugin"
	"google.golang.org/grpc"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/relay"
)

var launched = os.Getenv(handshake.MagicCookieKey) == handshake.MagicCookieValue

// Launched reports whether a host started this process, which must then Serve.
func Launched() bool { return launched }

// Serve answers the host's one call, and never returns: the host kills the
// process when it has the answer.
func Serve(job program.Program) {
	syscall.CloseOnExec(lifelineFD)
	syscall.CloseOnExec(socketDirFD)
	go dieWithHost()
	service := &server{job: job, stdout: os.Stdout, stderr: os.Stderr}
	goplugin.Serve(&goplugin.ServeConfig{
		HandshakeConfig: handshake,
		Plugins:         goplugin.PluginSet{pluginName: binding{server: service}},
		Logger:          hclog.New(&hclog.LoggerOptions{Level: hclog.Error}),
		GRPCServer: func(options []grpc.ServerOption) *grpc.Server {
			return grpc.NewServer(append(options, grpc.MaxRecvMsgSize(math.MaxInt32))...)
		},
	})
	os.Exit(1)
}

// dieWithHost takes the process's children along: the host made it the leader
// of a process group.
func dieWithHost() {
	_, _ = io.Copy(io.Discard, os.NewFile(lifelineFD, "lifeline"))
	_ = syscall.Kill(-os.Getpid(), syscall.SIGKILL)
}

type server struct {
	mrpb.UnimplementedProgramServer
	job            program.Program
	stdout, stderr *os.File
}

// handOver undoes go-plugin's changes to the process. It forwards os.Stdout and
// os.Stderr over gRPC, which loses the last words of a process that crashes; and
// its cookie would make a job that this one starts believe it has a host.
func (s *server) handOver() {
	os.Stdout, os.Stderr = s.stdout, s.stderr
	os.Unsetenv(handshake.MagicCookieKey)
}

func (s *server) Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	s.handOver()
	return s.job.Plan(storage.WithAccess(ctx, storage.ContainerAccess()), request)
}

func (s *server) Run(stream mrpb.Program_RunServer) error {
	s.handOver()
	return relay.Perform(stream.Context(), stream,
		func(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical) (*mrpb.Result, error) {
			return s.job.Run(storage.WithAccess(ctx, storage.ContainerAccess()), attempt, umbilical), nil
		})
}
