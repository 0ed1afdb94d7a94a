package storage

import (
	"context"
	"runtime/debug"
)

const (
	// maxReadAheadBytes keeps six connections to S3 busy, since one is slow.
	maxReadAheadBytes = 48 << 20
	// overreadBytes spares a request for the end of a span's last record.
	overreadBytes = 16 << 10
)

// ReadAheadBytes is how much a reader may hold before it is asked for: at most
// an eighth of the process's memory.
func ReadAheadBytes() int64 { return min(debug.SetMemoryLimit(-1)/8, maxReadAheadBytes) }

// OpenListed opens a file that was described earlier. If lazy is true nothing
// has been asked of the storage, and reads fail if the file is no longer that one.
func OpenListed(ctx context.Context, fsys FS, file File) (reader Reader, lazy bool, err error) {
	if s, ok := fsys.(*s3FS); ok {
		at, err := parseURL(file.Path)
		return s.newReader(ctx, at, file), true, err
	}
	reader, err = fsys.Open(ctx, file.Path)
	return reader, false, err
}

// Span is a file's bytes from Start up to End.
type Span struct{ Start, End int64 }

func (s Span) contains(offset int64) bool { return s.Start <= offset && offset < s.End }

// Expect tells a new reader that little outside a span will be read. If sure is
// set, reading that begins near its start will go on in order to its end.
func Expect(reader Reader, span Span, sure bool) {
	if r, ok := reader.(*s3Reader); ok {
		r.main.Span, r.main.sure = Span{span.Start, span.End + overreadBytes}, sure
	}
}

// ExpectColumns tells a reader that these spans are next, each in order and all by
// turns. If sure is set, they will be read to their ends.
func ExpectColumns(reader Reader, spans []Span, sure bool) {
	if r, ok := reader.(*s3Reader); ok {
		r.expectColumns(spans, sure)
	}
}
