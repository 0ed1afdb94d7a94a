package mr

import (
	"iter"
	"math/bits"

	"github.com/weftmr/weft/mrruntime/mr/internal/spaces"
)

// Words yields the parts of text between runs of ASCII white space. They are
// slices of text, and live as long as it does.
func Words(text []byte) iter.Seq[[]byte] {
	// The edges of words come from a bit mask of 64 bytes at a time, since a
	// branch on each byte would be mispredicted at every word's end.
	return func(yield func([]byte) bool) {
		start, spaceBefore := -1, uint64(1)
		for base := 0; base <= len(text); base += 64 {
			mask := spaces.Mask(text[base:])
			edges := mask ^ (mask<<1 | spaceBefore)
			spaceBefore = mask >> 63
			for edges != 0 {
				if start < 0 {
					start = base + bits.TrailingZeros64(edges)
					if edges &= edges - 1; edges == 0 {
						break
					}
				}
				end := base + bits.TrailingZeros64(edges)
				edges &= edges - 1
				if !yield(text[start:end:end]) {
					return
				}
				start = -1
			}
		}
	}
}
