// Package counters names and adds up the counters of tasks and jobs.
package counters

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weftmr/weft/api/mrpb"
)

// Counter is safe for concurrent use.
type Counter struct{ value atomic.Int64 }

// Add adds n to the counter.
func (c *Counter) Add(n int64) { c.value.Add(n) }

// Value is the sum so far.
func (c *Counter) Value() int64 { return c.value.Load() }

// Set is a collection of counters, safe for concurrent use. The zero Set is empty.
type Set struct {
	mu       sync.Mutex
	counters map[Key]*Counter
}

// Get returns a counter, which starts at zero.
func (s *Set) Get(key Key) *Counter {
	counter, _ := s.GetBounded(key, math.MaxInt)
	return counter
}

// GetBounded is Get, except that a set with limit counters takes no more. It
// then returns a counter of no set, and false.
func (s *Set) GetBounded(key Key, limit int) (*Counter, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if counter := s.counters[key]; counter != nil {
		return counter, true
	}
	counter := new(Counter)
	if len(s.counters) >= limit {
		return counter, false
	}
	if s.counters == nil {
		s.counters = map[Key]*Counter{}
	}
	s.counters[key] = counter
	return counter, true
}

// Len is the number of counters.
func (s *Set) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.counters)
}

// AddAll adds a snapshot to the set.
func (s *Set) AddAll(snapshot []*mrpb.Counter) {
	for _, counter := range snapshot {
		s.Get(Key{counter.Group, counter.Name}).Add(counter.Value)
	}
}

// Snapshot returns the values, ordered by group and name.
func (s *Set) Snapshot() []*mrpb.Counter {
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot := make([]*mrpb.Counter, 0, len(s.counters))
	for key, counter := range s.counters {
		snapshot = append(snapshot, &mrpb.Counter{Group: key.Group, Name: key.Name, Value: counter.Value()})
	}
	slices.SortFunc(snapshot, func(a, b *mrpb.Counter) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name))
	})
	return snapshot
}

// Find returns a counter's value in a snapshot, or zero.
func Find(snapshot []*mrpb.Counter, key Key) int64 {
	for _, counter := range snapshot {
		if counter.Name == key.Name && counter.Group == key.Group {
			return counter.Value
		}
	}
	return 0
}
