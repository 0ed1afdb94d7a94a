package daemon

import (
	"context"
	"os"
	"path/filepath"

	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/mrruntime/shuffle"
	"github.com/weftmr/weft/nm"
)

// StartNodeManager is nm.Start for a node that serves the shuffle.
func StartNodeManager(ctx context.Context, config nm.Config) (*nm.Manager, error) {
	config.Services = map[string]nm.Service{shuffle.Route: shuffle.Serve}
	return nm.Start(ctx, config)
}

// StopContainers ends the containers of a NodeManager that is not running.
func StopContainers(ctx context.Context, dir string) error {
	entries, _ := os.ReadDir(filepath.Join(dir, "containers"))
	for _, entry := range entries {
		if orphan, err := container.Recover(filepath.Join(dir, "containers", entry.Name())); err == nil {
			orphan.Stop()
			if _, err := orphan.Wait(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
