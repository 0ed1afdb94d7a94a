package storage

import (
	"context"
	"slices"
)

const (
	// firstChunk is fetched for a read that follows no other.
	firstChunk = 256 << 10
	// peekBytes at the start of a file may be only a look at what kind it is.
	peekBytes = 64
	// smallestChunk is for each of very many runs.
	smallestChunk = 64 << 10
	// largestChunk is a part, of which SeaweedFS reads all to serve any range.
	largestChunk = firstPartBytes
)

// run fetches ahead of reads that go in order, further the longer they have
// gone on, so a sample or a footer costs little more than its own bytes.
type run struct {
	reader *s3Reader
	// Span is what is expected to be read.
	Span
	// At most count chunks of chunkBytes are held.
	count, chunkBytes int64
	// sure is set if all of the span will be read, so there is no need to start slowly.
	sure bool
	// began is where reading in order did.
	began int64
	// chunks adjoin.
	chunks []*chunk
	// spare is the memory of a chunk that has been read.
	spare []byte
}

type chunk struct {
	Span
	cancel context.CancelFunc
	// data is filled, or err set, once done is closed.
	done chan struct{}
	data []byte
	err  error
}

// newRun divides its memory into at least so many chunks, if it can.
func (r *s3Reader) newRun(span Span, memory, fewestChunks int64) *run {
	size := int64(largestChunk)
	for size > smallestChunk && size*fewestChunks > memory {
		size /= 2
	}
	return &run{reader: r, Span: span, count: max(memory/size, 1), chunkBytes: size}
}

// held is empty if there are no chunks.
func (r *run) held() Span {
	if len(r.chunks) == 0 {
		return Span{-1, -1}
	}
	return Span{r.chunks[0].Start, r.chunks[len(r.chunks)-1].End}
}

// keepsAll reports that the rest of the file is held, so no chunk need make room.
func (r *run) keepsAll() bool { return r.held().End == r.reader.file.Size }

// chunkAt returns the chunk that holds an offset in a read, and tops up those after it.
func (r *run) chunkAt(offset int64, read Span) *chunk {
	if held := r.held(); !held.contains(offset) && offset != held.End {
		r.drop(len(r.chunks))
		r.began = offset
	}
	for len(r.chunks) > 0 && r.chunks[0].End <= offset && !r.keepsAll() {
		r.drop(1)
	}
	lead := max(read.Start-r.began, 0)
	if r.sure && max(r.began-r.Start, r.Start-r.began) < firstChunk && read.End-r.began > peekBytes {
		lead = r.chunkBytes
	}
	size := min(max(lead, read.End-offset, firstChunk), r.chunkBytes)
	fileSize := r.reader.file.Size
	limit := min(max(read.End, min(offset+lead*r.count, r.End)), fileSize)
	for next := max(r.held().End, offset); next < limit && int64(len(r.chunks)) < r.count; next = r.held().End {
		boundary := next - next%largestChunk + largestChunk
		expected := r.End
		if next >= expected {
			expected = next + firstChunk
		}
		end := min(next+size, boundary, max(expected, limit), fileSize)
		r.chunks = append(r.chunks, r.reader.fetch(Span{next, end}, r.spare))
		r.spare = nil
	}
	return r.chunks[slices.IndexFunc(r.chunks, func(c *chunk) bool { return c.contains(offset) })]
}

func (r *run) drop(count int) {
	for _, c := range r.chunks[:count] {
		c.cancel()
		select {
		case <-c.done:
			r.spare = c.data
		default:
		}
	}
	clear(r.chunks[:count])
	r.chunks = r.chunks[count:]
}

func (r *run) release() {
	r.drop(len(r.chunks))
	r.spare = nil
}
