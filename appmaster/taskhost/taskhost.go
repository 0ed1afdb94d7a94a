// Package taskhost is the main process of a task container. It runs the
// attempts that its AppMaster sends, one at a time, each in a fresh process.
package taskhost

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/mrruntime/relay"
)

// The gRPC headers in which a task host introduces itself.
const (
	ContainerHeader = "weft-container"
	NodeURLHeader   = "weft-node-url"
)

// masterPatience outlasts the ResourceManager's, which normally ends a silent
// AppMaster's containers first.
var masterPatience = keepalive.ClientParameters{Time: 15 * time.Second, Timeout: 15 * time.Second}

// Main works until ctx ends, or the AppMaster dismisses this host or is gone.
// Those return nil, and the AppMaster blames no task for a clean exit.
//
// If an attempt's process is killed by someone else, Main reports nothing and
// returns plugin.ErrKilled: only the container's exit can tell whether memory
// ran out.
func Main(ctx context.Context) error {
	env, err := api.ReadContainerEnv()
	if err != nil {
		return err
	}
	job, err := ReadJob()
	if err != nil {
		return err
	}
	runner, err := NewRunner(env, job.Spec)
	if err != nil {
		return err
	}
	authority, err := auth.NewAuthority(env.ApplicationSecret)
	if err != nil {
		return err
	}
	address := os.Getenv(masterVariable)
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(credentials.NewTLS(authority.PeerTLS())),
		grpc.WithNoProxy(),
		grpc.WithKeepaliveParams(masterPatience),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return err
	}
	defer conn.Close()

	ctx = metadata.AppendToOutgoingContext(ctx, ContainerHeader, env.ContainerID, NodeURLHeader, env.NodeURL)
	for first := true; ; first = false {
		stream, err := mrpb.NewUmbilicalClient(conn).Work(ctx)
		if err != nil && first && ctx.Err() == nil {
			return fmt.Errorf("node %s cannot reach the job's AppMaster at %s: %s", env.NodeID, address, status.Convert(err).Message())
		}
		if err == nil {
			err = relay.Perform(ctx, stream, runner.Run)
		}
		switch code := status.Code(err); {
		case err == nil:
		case ctx.Err() != nil, code == codes.Aborted:
			return nil
		case code == codes.Unavailable, errors.Is(err, io.EOF):
			slog.Info("the AppMaster is gone", "cause", err)
			return nil
		default:
			return err
		}
	}
}
