// Package format says how records are read from files and written to them. It
// holds the plain formats; heavier ones are packages below it, linked only
// when a job uses them.
package format

import (
	"context"
	"io"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Input reads records with keys of type K and values of type V.
//
// By default each file is cut into ranges of bytes, and Read must yield
// exactly the records that belong to its range, wherever that was cut. An Input
// that needs something else also implements Splitter.
type Input[K, V any] interface {
	// Read calls yield for each record until it returns false. Strings and
	// structs are the callee's to keep; a key or value that is a byte slice is
	// valid only until yield returns. The runtime adds the file's name and
	// source.Offset to an error.
	Read(source *Source, yield func(K, V) bool) error
}

// Splitter is an Input that plans its own ranges, and is given no others, not
// even for sampling. One that cannot be split returns request.Pack(request.Files).
type Splitter interface {
	// Split returns the ranges of each map task.
	Split(ctx context.Context, request SplitRequest) ([][]Range, error)
}

// SplitRequest is what a Splitter plans from.
type SplitRequest struct {
	// Files holds one Range for the whole of each input file, in order.
	Files []Range
	// Size is how many bytes a map task should get.
	Size int64
	// Ranges is how many small files a map task may get. It counts only above 1,000.
	Ranges int
	Conf   settings.Conf
	// Inspect opens a range and calls read with it. It is safe for concurrent use.
	Inspect func(r Range, read func(*Source) error) error
}

// Range is the input of one mapper: part of a file, or Custom bytes that only
// its format understands.
type Range struct {
	Path          string
	Start, Length int64
	// FileSize and FileVersion describe the file as it was planned. A file
	// that differs when it is read fails the job.
	FileSize    int64
	FileVersion string
	Custom      []byte
}

// End is the offset just past the range.
func (r Range) End() int64 { return r.Start + r.Length }

// Compressed reports whether the file's suffix names a codec. Such a file is
// never cut, and offsets in it count decompressed bytes.
func (r Range) Compressed() bool { return compression.ForPath(r.Path) != nil }

// Source is one Range, opened for reading.
type Source struct {
	Range
	Context context.Context
	Conf    settings.Conf
	// File is the whole file as stored, or nil if the range has no Path.
	File io.ReaderAt
	// MaxRecordBytes is the size past which a record is an error.
	MaxRecordBytes int
	// Offset is where the current record starts. The format sets it before
	// each yield and each Skip, and failures are reported there.
	Offset int64
	// Skip reports a record that cannot be parsed. It returns nil if the job
	// allows that, and otherwise the error that Read must return.
	Skip func(record []byte, cause error) error
}

// Output writes records with keys of type K and values of type V.
type Output[K, V any] interface {
	// Extension ends the files' names, such as ".csv". It may be empty.
	Extension() string
	// NewWriter starts one file. The runtime buffers and compresses w, and
	// closes it after the Writer.
	NewWriter(w io.Writer, conf settings.Conf) (Writer[K, V], error)
}

// Container is an Output that compresses inside its files, so the runtime
// neither compresses them nor adds a codec's suffix.
type Container interface{ CompressesInside() }

// Writer writes one file. It must not keep a key or value after Write returns.
type Writer[K, V any] interface {
	Write(key K, value V) error
	// Close writes whatever ends the file.
	Close() error
}

// None is the key or value of a record that has only the other. Text output
// writes neither it nor its separator.
type None struct{}
