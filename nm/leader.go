package nm

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

const (
	minBackoff = 5 * time.Millisecond
	maxBackoff = 250 * time.Millisecond
	// Together these notice a hung leader within 1.5 s. gRPC's own keepalive
	// cannot be set below 10 s.
	pingInterval = 250 * time.Millisecond
	pingTimeout  = 1250 * time.Millisecond

	complaintInterval = 30 * time.Second
)

var errTurnTaken = errors.New("the node is talking to another member")

// followLeader gives each member a goroutine, so that one that hangs delays no
// other. Only the holder of the turn has a stream open.
func (m *Manager) followLeader() {
	turn := make(chan struct{}, 1)
	for _, address := range m.cfg.ResourceManagers {
		m.goroutines.Go(func() { m.followMember(address, turn) })
	}
}

func (m *Manager) followMember(address string, turn chan struct{}) {
	backoff, complained := minBackoff, time.Now()
	for m.running.Err() == nil {
		var connected bool
		if m.view(func() { connected = m.connected }); connected {
			m.await(m.running, func() bool { return !m.connected })
			backoff, complained = minBackoff, time.Now()
			continue
		}
		accepted, err := m.tryMember(address, turn)
		switch {
		case m.running.Err() != nil:
		case accepted:
			m.log.Warn("lost the leader", "address", address, "error", err)
			backoff, complained = minBackoff, time.Now()
		case time.Since(complained) > complaintInterval:
			m.log.Warn("found no leader; check the address and the cluster's secret", "address", address, "error", err)
			complained = time.Now()
		}
		sleep(m.running, backoff)
		backoff = min(2*backoff, maxBackoff)
	}
}

// tryMember dials afresh, which resolves the name again and drops a dead connection.
func (m *Manager) tryMember(address string, turn chan struct{}) (accepted bool, err error) {
	conn, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(credentials.NewTLS(m.cfg.Authority.PeerTLS())), grpc.WithNoProxy())
	if err != nil {
		return false, err
	}
	defer conn.Close()
	if err := ping(m.running, conn); err != nil {
		return false, err
	}
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
	case <-time.After(maxBackoff):
		return false, errTurnTaken
	case <-m.running.Done():
		return false, m.running.Err()
	}

	// The stream outlasts m.running by a moment, to deliver its last messages.
	ctx, hangUp := context.WithCancelCause(m.finishing)
	defer hangUp(nil)
	defer context.AfterFunc(m.running, func() {
		time.AfterFunc(farewellTimeout, func() { hangUp(nil) })
	})()
	go func() {
		for sleep(ctx, pingInterval) {
			if err := ping(ctx, conn); err != nil {
				hangUp(err)
			}
		}
	}()
	s := &session{Manager: m, address: address, hangUp: hangUp}
	hangUp(s.run(ctx, conn))
	return s.accepted, context.Cause(ctx)
}

// ping takes any answer, even that there is no health service, as a sign of life.
func ping(ctx context.Context, conn *grpc.ClientConn) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := grpc_health_v1.NewHealthClient(conn).Check(ctx, &grpc_health_v1.HealthCheckRequest{})
	switch status.Code(err) {
	case codes.DeadlineExceeded, codes.Unavailable, codes.Canceled:
		return fmt.Errorf("the member does not answer: %w", err)
	default:
		return nil
	}
}
