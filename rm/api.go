package rm

import (
	"context"
	"io"
	"net/http"

	"github.com/weftmr/weft/api/platformpb"
)

// Server is one member. Methods with a context work only on the leader (see
// Forward); elsewhere they give ErrUnavailable. IDs may be spelled as a job's.
type Server struct{}

// Start runs a member until Close; ctx bounds only the start. A sole voter leads when Start returns.
func Start(ctx context.Context, config Config) (*Server, error) { return nil, ErrUnavailable }

// Close stops the member. Containers go on running.
func (s *Server) Close() error { return nil }

// Failed delivers the error that keeps this member from going on.
func (s *Server) Failed() <-chan error { return nil }

// Address is the RPC address.
func (s *Server) Address() string { return "" }

// Ready is nil while this member knows a leader. It works on any member.
func (s *Server) Ready() error { return nil }

// Forward serves with handler on the leader, and proxies to the leader's elsewhere. Call it once.
// Without a leader it answers 503 {"code":"unavailable","message"}.
func (s *Server) Forward(handler http.Handler) http.Handler { return handler }

// Submit records an application, or attaches to the running or succeeded one with its key.
func (s *Server) Submit(ctx context.Context, spec *platformpb.ApplicationSpec) (app Application, attached bool, err error) {
	return
}

// CheckFit gives the ErrTooLarge that Submit would, and creates nothing.
func (s *Server) CheckFit(ctx context.Context, master, largest *platformpb.Resources) error {
	return nil
}

// LookupKey returns the application that a submission would attach to, or ErrNotFound.
func (s *Server) LookupKey(ctx context.Context, user, key, requestID string) (app Application, err error) {
	return
}

// Application returns one, live or from history.
func (s *Server) Application(ctx context.Context, id string) (app Application, err error) { return }

// Wait returns the application once its revision differs or it is FINISHED, or else ctx's error.
func (s *Server) Wait(ctx context.Context, id string, revision uint64) (app Application, err error) {
	return
}

// Applications lists a page; next is the following page's After, or "".
func (s *Server) Applications(ctx context.Context, page Page) (apps []Application, next string, err error) {
	return
}

// Kill fixes the outcome as KILLED, without waiting for FINISHED. It may be repeated.
func (s *Server) Kill(ctx context.Context, id, reason string) (app Application, err error) { return }

// Nodes lists nodes by ID.
func (s *Server) Nodes(ctx context.Context) ([]Node, error) { return nil, nil }

// WaitForNodes returns once count nodes are running.
func (s *Server) WaitForNodes(ctx context.Context, count int) error { return nil }

// Drain asks a node to leave once its work is done.
func (s *Server) Drain(ctx context.Context, nodeID string) error { return nil }

// Cluster sums up the cluster.
func (s *Server) Cluster(ctx context.Context) (Cluster, error) { return Cluster{}, nil }

// Members lists the ResourceManagers.
func (s *Server) Members(ctx context.Context) ([]Member, error) { return nil, nil }

// AddMember adds the empty member that is running at address.
func (s *Server) AddMember(ctx context.Context, address string) error { return nil }

// RemoveMember removes the member with this address.
func (s *Server) RemoveMember(ctx context.Context, address string) error { return nil }

// Backup writes the replicated state.
func (s *Server) Backup(ctx context.Context, w io.Writer) error { return nil }

// Restore takes over the unfinished applications in another cluster's backup, and returns their IDs.
func (s *Server) Restore(ctx context.Context, r io.Reader) ([]string, error) { return nil, nil }
