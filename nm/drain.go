package nm

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/weftmr/weft/api/platformpb"
)

// Drain stops the node from getting work, then waits until its containers have
// ended and the applications with data here are released. If ctx ends first, it
// stops the containers and returns an error. Either way, call Close next.
func (m *Manager) Drain(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.running, cancel)()

	m.log.Info("draining")
	m.update(func() { m.draining = true })
	err := m.awaitIdle(ctx)
	if m.running.Err() != nil {
		return err
	}
	m.evict("its node was drained")
	m.markDrained()
	return err
}

// Drained is closed when a drain is over, also one that an operator asked for
// through the cluster. The daemon should then call Close and exit.
func (m *Manager) Drained() <-chan struct{} { return m.drained }

func (m *Manager) drainForOperator() {
	var already bool
	if m.update(func() { already, m.draining = m.draining, true }); already {
		return
	}
	ctx, cancel := context.WithTimeout(m.running, m.cfg.DrainTimeout)
	defer cancel()
	if err := m.Drain(ctx); err != nil {
		m.log.Warn("the drain was cut short", "error", err)
	}
}

func (m *Manager) awaitIdle(ctx context.Context) error {
	for {
		var live int
		var applications []string
		changed := m.view(func() {
			live, applications = m.liveCountLocked(), slices.Collect(maps.Keys(m.applications))
		})
		needed := slices.DeleteFunc(applications, func(id string) bool { return !holdsFiles(m.dir.application(id)) })
		if live == 0 && len(needed) == 0 {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return fmt.Errorf("node %s left with %d containers running and the data of %d applications: %w", m.node.ID, live, len(needed), ctx.Err())
		}
	}
}

// evict ends every container, as a loss that its application is not to blame for.
func (m *Manager) evict(why string) {
	m.update(func() {
		m.evicting = why
		for _, t := range m.containers {
			t.stop(&stopCause{platformpb.ContainerExit_LOST, why})
		}
	})
	m.await(m.running, func() bool { return m.liveCountLocked() == 0 })
}
