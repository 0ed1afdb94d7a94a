package daemon

import (
	"context"
	"time"

	"github.com/weftmr/weft/internal/store"
)

// openStore keeps trying for StoreWait, since a store that starts together with
// the cluster may not yet answer, or not yet have its bucket.
func (c *ResourceManagerConfig) openStore(ctx context.Context) (*store.Store, error) {
	deadline := time.Now().Add(c.StoreWait)
	for {
		opened, err := store.Open(ctx, c.StoreRoot)
		if err == nil || time.Now().After(deadline) {
			return opened, err
		}
		c.Log.Warn("waiting for the store", "error", err)
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(time.Second):
		}
	}
}
