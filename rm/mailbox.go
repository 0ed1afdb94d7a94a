package rm

import (
	"context"
	"sync"
)

// mailbox is a queue whose sender never waits, so that the loop never does.
type mailbox[T any] struct {
	mu     sync.Mutex
	items  []T
	filled chan struct{}
}

func newMailbox[T any]() *mailbox[T] { return &mailbox[T]{filled: make(chan struct{}, 1)} }

func (m *mailbox[T]) put(item T) {
	m.mu.Lock()
	m.items = append(m.items, item)
	m.mu.Unlock()
	select {
	case m.filled <- struct{}{}:
	default:
	}
}

func (m *mailbox[T]) takeAll() []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	items := m.items
	m.items = nil
	return items
}

// deliver hands over the items in order, until that fails or ctx ends.
func (m *mailbox[T]) deliver(ctx context.Context, take func(T) error) error {
	for {
		select {
		case <-m.filled:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for _, item := range m.takeAll() {
			if err := take(item); err != nil {
				return err
			}
		}
	}
}

// signal wakes those waiting for a change. Whatever guards the thing that
// changes guards it too.
type signal struct{ fired chan struct{} }

func (s *signal) wait() <-chan struct{} {
	if s.fired == nil {
		s.fired = make(chan struct{})
	}
	return s.fired
}

func (s *signal) awaited() bool { return s.fired != nil }

func (s *signal) fire() {
	if s.fired != nil {
		close(s.fired)
		s.fired = nil
	}
}
