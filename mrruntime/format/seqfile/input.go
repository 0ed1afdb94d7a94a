package seqfile

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	minBufferBytes = 4 << 10
	maxBufferBytes = 128 << 10
)

// Input reads SequenceFiles, compressed or not, in parallel by their sync marks.
func Input[K, V any]() format.Input[K, V] { return input[K, V]{} }

type input[K, V any] struct{}

// errStopped unwinds a read whose yield has returned false.
var errStopped = errors.New("stopped")

// Read yields the sections whose sync mark starts in the range. The file's first
// range also has the section before any mark.
func (input[K, V]) Read(source *format.Source, yield func(K, V) bool) error {
	source.Offset = 0
	r := reader{source: source}
	if r.open(0); !r.more() {
		return r.err
	}
	header, err := readHeader(&r.stream)
	if err != nil {
		return err
	}
	var (
		key   K
		value V
	)
	keys, keyErr := slotToRead(&key, header.keyClass, "keys")
	values, valueErr := slotToRead(&value, header.valueClass, "values")
	if err := errors.Join(keyErr, valueErr); err != nil {
		return err
	}
	r.emit = func(encodedKey, encodedValue []byte) error {
		if err := cmp.Or(keys.set(encodedKey), values.set(encodedValue)); err != nil {
			return source.Skip(slices.Concat(encodedKey, encodedValue), err)
		}
		if !yield(key, value) {
			return errStopped
		}
		return nil
	}
	if err := r.readSections(header); !errors.Is(err, errStopped) {
		return err
	}
	return nil
}

type reader struct {
	stream
	source   *format.Source
	rangeEnd int64
	emit     func(key, value []byte) error

	compressed   bytes.Reader
	decompressor *compression.Reader
	// buffers hold a block's four parts, or a record's value in the first.
	buffers [4]bytes.Buffer
}

func (r *reader) open(offset int64) {
	var content io.Reader
	content, r.rangeEnd = r.source.Content(offset)
	size := min(max(r.source.End()-offset, minBufferBytes), maxBufferBytes)
	r.stream = stream{reader: bufio.NewReaderSize(content, int(size)), offset: offset}
}

func (r *reader) readSections(h *header) error {
	mark := append([]byte(syncEscape), h.sync...)
	if r.source.Start > 0 {
		if r.open(max(r.source.Start, r.offset)); !r.skipTo(mark, r.rangeEnd) {
			return r.err
		}
	}
	if h.codec != nil {
		r.decompressor = h.codec.NewReader(&r.compressed)
	}
	for r.more() {
		r.source.Offset = r.offset
		if !h.blocks && string(r.peek(len(syncEscape))) != syncEscape {
			r.fail(r.readRecord())
			continue
		}
		// The next range's mark is checked too: if damaged, that range would pass it by.
		if !bytes.Equal(r.take(len(mark)), mark) {
			r.fail(corrupt("a sync mark differs from the header's"))
		}
		if r.source.Offset >= r.rangeEnd {
			break
		}
		if h.blocks {
			r.fail(r.readBlock())
		}
	}
	return r.err
}

// tooLarge cannot tell a huge record from a damaged length.
func (r *reader) tooLarge() error {
	return fmt.Errorf("the SequenceFile is corrupt, or %w", r.source.TooLarge("record"))
}

func (r *reader) readRecord() (err error) {
	length, keyLength := r.int32(), r.int32()
	if keyLength < 0 || keyLength > length {
		return corrupt("a record's lengths are not valid")
	}
	if length > r.source.MaxRecordBytes {
		return r.tooLarge()
	}
	record := r.take(length)
	if r.err != nil {
		return r.err
	}
	key, value := record[:keyLength], record[keyLength:]
	if r.decompressor != nil {
		if value, err = r.decompress(&r.buffers[0], value, r.source.MaxRecordBytes); err != nil {
			return err
		}
	}
	return r.emit(key, value)
}

func (r *reader) readBlock() (err error) {
	limit := r.source.MaxRecordBytes + settings.MaxSequenceFileBlockBytes
	count := r.count()
	var parts [4][]byte
	for i := range parts {
		length := r.count()
		if length > limit {
			return r.tooLarge()
		}
		stored := r.take(length)
		if r.err != nil {
			return r.err
		}
		if parts[i], err = r.decompress(&r.buffers[i], stored, limit); err != nil {
			return err
		}
	}
	keys, values := items{parts[0], parts[1]}, items{parts[2], parts[3]}
	for range count {
		key, hasKey := keys.next()
		value, hasValue := values.next()
		if !hasKey || !hasValue {
			return corrupt("a block has fewer records than it says")
		}
		if len(key)+len(value) > r.source.MaxRecordBytes {
			return r.source.TooLarge("record")
		}
		if err := r.emit(key, value); err != nil {
			return err
		}
	}
	if !keys.done() || !values.done() {
		return corrupt("a block has more records than it says")
	}
	return nil
}

func (r *reader) decompress(into *bytes.Buffer, stored []byte, limit int) ([]byte, error) {
	r.compressed.Reset(stored)
	r.decompressor.Reset(&r.compressed)
	into.Reset()
	if _, err := into.ReadFrom(io.LimitReader(r.decompressor, int64(limit)+1)); err != nil {
		return nil, err
	}
	if into.Len() > limit {
		return nil, r.tooLarge()
	}
	return into.Bytes(), nil
}

// items are the keys or the values of a block.
type items struct{ lengths, data []byte }

func (i *items) next() (item []byte, ok bool) {
	n, lengths, ok := cutCount(i.lengths)
	if !ok || n > len(i.data) {
		return nil, false
	}
	item, i.lengths, i.data = i.data[:n], lengths, i.data[n:]
	return item, true
}

func (i *items) done() bool { return len(i.lengths) == 0 && len(i.data) == 0 }
