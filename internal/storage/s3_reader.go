package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	smallestChunk = 256 << 10
	// largestChunk is a part, of which SeaweedFS reads all to serve any range.
	largestChunk = firstPartBytes
	// fewestChunks are fetched at once, since one connection to S3 is slow.
	fewestChunks = 4
	// overreadBytes spares a request for the end of a range's last record.
	overreadBytes = 16 << 10
	// chunkTries counts only the answers that break off with nothing gained.
	chunkTries   = 4
	chunkTimeout = 2 * time.Minute
)

// s3Reader reads one version of an object.
// It fetches ahead of a reader that goes in order, further the longer that has
// gone on, so a sample or a footer costs little more than its own bytes.
type s3Reader struct {
	ctx  context.Context
	s3   *s3FS
	at   address
	file File

	mu sync.Mutex
	// chunks adjoin, and the first holds the last position read.
	chunks []*chunk
	// runStart is where reading in order began, and aheadEnd where it should end.
	runStart, aheadEnd int64
	// runExpected is set until reading has come near expectedAt.
	runExpected bool
	expectedAt  int64
	// spare is the memory of a chunk that has been read.
	spare []byte
	// found is set once a request has found the version, and failed once a read
	// has, perhaps because the object was replaced.
	found, failed bool
}

type chunk struct {
	start, end int64
	cancel     context.CancelFunc
	// data is filled, or err set, once done is closed.
	done chan struct{}
	data []byte
	err  error
}

func (s *s3FS) newReader(ctx context.Context, at address, file File) *s3Reader {
	return &s3Reader{ctx: ctx, s3: s, at: at, file: file, aheadEnd: file.Size}
}

// Open takes one request for a small file and all it holds.
func (s *s3FS) Open(ctx context.Context, path string) (Reader, error) {
	at, err := parseURL(path)
	if err != nil {
		return nil, err
	}
	object, start, err := s.getStart(ctx, at)
	if IsPermanent(err) && !errors.Is(err, fs.ErrNotExist) {
		object, err = s.head(ctx, at) // it is empty, or the refusal needs explaining
	}
	if err != nil {
		return nil, err
	}
	r := s.newReader(ctx, at, describeObject(at, object))
	if r.found = true; len(start) > 0 {
		r.chunks = []*chunk{{end: int64(len(start)), cancel: func() {}, done: make(chan struct{}), data: start}}
		close(r.chunks[0].done)
	}
	return r, nil
}

// getStart describes an object, and returns as much of its first chunk as arrives.
func (s *s3FS) getStart(ctx context.Context, at address) (object minio.ObjectInfo, start []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, chunkTimeout)
	defer cancel()
	var options minio.GetObjectOptions
	if err := options.SetRange(0, smallestChunk-1); err != nil || at.key == "" {
		return object, nil, fs.ErrInvalid
	}
	body, object, header, err := s.client.GetObject(ctx, at.host, at.key, options)
	if minio.ToErrorResponse(err).Code == minio.InvalidRange {
		err = fs.ErrInvalid
	}
	if err != nil {
		return object, nil, s.failure("open", at, err)
	}
	defer body.Close()
	if _, total, partial := strings.Cut(header.Get("Content-Range"), "/"); partial {
		object.Size, err = strconv.ParseInt(total, 10, 64)
	}
	if err != nil || object.Size < 0 {
		return object, nil, fs.ErrInvalid
	}
	start = make([]byte, min(object.Size, smallestChunk))
	n, _ := io.ReadFull(body, start)
	return object, start[:n], nil
}

// Stat needs no request while every read has found the version.
func (r *s3Reader) Stat() (File, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.found && !r.failed {
		return r.file, nil
	}
	object, err := r.s3.head(r.ctx, r.at)
	return describeObject(r.at, object), err
}

func (r *s3Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		if offset >= r.file.Size {
			return n, io.EOF
		}
		r.fetchFrom(offset, int64(len(p)-n))
		first := r.chunks[0]
		if <-first.done; first.err != nil {
			r.failed = true
			r.drop(len(r.chunks))
			return n, first.err
		}
		copied := copy(p[n:], first.data[offset-first.start:])
		n, offset, r.found = n+copied, offset+int64(copied), true
	}
	return n, nil
}

// fetchFrom makes the first chunk hold offset, and tops up those after it.
func (r *s3Reader) fetchFrom(offset, wanted int64) {
	if len(r.chunks) == 0 || offset < r.chunks[0].start || offset > r.chunks[len(r.chunks)-1].end {
		r.drop(len(r.chunks))
		r.runStart = offset
	}
	for len(r.chunks) > 0 && r.chunks[0].end <= offset {
		r.drop(1)
	}
	memory, largest := ReadAheadBytes(), int64(largestChunk)
	for largest > smallestChunk && largest*fewestChunks > memory {
		largest /= 2
	}
	count := max(memory/largest, fewestChunks)
	if r.runExpected && max(offset-r.expectedAt, r.expectedAt-offset) < smallestChunk {
		r.runExpected, r.runStart = false, offset-largest
	}
	run := offset - r.runStart
	size := max(min(max(run, wanted), largest), smallestChunk)
	limit := min(max(offset+wanted, min(offset+run*count, r.aheadEnd)), r.file.Size)
	next := offset
	if len(r.chunks) > 0 {
		next = r.chunks[len(r.chunks)-1].end
	}
	for next < limit && int64(len(r.chunks)) < count {
		partEnd := next - next%largest + largest
		end := min(next+size, partEnd, max(r.aheadEnd, limit, next+smallestChunk), r.file.Size)
		r.chunks, next = append(r.chunks, r.start(next, end)), end
	}
}

func (r *s3Reader) start(start, end int64) *chunk {
	ctx, cancel := context.WithCancel(r.ctx)
	c := &chunk{start: start, end: end, cancel: cancel, done: make(chan struct{})}
	if int64(cap(r.spare)) >= end-start {
		c.data = r.spare[:end-start]
	}
	r.spare = nil
	go func() {
		defer close(c.done)
		if c.data == nil {
			c.data = make([]byte, end-start)
		}
		// The library repeats a failed request, but not an answer that breaks off.
		for filled, try, brokeOff := 0, 0, true; brokeOff && try < chunkTries; {
			var n int
			n, brokeOff, c.err = r.get(ctx, c.data[filled:], start+int64(filled))
			if filled += n; n == 0 {
				try++
			}
		}
		c.err = r.s3.failure("read", r.at, c.err)
	}()
	return c
}

func (r *s3Reader) get(ctx context.Context, p []byte, offset int64) (n int, brokeOff bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, chunkTimeout)
	defer cancel()
	var options minio.GetObjectOptions
	if err := errors.Join(options.SetMatchETag(r.file.Version), options.SetRange(offset, offset+int64(len(p))-1)); err != nil {
		return 0, false, err
	}
	body, object, _, err := r.s3.client.GetObject(ctx, r.at.host, r.at.key, options)
	if minio.ToErrorResponse(err).Code == minio.InvalidRange {
		err = errPrecondition
	}
	if err != nil {
		return 0, false, err
	}
	defer body.Close()
	if object.ETag != r.file.Version {
		return 0, false, errPrecondition
	}
	if n, err = io.ReadFull(body, p); err != nil {
		// Callers must not take it for the end of the file.
		return n, true, errors.New("the download broke off: " + err.Error())
	}
	return n, false, nil
}

func (r *s3Reader) drop(count int) {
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

func (r *s3Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.drop(len(r.chunks))
	r.spare = nil
	return nil
}
