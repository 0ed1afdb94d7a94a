package seqfile

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

// sectionBytes is how far apart sync marks are between records, as in Hadoop.
const sectionBytes = 100 << 10

// Output writes SequenceFiles. If the job compresses its output, they are
// compressed in blocks, unless mapreduce.output.fileoutputformat.compress.type
// says otherwise.
func Output[K, V any]() format.Output[K, V] { return output[K, V]{} }

type output[K, V any] struct{}

func (output[K, V]) Extension() string { return "" }
func (output[K, V]) CompressesInside() {}

func (output[K, V]) NewWriter(out io.Writer, conf settings.Conf) (_ format.Writer[K, V], err error) {
	w := &writer[K, V]{sections: sections{out: out, blockBytes: settings.SequenceFileBlockBytes.Get(conf)}}
	if w.keys, err = slotToWrite(&w.key); err != nil {
		return nil, err
	}
	if w.values, err = slotToWrite(&w.value); err != nil {
		return nil, err
	}
	w.header = header{keyClass: w.keys.writable.class, valueClass: w.values.writable.class}
	unit := settings.SequenceFileCompression.Get(conf)
	if codec := settings.OutputCompression(conf); codec != nil && unit != "none" {
		w.header.codec, w.header.blocks = codec, unit == "block"
		w.compressor, err = codec.NewWriter(&w.compressed)
	}
	return w, err
}

type writer[K, V any] struct {
	sections
	key          K
	value        V
	keys, values slot
	record       []byte
}

func (w *writer[K, V]) Write(key K, value V) error {
	w.key, w.value = key, value
	w.record = w.keys.appendTo(w.record[:0])
	keyLength := len(w.record)
	w.record = w.values.appendTo(w.record)
	if w.header.blocks {
		return w.addToBlock(w.record[:keyLength], w.record[keyLength:])
	}
	return w.addRecord(w.record[:keyLength], w.record[keyLength:])
}

// sections gathers encoded records and writes them a section at a time.
type sections struct {
	out io.Writer
	// header has no sync until it has been written.
	header     header
	section    []byte
	compressor compression.Writer
	compressed bytes.Buffer

	blockBytes   int
	blockRecords int
	blockKeys    items
	blockValues  items
}

func (s *sections) addRecord(key, value []byte) (err error) {
	if s.compressor != nil {
		if value, err = s.compress(value); err != nil {
			return err
		}
	}
	s.section = bigEndian.AppendUint32(s.section, uint32(len(key)+len(value)))
	s.section = bigEndian.AppendUint32(s.section, uint32(len(key)))
	s.section = append(append(s.section, key...), value...)
	if len(s.section) < sectionBytes {
		return nil
	}
	return s.flush()
}

func (s *sections) addToBlock(key, value []byte) error {
	s.blockKeys.add(key)
	s.blockValues.add(value)
	s.blockRecords++
	// Counting records too bounds a block of empty ones.
	if max(len(s.blockKeys.data)+len(s.blockValues.data), s.blockRecords) < s.blockBytes {
		return nil
	}
	return s.flush()
}

func (i *items) add(item []byte) {
	i.lengths, i.data = appendCount(i.lengths, len(item)), append(i.data, item...)
}

// compress returns bytes that are valid until its next call.
func (s *sections) compress(data []byte) ([]byte, error) {
	s.compressed.Reset()
	s.compressor.Reset(&s.compressed)
	_, err := s.compressor.Write(data)
	err = errors.Join(err, s.compressor.Close())
	return s.compressed.Bytes(), err
}

func (s *sections) sealBlock() error {
	s.section = appendCount(s.section, s.blockRecords)
	for _, part := range []*[]byte{&s.blockKeys.lengths, &s.blockKeys.data, &s.blockValues.lengths, &s.blockValues.data} {
		compressed, err := s.compress(*part)
		if err != nil {
			return err
		}
		s.section = append(appendCount(s.section, len(compressed)), compressed...)
		*part = (*part)[:0]
	}
	s.blockRecords = 0
	return nil
}

func (s *sections) flush() error {
	if s.blockRecords > 0 {
		if err := s.sealBlock(); err != nil {
			return err
		}
	}
	var lead []byte
	first := s.header.sync == nil
	if first {
		// Hadoop draws the mark at random. A hash makes the file the same every
		// time, and unlike a constant it lets values be SequenceFiles themselves.
		hash := sha256.Sum256(s.section)
		s.header.sync = hash[:syncBytes]
		lead = s.header.encode()
	}
	mark := append([]byte(syncEscape), s.header.sync...)
	if bytes.Contains(s.section, mark) {
		return errors.New("a record contains the SequenceFile's own sync mark, so the file could not be read back")
	}
	if len(s.section) > 0 && (s.header.blocks || !first) {
		lead = append(lead, mark...)
	}
	if _, err := s.out.Write(lead); err != nil {
		return err
	}
	_, err := s.out.Write(s.section)
	s.section = s.section[:0]
	return err
}

func (s *sections) Close() error { return s.flush() }
