package task

import (
	"bytes"
	"math"
	"sort"

	"github.com/weftmr/weft/mrruntime/sorter"
)

// Keys says how a step's encoded keys are ordered, grouped and partitioned.
// Each constructor returns a function for use by one goroutine at a time.
type Keys struct {
	Hash func(key []byte) int32
	// Text spells a key for people.
	Text func(key []byte) string
	// NewOrder is nil for byte order.
	NewOrder func(fail func(error)) sorter.Order
	// NewPrefix, if set, groups and hashes keys by their start.
	NewPrefix func() func(key []byte) []byte
	// NewSameGroup, if set, says which neighbouring keys share a group.
	NewSameGroup func(fail func(error)) func(a, b []byte) bool
	// TotalOrder partitions by ranges of keys, which are planned from a sample.
	TotalOrder bool
	// CustomPartitioner means that the step's Code chooses the partitions.
	CustomPartitioner bool
}

// Order returns nil for byte order.
func (k Keys) Order(a *Attempt) sorter.Order {
	if k.NewOrder == nil {
		return nil
	}
	return k.NewOrder(a.Fail)
}

func (k Keys) comparator(a *Attempt) func(x, y []byte) int {
	if k.NewOrder == nil {
		return bytes.Compare
	}
	return k.Order(a).Comparator()
}

// sameGroup returns nil if only identical keys share a group.
func (k Keys) sameGroup(a *Attempt) func(x, y []byte) bool {
	switch {
	case k.NewPrefix != nil:
		prefix := k.NewPrefix()
		return func(x, y []byte) bool { return bytes.HasPrefix(y, prefix(x)) }
	case k.NewSameGroup != nil:
		return k.NewSameGroup(a.Fail)
	case k.NewOrder != nil:
		compare := k.comparator(a)
		return func(x, y []byte) bool { return compare(x, y) == 0 }
	}
	return nil
}

// Partitioner is not for a CustomPartitioner. Only maps know the ranges of a TotalOrder.
func (k Keys) Partitioner(a *Attempt) func(key []byte) int {
	reducers := uint32(a.Spec.Reducers)
	byHash := func(key []byte) int { return int(uint32(k.Hash(key)&math.MaxInt32) % reducers) }
	switch {
	case reducers == 1:
		return func([]byte) int { return 0 }
	case k.TotalOrder:
		return k.rangePartitioner(a)
	case k.NewPrefix != nil:
		prefix := k.NewPrefix()
		return func(key []byte) int { return byHash(prefix(key)) }
	}
	return byHash
}

// rangePartitioner sends a key that equals a cut point to the higher partition,
// and with it the rest of the cut point's group.
func (k Keys) rangePartitioner(a *Attempt) func(key []byte) int {
	cuts, compare, sameGroup := a.Spec.CutPoints, k.comparator(a), k.sameGroup(a)
	if k.NewOrder == nil && sameGroup == nil {
		return newByteRanges(cuts).partition
	}
	return func(key []byte) int {
		partition := sort.Search(len(cuts), func(i int) bool { return compare(key, cuts[i]) < 0 })
		for partition < len(cuts) && sameGroup(cuts[partition], key) {
			partition++
		}
		return partition
	}
}
