// Package nm is the NodeManager.
package nm

import (
	"context"
	"errors"

	"github.com/weftmr/weft/api/platformpb"
)

// Manager is a running NodeManager.
type Manager struct{}

// Start adopts the containers in cfg.Dir, opens the HTTPS port and returns,
// connecting in the background. The context governs only the start.
func Start(ctx context.Context, cfg Config) (*Manager, error) { return nil, errors.ErrUnsupported }

// ID names the node. It is the same after a restart.
func (m *Manager) ID() string { return "" }

// URL is the node's HTTPS address.
func (m *Manager) URL() string { return "" }

// Ready is closed once a ResourceManager has first accepted the node.
func (m *Manager) Ready() <-chan struct{} { return nil }

// Drain stops the node from getting work, then waits until its containers have ended and the
// applications with data here are released. If ctx ends first, it stops the containers and says so.
func (m *Manager) Drain(ctx context.Context) error { return nil }

// Drained is closed when a drain, also one that an operator asked for, is complete.
func (m *Manager) Drained() <-chan struct{} { return nil }

// Close waits for log uploads and leaves. Containers run on unless the node is embedded.
func (m *Manager) Close() error { return nil }

// DetectCapacity returns what this machine can offer to containers.
func DetectCapacity() (*platformpb.Resources, error) { return nil, nil }
