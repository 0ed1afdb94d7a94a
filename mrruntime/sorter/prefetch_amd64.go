package sorter

// prefetch starts to bring into the cache the span bytes, at most two cache
// lines' worth, after each offset. Unlike a load, it never waits for them.
//
//go:noescape
func prefetch(memory []byte, offsets []int, span int)
