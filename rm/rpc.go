package rm

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	toleader "github.com/weftmr/weft/api/leader"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/rm/quorum"
	"github.com/weftmr/weft/rm/state"
)

const (
	// writeBufferBytes is small because a round of scheduling may write to every connection at once.
	writeBufferBytes = 4 << 10
	// readAheadBytes bounds what one stream has waiting for the loop, in which a
	// message takes at least messageOverheadBytes.
	readAheadBytes       = 64 << 10
	messageOverheadBytes = 256
)

var errReplaced = fmt.Errorf("%w: a newer stream has replaced this one", ErrUnavailable)

func (s *Server) serveRPC() {
	s.rpc = grpc.NewServer(
		grpc.Creds(handshaken{insecure.NewCredentials()}),
		grpc.MaxRecvMsgSize(maxMessageBytes),
		grpc.StaticStreamWindowSize(toleader.Window),
		grpc.StaticConnWindowSize(toleader.Window),
		grpc.ReadBufferSize(0), // TLS has its own, and a second would be most of a node's cost in memory
		grpc.WriteBufferSize(writeBufferBytes),
		grpc.WaitForHandlers(true),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
			response, err := handle(ctx, request)
			return response, toStatus(err)
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return toStatus(handle(service, stream))
		}),
	)
	platformpb.RegisterNodeServiceServer(s.rpc, nodeService{server: s})
	platformpb.RegisterMasterServiceServer(s.rpc, masterService{server: s})
	listener := s.port.Listen("h2", quorum.Anyone)
	s.workers.Go(func() { _ = s.rpc.Serve(listener) }) // ends when the port closes
}

// handshaken tells gRPC of the TLS handshake that the port has done.
type handshaken struct {
	credentials.TransportCredentials
}

func (handshaken) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return conn, credentials.TLSInfo{State: conn.(*tls.Conn).ConnectionState()}, nil
}

// toStatus makes every error that is not known to be final one to retry.
func toStatus(err error) error {
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	code := codes.Unavailable
	switch {
	case errors.Is(err, auth.ErrBadToken):
		code = codes.Unauthenticated
	case errors.Is(err, state.ErrSuperseded), errors.Is(err, ErrTooLate), errors.Is(err, ErrNotFound):
		code = codes.FailedPrecondition
	case errors.Is(err, ErrInvalid):
		code = codes.InvalidArgument
	case errors.Is(err, errNoSuchFile):
		code = codes.NotFound
	}
	return status.Error(code, err.Error())
}

// session is the loop's end of one stream. A nil one drops what it is sent.
type session[Out any] struct {
	outbox *mailbox[*Out]
	ctx    context.Context
	cancel context.CancelCauseFunc
	// farewell tells closed that the peer ended the stream on purpose.
	farewell bool
}

func (s *session[Out]) send(message *Out) {
	if s != nil {
		s.outbox.put(message)
	}
}

func (s *session[Out]) close(cause error) {
	if s != nil {
		s.cancel(cause)
	}
}

// peer handles one stream's messages, on the loop.
type peer[In, Out any] interface {
	// open takes the first message, and must close any earlier session of the same peer.
	open(*session[Out], *In) error
	receive(*In) error
	// closed follows every open that succeeded.
	closed(*session[Out])
}

// converse runs a stream until either side or the term ends it.
func converse[In, Out any](l *leader, stream grpc.BidiStreamingServer[In, Out], p peer[In, Out]) error {
	s := &session[Out]{outbox: newMailbox[*Out]()}
	s.ctx, s.cancel = context.WithCancelCause(l.ctx)
	defer s.cancel(nil)
	go func() { s.cancel(listen(l, stream, p, s)) }()
	return s.outbox.deliver(s.ctx, stream.Send)
}

func listen[In, Out any](l *leader, stream grpc.BidiStreamingServer[In, Out], p peer[In, Out], s *session[Out]) error {
	message, err := stream.Recv()
	if err != nil {
		return err
	}
	var refusal error
	if err := l.inspect(s.ctx, func() { refusal = p.open(s, message) }); err != nil || refusal != nil {
		return cmp.Or(err, refusal)
	}
	defer l.post(func() { p.closed(s) })
	// Reading ahead lets a burst share one round of scheduling, and its answers one write.
	for {
		for ahead := 0; ahead < readAheadBytes; {
			message, err := stream.Recv()
			if err != nil {
				s.farewell = errors.Is(err, io.EOF)
				return cmp.Or(l.catchUp(s.ctx), err)
			}
			ahead += messageOverheadBytes + proto.Size(any(message).(proto.Message))
			l.arrivals.put(func() {
				if s.ctx.Err() != nil {
					return
				}
				if refusal := p.receive(message); refusal != nil {
					s.cancel(refusal)
				}
			})
		}
		if err := l.catchUp(s.ctx); err != nil {
			return err
		}
	}
}

// catchUp waits until the loop has handled all that has arrived.
func (l *leader) catchUp(ctx context.Context) error {
	done := make(chan struct{})
	l.arrivals.put(func() { close(done) })
	return l.await(ctx, done)
}
