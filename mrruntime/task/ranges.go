package task

import (
	"bytes"
	"math/bits"
	"sort"

	"github.com/weftmr/weft/mrruntime/sorter"
)

// byteRanges finds a key's place among cut points in byte order. It compares
// the eight bytes after what all the cut points share, as numbers and without
// branches, which random keys would mispredict at every level.
type byteRanges struct {
	cuts   [][]byte
	shared []byte
	// heads is padded with the largest number to one less than a power of two.
	heads []uint64
}

func newByteRanges(cuts [][]byte) *byteRanges {
	r := &byteRanges{cuts: cuts, heads: make([]uint64, 1<<bits.Len(uint(len(cuts)))-1)}
	if len(cuts) > 1 {
		for r.shared = cuts[0]; !bytes.HasPrefix(cuts[len(cuts)-1], r.shared); {
			r.shared = r.shared[:len(r.shared)-1]
		}
	}
	for i := range r.heads {
		r.heads[i] = ^uint64(0)
		if i < len(cuts) {
			r.heads[i] = sorter.Head(cuts[i][len(r.shared):])
		}
	}
	return r
}

// partition counts the cut points that are not above key.
func (r *byteRanges) partition(key []byte) int {
	below := 0
	if len(r.shared) == 0 || bytes.HasPrefix(key, r.shared) {
		h := sorter.Head(key[len(r.shared):])
		for step := (len(r.heads) + 1) / 2; step > 0; step /= 2 {
			_, less := bits.Sub64(r.heads[below+step-1], h, 0)
			below += step & -int(less)
		}
		if below == len(r.cuts) || r.heads[below] != h {
			return below
		}
	}
	rest := r.cuts[below:]
	return below + sort.Search(len(rest), func(i int) bool { return bytes.Compare(key, rest[i]) < 0 })
}
