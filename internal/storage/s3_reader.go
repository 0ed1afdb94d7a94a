package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// fewestChunks are fetched at once, since one connection to S3 is slow.
	fewestChunks = 4
	// chunkTries counts only the answers that break off with nothing gained.
	chunkTries   = 4
	chunkTimeout = 2 * time.Minute
)

// s3Reader reads one version of an object.
type s3Reader struct {
	ctx  context.Context
	s3   *s3FS
	at   address
	file File

	mu sync.Mutex
	// main serves the reads that are in none of the columns, which are read by turns.
	main    *run
	columns []*run
	// found is set once a request has found the version, and failed once a read
	// has, perhaps because the object was replaced.
	found, failed bool
	served        int64
}

func (s *s3FS) newReader(ctx context.Context, at address, file File) *s3Reader {
	r := &s3Reader{ctx: ctx, s3: s, at: at, file: file}
	r.main = r.newRun(Span{0, file.Size}, ReadAheadBytes(), fewestChunks)
	return r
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
		first := &chunk{Span: Span{0, int64(len(start))}, cancel: func() {}, done: make(chan struct{}), data: start}
		close(first.done)
		r.main.chunks = []*chunk{first}
	}
	return r, nil
}

// getStart describes an object, and returns as much of its first chunk as arrives.
func (s *s3FS) getStart(ctx context.Context, at address) (object minio.ObjectInfo, start []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, chunkTimeout)
	defer cancel()
	var options minio.GetObjectOptions
	if err := options.SetRange(0, firstChunk-1); err != nil || at.key == "" {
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
	start = make([]byte, min(object.Size, firstChunk))
	n, _ := io.ReadFull(body, start)
	return object, start[:n], nil
}

// Stat needs no request after a short read that found the version. A long one
// may have been fetched well before it ended.
func (r *s3Reader) Stat() (File, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.found && !r.failed && r.served < largestChunk {
		return r.file, nil
	}
	object, err := r.s3.head(r.ctx, r.at)
	return describeObject(r.at, object), err
}

func (r *s3Reader) ReadAt(p []byte, offset int64) (n int, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	read := Span{offset, offset + int64(len(p))}
	for n < len(p) {
		if offset >= r.file.Size {
			return n, io.EOF
		}
		serving := r.main
		if i := slices.IndexFunc(r.columns, func(column *run) bool { return column.contains(offset) }); i >= 0 {
			serving = r.columns[i]
		}
		c := serving.chunkAt(offset, read)
		if <-c.done; c.err != nil {
			r.failed = true
			serving.release()
			return n, c.err
		}
		copied := copy(p[n:], c.data[offset-c.Start:])
		n, offset = n+copied, offset+int64(copied)
		r.found, r.served = true, r.served+int64(copied)
	}
	return n, nil
}

// expectColumns shares out the memory as the spans will be read: by their lengths.
func (r *s3Reader) expectColumns(spans []Span, sure bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.releaseColumns()
	spans = slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return s.Start < 0 || s.Start >= s.End || s.End > r.file.Size })
	if r.main.keepsAll() && !slices.ContainsFunc(spans, func(s Span) bool { return !r.main.held().contains(s.Start) }) {
		return
	}
	r.main.release()
	var total float64
	for _, span := range spans {
		total += float64(span.End - span.Start)
	}
	for _, span := range spans {
		share := float64(span.End-span.Start) / total
		column := r.newRun(span, int64(share*float64(ReadAheadBytes())), max(int64(share*fewestChunks), 2))
		column.sure = sure
		column.chunkAt(span.Start, Span{span.Start, min(span.Start+smallestChunk, span.End)})
		r.columns = append(r.columns, column)
	}
}

func (r *s3Reader) releaseColumns() {
	for _, column := range r.columns {
		column.release()
	}
	r.columns = nil
}

// fetch starts to fill a chunk, in the memory given if that is enough.
func (r *s3Reader) fetch(span Span, memory []byte) *chunk {
	ctx, cancel := context.WithCancel(r.ctx)
	c := &chunk{Span: span, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		length := int(span.End - span.Start)
		if cap(memory) < length {
			memory = make([]byte, length)
		}
		c.data = memory[:length]
		// The library repeats a failed request, but not an answer that breaks off.
		for filled, try, brokeOff := 0, 0, true; brokeOff && try < chunkTries; {
			var n int
			n, brokeOff, c.err = r.get(ctx, c.data[filled:], span.Start+int64(filled))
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

func (r *s3Reader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.main.release()
	r.releaseColumns()
	return nil
}
