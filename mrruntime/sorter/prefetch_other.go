//go:build !amd64

package sorter

import "runtime"

// prefetch brings into the cache the span bytes, at most two cache lines'
// worth, after each offset. No load waits for another, so the misses overlap.
func prefetch(memory []byte, offsets []int, span int) {
	var sum byte
	last := len(memory) - 1
	for _, at := range offsets {
		sum += memory[min(at, last)] + memory[min(at+span/2, last)] + memory[min(at+span, last)]
	}
	runtime.KeepAlive(sum)
}
