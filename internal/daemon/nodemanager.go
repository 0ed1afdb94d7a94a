package daemon

import (
	"context"

	"github.com/weftmr/weft/mrruntime/shuffle"
	"github.com/weftmr/weft/nm"
)

// StartNodeManager is nm.Start for a node that serves the shuffle.
func StartNodeManager(ctx context.Context, config nm.Config) (*nm.Manager, error) {
	config.Services = map[string]nm.Service{shuffle.Route: shuffle.Serve}
	return nm.Start(ctx, config)
}
