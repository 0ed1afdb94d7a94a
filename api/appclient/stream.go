package appclient

import (
	"context"
	"time"

	"github.com/weftmr/weft/api/platformpb"
)

// converse holds one stream to a leader until it breaks.
func (c *Client) converse(ctx context.Context, service platformpb.MasterServiceClient) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := service.Connect(ctx)
	if err != nil {
		return err
	}
	c.ledger.startOver()
	// The leader sets the real interval in its first event.
	heartbeat := time.NewTicker(time.Second)
	defer heartbeat.Stop()
	spoken := make(chan struct{})
	go func() {
		defer close(spoken)
		c.speak(ctx, stream, heartbeat.C)
	}()
	for {
		event, err := stream.Recv()
		if err != nil {
			// A lingering speaker would take messages meant for the next stream.
			cancel()
			<-spoken
			return err
		}
		if interval := event.GetCluster().GetHeartbeatMs(); interval > 0 {
			heartbeat.Reset(time.Duration(interval) * time.Millisecond)
		}
		c.ledger.receive(event)
	}
}

func (c *Client) speak(ctx context.Context, stream platformpb.MasterService_ConnectClient, heartbeat <-chan time.Time) {
	for {
		for _, message := range c.ledger.takeUnsent() {
			if stream.Send(message) != nil {
				return // Recv reports why.
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-heartbeat:
			c.ledger.repeatReport()
		case <-c.ledger.changed:
		}
	}
}
