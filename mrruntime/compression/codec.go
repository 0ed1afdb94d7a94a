// Package compression reads and writes compressed files as Hadoop does.
package compression

import (
	"bufio"
	"compress/bzip2"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// Codec is one way of compressing.
type Codec struct {
	// Name is what users call it, such as "gzip".
	Name string
	// Suffix ends the names of its files, such as ".gz".
	Suffix string

	// classes are Hadoop's names for it; the first is the one we write.
	classes []string
	// decode starts on a stream that is not empty. It may recycle spent, which
	// is nil or a reader that it returned before.
	decode func(source *bufio.Reader, spent io.Reader) (io.Reader, error)
	// encode is nil for a codec that is only read.
	encode func() Writer
}

// Writer compresses one stream. The same data always gives the same bytes.
type Writer interface {
	io.Writer
	// Close ends the stream, but does not close what it was written to.
	io.Closer
	// Reset starts another stream, reusing the Writer's memory.
	Reset(w io.Writer)
}

// The codecs.
var (
	Gzip    = &Codec{"gzip", ".gz", []string{"GzipCodec"}, decodeGzip, encodeGzip}
	Deflate = &Codec{"deflate", ".deflate", []string{"DefaultCodec", "DeflateCodec"}, decodeDeflate, encodeDeflate}
	Zstd    = &Codec{"zstd", ".zst", []string{"ZStandardCodec"}, decodeZstd, encodeZstd}
	Snappy  = &Codec{"snappy", ".snappy", []string{"SnappyCodec"}, decodeSnappy, encodeSnappy}
	LZ4     = &Codec{"lz4", ".lz4", []string{"Lz4Codec"}, decodeLZ4, encodeLZ4}
	Bzip2   = &Codec{"bzip2", ".bz2", []string{"BZip2Codec"}, decodeBzip2, nil}

	codecs = []*Codec{Gzip, Deflate, Zstd, Snappy, LZ4, Bzip2}
)

const hadoopPackage = "org.apache.hadoop.io.compress."

// ForPath returns the codec that a file's suffix names, or nil.
func ForPath(file string) *Codec {
	suffix := path.Ext(file)
	for _, codec := range codecs {
		if strings.EqualFold(suffix, codec.Suffix) {
			return codec
		}
	}
	return nil
}

// Named returns the codec with a name, suffix or Hadoop class, or nil.
func Named(name string) *Codec {
	name = strings.TrimPrefix(name, hadoopPackage)
	matches := func(known string) bool { return strings.EqualFold(name, known) }
	for _, codec := range codecs {
		if matches(codec.Name) || matches(codec.Suffix[1:]) || slices.ContainsFunc(codec.classes, matches) {
			return codec
		}
	}
	return nil
}

// Class is the Java class that Hadoop knows the codec by.
func (c *Codec) Class() string { return hadoopPackage + c.classes[0] }

// Writable reports whether NewWriter works.
func (c *Codec) Writable() bool { return c.encode != nil }

// NewWriter compresses into w.
func (c *Codec) NewWriter(w io.Writer) (Writer, error) {
	if !c.Writable() {
		return nil, fmt.Errorf("%s can be read but not written", c.Name)
	}
	writer := c.encode()
	writer.Reset(w)
	return writer, nil
}

func encodeGzip() Writer { return gzip.NewWriter(nil) }

func decodeGzip(source *bufio.Reader, spent io.Reader) (io.Reader, error) {
	reader := recycle[gzip.Reader](spent)
	return reader, reader.Reset(source)
}

func encodeDeflate() Writer { return zlib.NewWriter(nil) }

func decodeDeflate(source *bufio.Reader, spent io.Reader) (io.Reader, error) {
	if reader, ok := spent.(zlib.Resetter); ok {
		return spent, reader.Reset(source, nil)
	}
	return zlib.NewReader(source)
}

func encodeZstd() Writer {
	// A task may have many files open, so the window is modest. NewWriter fails
	// only on invalid options.
	writer, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	return writer
}

// maxZstdWindow is also the most that the zstd tool accepts unasked.
const maxZstdWindow = 128 << 20

func decodeZstd(source *bufio.Reader, spent io.Reader) (io.Reader, error) {
	if reader, ok := spent.(*zstd.Decoder); ok {
		return reader, reader.Reset(source)
	}
	// Without concurrency the decoder starts no goroutine and needs no Close.
	return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
}

func decodeBzip2(source *bufio.Reader, _ io.Reader) (io.Reader, error) {
	return bzip2.NewReader(source), nil
}

func recycle[T any](spent any) *T {
	if reader, ok := spent.(*T); ok {
		return reader
	}
	return new(T)
}
