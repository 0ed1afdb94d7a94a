package compression

// Hadoop frames snappy and lz4 as a series of blocks. A block is its length
// before compression, then chunks until that length is reached. A chunk is its
// length after compression, then its bytes. Lengths are 32-bit big-endian.

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"
)

const (
	// blockBytes fits Hadoop's 256 KiB buffers even if compression grows it.
	blockBytes = 128 << 10
	// maxChunkBytes bounds what a corrupt length can make a reader allocate.
	maxChunkBytes = 32 << 20
	// maxLZ4Ratio is the most bytes that one byte of an lz4 block stands for.
	maxLZ4Ratio = 255
)

// These begin the formats' own framings, whose files have the same suffixes.
const (
	snappyMagic    = "\xff\x06\x00\x00sNaPpY"
	lz4Magic       = "\x04\x22\x4d\x18"
	lz4LegacyMagic = "\x02\x21\x4c\x18"
)

var errFraming = errors.New("it has neither Hadoop's framing nor the format's own")

func startsWith(source *bufio.Reader, magic string) bool {
	start, _ := source.Peek(len(magic))
	return string(start) == magic
}

func decodeSnappy(source *bufio.Reader, spent io.Reader) (io.Reader, error) {
	if startsWith(source, snappyMagic) {
		return snappy.NewReader(source), nil
	}
	return recycle[blockReader](spent).reset(source, expandSnappy), nil
}

func expandSnappy(buffer, chunk []byte, limit int) ([]byte, error) {
	if size, err := snappy.DecodedLen(chunk); err != nil || size > limit {
		return nil, errFraming
	}
	return snappy.DecodeStrict(buffer[:cap(buffer)], chunk)
}

func encodeSnappy() Writer {
	return &blockWriter{shrink: func(buffer, block []byte) ([]byte, error) {
		return s2.EncodeSnappy(buffer[:cap(buffer)], block), nil
	}}
}

func decodeLZ4(source *bufio.Reader, spent io.Reader) (io.Reader, error) {
	if startsWith(source, lz4Magic) || startsWith(source, lz4LegacyMagic) {
		return lz4.NewReader(source), nil
	}
	return recycle[blockReader](spent).reset(source, expandLZ4), nil
}

func expandLZ4(buffer, chunk []byte, limit int) ([]byte, error) {
	buffer = resize(buffer, min(limit, maxLZ4Ratio*len(chunk)))
	n, err := lz4.UncompressBlock(chunk, buffer)
	return buffer[:n], err
}

func encodeLZ4() Writer {
	var compressor lz4.Compressor
	return &blockWriter{shrink: func(buffer, block []byte) ([]byte, error) {
		buffer = resize(buffer, lz4.CompressBlockBound(len(block)))
		n, err := compressor.CompressBlock(block, buffer)
		return buffer[:n], err
	}}
}

func resize(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size)[:size] }

// expander decompresses a chunk, into buffer if that is large enough. A result
// longer than limit is an error.
type expander func(buffer, chunk []byte, limit int) ([]byte, error)

type blockReader struct {
	source io.Reader
	expand expander
	// owed is how much of the current block is in chunks not yet read.
	owed         int
	length       [4]byte
	chunk, plain []byte
	// unread is the end of plain.
	unread []byte
}

func (r *blockReader) reset(source io.Reader, expand expander) *blockReader {
	*r = blockReader{source: source, expand: expand, chunk: r.chunk, plain: r.plain}
	return r
}

func (r *blockReader) Read(p []byte) (n int, err error) {
	for len(r.unread) == 0 {
		if r.owed == 0 {
			r.owed, err = r.readLength()
		} else if err = r.readChunk(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *blockReader) readLength() (int, error) {
	_, err := io.ReadFull(r.source, r.length[:])
	return int(binary.BigEndian.Uint32(r.length[:])), err
}

func (r *blockReader) readChunk() error {
	size, err := r.readLength()
	if err != nil {
		return err
	}
	if size > maxChunkBytes {
		return errFraming
	}
	r.chunk = resize(r.chunk, size)
	if _, err := io.ReadFull(r.source, r.chunk); err != nil {
		return err
	}
	if r.plain, err = r.expand(r.plain, r.chunk, min(r.owed, maxChunkBytes)); err != nil {
		return err
	}
	r.owed -= len(r.plain)
	r.unread = r.plain
	return nil
}

// blockWriter writes one chunk to a block.
type blockWriter struct {
	target       io.Writer
	shrink       func(buffer, block []byte) ([]byte, error)
	lengths      [8]byte
	block, chunk []byte
}

func (w *blockWriter) Reset(target io.Writer) { w.target, w.block = target, w.block[:0] }

// Write leaves the last block to Close, so an empty block means an empty stream.
func (w *blockWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if len(w.block) == blockBytes {
			if err := w.flush(); err != nil {
				return len(p) - len(rest), err
			}
		}
		n := min(len(rest), blockBytes-len(w.block))
		w.block, rest = append(w.block, rest[:n]...), rest[n:]
	}
	return len(p), nil
}

func (w *blockWriter) Close() error {
	if len(w.block) == 0 {
		_, err := w.target.Write(make([]byte, 4))
		return err
	}
	return w.flush()
}

func (w *blockWriter) flush() (err error) {
	if w.chunk, err = w.shrink(w.chunk, w.block); err != nil {
		return err
	}
	binary.BigEndian.PutUint32(w.lengths[:4], uint32(len(w.block)))
	binary.BigEndian.PutUint32(w.lengths[4:], uint32(len(w.chunk)))
	w.block = w.block[:0]
	if _, err := w.target.Write(w.lengths[:]); err != nil {
		return err
	}
	_, err = w.target.Write(w.chunk)
	return err
}
