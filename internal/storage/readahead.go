package storage

import (
	"context"
	"runtime/debug"
)

// maxReadAheadBytes keeps six connections to S3 busy, since one is slow.
const maxReadAheadBytes = 48 << 20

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

// StopAheadAt tells a new reader that little will be read past an offset.
func StopAheadAt(reader Reader, offset int64) {
	if r, ok := reader.(*s3Reader); ok {
		r.aheadEnd = min(offset+overreadBytes, r.file.Size)
	}
}

// ExpectRunFrom tells a new reader that reading which begins near an offset will go on in order.
func ExpectRunFrom(reader Reader, offset int64) {
	if r, ok := reader.(*s3Reader); ok {
		r.runExpected, r.expectedAt = true, offset
	}
}
