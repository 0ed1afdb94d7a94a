// Hotkey sends every line to one key, and hashes the values in their order.
package main

import (
	"iter"

	"github.com/weftmr/weft/mrruntime/mr"
)

func main() { mr.Main(mr.New("hotkey", mr.Map(toOneKey), mr.Reduce(hash))) }

func toOneKey(_ *mr.Context, _ int64, line []byte, emit mr.Emit[string, []byte]) error {
	emit("all", line)
	return nil
}

func hash(_ *mr.Context, key string, values iter.Seq[[]byte], emit mr.Emit[string, uint64]) error {
	var sum uint64
	for value := range values {
		for _, b := range value {
			sum = 31*sum + uint64(b)
		}
	}
	emit(key, sum)
	return nil
}
