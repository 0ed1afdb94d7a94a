package leader

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// gRPC's own keepalive pings at most every 10 s, which is too slow to notice a
// paused leader. So a connection fails once it has been silent for silenceLimit,
// and probes see to it that a live member has something to say.
const (
	probeInterval = 400 * time.Millisecond
	silenceLimit  = 1500 * time.Millisecond
)

// impatientConn counts any byte as a sign of life, so a large transfer that
// delays the probes is not mistaken for a hang.
type impatientConn struct{ net.Conn }

func dialImpatient(ctx context.Context, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return impatientConn{conn}, nil
}

func (c impatientConn) Read(p []byte) (int, error) {
	if err := c.SetReadDeadline(time.Now().Add(silenceLimit)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func probe(ctx context.Context, conn *grpc.ClientConn) {
	ticker := time.NewTicker(probeInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			// Any answer will do, UNIMPLEMENTED included.
			_, _ = grpc_health_v1.NewHealthClient(conn).Check(ctx, new(grpc_health_v1.HealthCheckRequest))
		}
	}
}
