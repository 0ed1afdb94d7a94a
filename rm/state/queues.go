package state

import (
	"bytes"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/queues"
)

// Queues returns the tree of queues. Every undecided application is in one of its leaves.
func (m *Machine) Queues() queues.Tree {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.queues
}

// NoSuchQueue is the error for a queue that is not in the tree.
func NoSuchQueue(name string) error { return fmt.Errorf("queue %.100q was %w", name, ErrNotFound) }

func (m *Machine) changeQueues(change *statepb.ChangeQueues) error {
	configured := change.ConfigurationSha256
	if len(configured) > 0 && bytes.Equal(configured, m.queuesConfigured) {
		return nil // what was changed since then stands
	}
	remove := change.Remove
	for _, name := range remove {
		if m.queues.Get(name) == nil {
			return NoSuchQueue(name)
		}
	}
	if change.Replace {
		for _, q := range m.queues {
			remove = append(remove, q.Name)
		}
	}
	changed, err := m.queues.Change(change.Put, remove)
	if err != nil {
		return err
	}
	for _, app := range m.sortedApplications() {
		if name := app.Spec.GetQueue(); app.Outcome == platformpb.Outcome_UNDECIDED && changed.CheckLeaf(name) != nil {
			return fmt.Errorf("%w: queue %s cannot be removed or divided while %s is in it; move that, kill it or let it end",
				queues.ErrInvalid, name, app.Id)
		}
	}
	if m.queues = changed; len(configured) > 0 {
		m.queuesConfigured = configured
	}
	return nil
}

func (m *Machine) setQueueSecret(secret *statepb.QueueSecret) error {
	q := proto.CloneOf(m.queues.Get(secret.Queue))
	if q == nil {
		return NoSuchQueue(secret.Queue)
	}
	if q.Secrets == nil {
		q.Secrets = map[string][]byte{}
	}
	if q.Secrets[secret.Name] = secret.Sealed; len(secret.Sealed) == 0 {
		delete(q.Secrets, secret.Name)
	}
	changed, err := m.queues.With(q)
	if err == nil {
		m.queues = changed
	}
	return err
}

func (m *Machine) move(app *platformpb.Application, queue string) error {
	if app.Outcome != platformpb.Outcome_UNDECIDED {
		return TooLate(app)
	}
	// A move is about scheduling. The job must still reach what it has staged,
	// and its owner may have no right to the new queue's secrets.
	if name := queues.Canonical(queue); name != app.Spec.Queue {
		app.Spec.Secrets = m.queues.SecretsOf(app.Spec)
		app.Spec.Queue, app.Spec.Moved = name, true
	}
	return m.queues.CheckLeaf(queue)
}

func setPriority(app *platformpb.Application, priority int32) error {
	if app.Outcome != platformpb.Outcome_UNDECIDED {
		return TooLate(app)
	}
	app.Spec.Priority = priority
	return nil
}
