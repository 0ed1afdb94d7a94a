package compression

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
)

const readBufferBytes = 64 << 10

// Reader decompresses streams laid end to end. It returns io.EOF only where a
// stream is complete and nothing follows. No bytes at all are an empty stream.
type Reader struct {
	codec    *Codec
	source   watchedReader
	buffered *bufio.Reader
	decoder  io.Reader
	inStream bool
	err      error
}

// NewReader decompresses r.
func (c *Codec) NewReader(r io.Reader) *Reader {
	reader := &Reader{codec: c, source: watchedReader{Reader: r}}
	reader.buffered = bufio.NewReaderSize(&reader.source, readBufferBytes)
	return reader
}

// Reset starts on other data, reusing the Reader's memory.
func (r *Reader) Reset(source io.Reader) {
	r.source = watchedReader{Reader: source}
	r.buffered.Reset(&r.source)
	r.inStream, r.err = false, nil
}

func (r *Reader) Read(p []byte) (n int, err error) {
	for n == 0 && len(p) > 0 && r.err == nil {
		if !r.inStream {
			r.err = r.startStream()
			continue
		}
		if n, err = r.decoder.Read(p); err == io.EOF {
			r.inStream = false
		} else if err != nil {
			r.err = r.explain(err)
		}
	}
	return n, r.err
}

func (r *Reader) startStream() error {
	if _, err := r.buffered.Peek(1); err != nil {
		return err
	}
	decoder, err := r.codec.decode(r.buffered, r.decoder)
	if err != nil {
		return r.explain(err)
	}
	r.decoder, r.inStream = decoder, true
	return nil
}

// explain never wraps an end-of-file error, which a caller could take for the
// end of the data.
func (r *Reader) explain(err error) error {
	switch {
	case r.source.failure != nil:
		return r.source.failure
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return fmt.Errorf("the %s data is truncated", r.codec.Name)
	case errors.Is(err, bzip2.StructuralError("deprecated randomized files")):
		return errors.New("the bzip2 data has randomized blocks, as Hadoop writes for very repetitive data; " +
			"decompress it with the bzip2 tool first")
	}
	return fmt.Errorf("the data is corrupt, or is not %s: %w", r.codec.Name, err)
}

// watchedReader keeps a fault of the storage from being blamed on the data.
type watchedReader struct {
	io.Reader
	failure error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && err != io.EOF {
		w.failure = err
	}
	return n, err
}
