// Package appclient is the Go client for writing an AppMaster of any kind.
//
// An AppMaster states its demand, launches a command in each container that it
// is granted, and finishes the application when their exits say it is done:
//
//	env, err := api.ReadContainerEnv()
//	...
//	client, err := appclient.Connect(env)
//	...
//	defer client.Close()
//	client.SetDemand(&platformpb.Demand{Asks: []*platformpb.Ask{{Id: 1, Resources: size, Total: 1}}})
//	for {
//		event, err := client.Next(ctx)
//		if err != nil {
//			return err
//		}
//		if granted := event.GetGranted(); granted != nil {
//			client.Launch(granted.Id, &platformpb.LaunchSpec{Command: []string{"date"}})
//		}
//		if event.GetExit() != nil {
//			return client.Finish(ctx, platformpb.Outcome_SUCCEEDED, "")
//		}
//	}
//
// The client hides failovers. It finds each new leader and tells it all that it
// needs to know, sends the heartbeats, and delivers each grant and each exit
// once. While there is no leader, calls that return an error wait for one, and
// containers run on.
package appclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/leader"
	"github.com/weftmr/weft/api/platformpb"
)

// ErrSuperseded means that the application has ended or has a newer AppMaster.
// This one must exit without changing anything more.
var ErrSuperseded = errors.New("this AppMaster no longer speaks for its application")

var errClosed = errors.New("the AppMaster's client is closed")

// Client is one AppMaster's link to the cluster. It is safe for concurrent use,
// but only one goroutine may call Next. A message given to it must not be
// changed afterwards.
type Client struct {
	leader *leader.Client
	ledger *ledger
	life   context.Context
	end    context.CancelCauseFunc
}

// Connect returns at once, and registers with the leader in the background.
func Connect(env *api.ContainerEnv) (*Client, error) {
	trust, err := api.ClientTLS(env.Certificate)
	if err != nil {
		return nil, err
	}
	members, err := leader.New(leader.Config{Addresses: strings.Split(env.ResourceManagers, ","), TLS: trust, Token: env.Token})
	if err != nil {
		return nil, err
	}
	c := &Client{leader: members, ledger: newLedger()}
	c.life, c.end = context.WithCancelCause(context.Background())
	go func() { c.end(c.call(c.life, c.converse)) }()
	return c, nil
}

// Close ends the link. Unless Finish came first, the cluster takes this
// AppMaster to have failed, and starts another.
func (c *Client) Close() {
	c.end(errClosed)
	c.leader.Close()
}

// Spec returns what was submitted: the application's name and labels, this
// AppMaster's own command, variables and files, and the largest container.
func (c *Client) Spec(ctx context.Context) (*platformpb.ApplicationSpec, error) {
	return unary(ctx, c, platformpb.MasterServiceClient.GetSpec, new(platformpb.Done))
}

// Next waits for the next event. The first is a ClusterView. Every grant is
// followed in the end by its exit, whether it was launched, released or lost.
func (c *Client) Next(ctx context.Context) (*platformpb.MasterEvent, error) {
	for c.life.Err() == nil {
		if event := c.ledger.nextEvent(); event != nil {
			return event, nil
		}
		select {
		case <-c.ledger.received:
		case <-c.life.Done():
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return nil, context.Cause(c.life)
}

// SetDemand replaces the demand. Its totals count the containers already held,
// so lower them before a Release that is not to be made up for.
func (c *Client) SetDemand(demand *platformpb.Demand) { c.ledger.setDemand(demand) }

// Launch starts a command in a granted container. A failure arrives as its exit,
// and so does a launch that a failover overtakes: the grant is then LOST.
func (c *Client) Launch(containerID string, spec *platformpb.LaunchSpec) {
	c.ledger.launch(containerID, spec)
}

// Release stops a container, or hands back a grant that was not launched.
func (c *Client) Release(containerID string) { c.ledger.release(containerID) }

// MaxDetailBytes keeps a report within what a ResourceManager accepts.
const MaxDetailBytes = 1_000_000

// Report replaces what the cluster shows of the application's progress. Its
// detail must not exceed MaxDetailBytes.
func (c *Client) Report(report *platformpb.MasterReport) { c.ledger.setReport(report) }

// PutFile stores a file for later attempts and the finalizer. Files never
// change: a name that exists keeps its first content.
func (c *Client) PutFile(ctx context.Context, name string, content []byte) error {
	_, err := unary(ctx, c, platformpb.MasterServiceClient.PutFile, &platformpb.File{Name: name, Content: content})
	return err
}

// GetFile reads a stored file. The error for a missing one matches fs.ErrNotExist.
func (c *Client) GetFile(ctx context.Context, name string) ([]byte, error) {
	file, err := unary(ctx, c, platformpb.MasterServiceClient.GetFile, &platformpb.FileName{Name: name})
	if status.Code(err) == codes.NotFound {
		return nil, &fs.PathError{Op: "get", Path: name, Err: fs.ErrNotExist}
	}
	return file.GetContent(), err
}

// ListFiles returns the stored names that start with prefix, in order.
func (c *Client) ListFiles(ctx context.Context, prefix string) ([]string, error) {
	list, err := unary(ctx, c, platformpb.MasterServiceClient.ListFiles, &platformpb.FileName{Name: prefix})
	return list.GetNames(), err
}

// Commit records a decision that will be carried out even if this AppMaster
// dies. It returns ErrSuperseded if a kill came first.
func (c *Client) Commit(ctx context.Context, decision string) error {
	_, err := unary(ctx, c, platformpb.MasterServiceClient.Commit, &platformpb.CommitDecision{Decision: decision})
	return err
}

// Finish fixes the outcome, unless a kill or a newer attempt came first. The
// AppMaster must then exit at once; the cluster stops its other containers.
func (c *Client) Finish(ctx context.Context, outcome platformpb.Outcome, diagnostics string) error {
	request := &platformpb.FinishRequest{Outcome: outcome, Diagnostics: strings.ToValidUTF8(diagnostics, "\uFFFD")}
	_, err := unary(ctx, c, platformpb.MasterServiceClient.Finish, request)
	if errors.Is(err, ErrSuperseded) {
		return nil // The call's own effect may overtake its reply.
	}
	return err
}

func unary[Request, Reply any](
	ctx context.Context, c *Client,
	method func(platformpb.MasterServiceClient, context.Context, Request, ...grpc.CallOption) (Reply, error),
	request Request,
) (reply Reply, err error) {
	err = c.call(ctx, func(ctx context.Context, service platformpb.MasterServiceClient) (err error) {
		reply, err = method(service, ctx, request)
		return err
	})
	return reply, err
}

// call runs do against the leader, for as long as both ctx and the client last.
func (c *Client) call(ctx context.Context, do func(context.Context, platformpb.MasterServiceClient) error) error {
	if c.life.Err() != nil {
		return context.Cause(c.life)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	err := c.leader.Do(ctx, func(ctx context.Context, conn grpc.ClientConnInterface) error {
		return do(ctx, platformpb.NewMasterServiceClient(conn))
	})
	if status.Code(err) == codes.FailedPrecondition {
		c.end(fmt.Errorf("%w: %s", ErrSuperseded, status.Convert(err).Message()))
	}
	if err != nil && c.life.Err() != nil {
		return context.Cause(c.life)
	}
	return err
}
