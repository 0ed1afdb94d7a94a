package task

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestByteRangesCountTheCutsAtOrBelowAKey(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	key := func() []byte {
		k := []byte("shared/prefix")[:[]int{0, 6, 13, 13, 13}[random.IntN(5)]]
		for range random.IntN(12) {
			k = append(k, []byte{0, 0xff, 0xff, 'a'}[random.IntN(4)])
		}
		return k
	}
	for range 2000 {
		cuts := make([][]byte, random.IntN(10))
		for i := range cuts {
			cuts[i] = key()
		}
		slices.SortFunc(cuts, bytes.Compare)
		ranges := newByteRanges(cuts)
		for _, k := range append(slices.Clone(cuts), key(), key(), key(), bytes.Repeat([]byte{0xff}, 9)) {
			want := 0
			for want < len(cuts) && bytes.Compare(cuts[want], k) <= 0 {
				want++
			}
			if got := ranges.partition(k); got != want {
				t.Fatalf("%q among %q: got %d, want %d", k, cuts, got, want)
			}
		}
	}
}
