// Package seqfile reads and writes Hadoop's SequenceFiles.
//
// Keys and values map to Writables by kind:
//
//	string       Text            float32      FloatWritable
//	[]byte       BytesWritable   float64      DoubleWritable
//	int32        IntWritable     bool         BooleanWritable
//	int64, int   LongWritable    format.None  NullWritable
//
// Reading also allows what loses nothing, such as an IntWritable into an int64,
// and format.None skips a key or value of any class. An any takes the type that
// the file's class has above.
package seqfile

// A file is a header and then sections, with a sync mark between each two. A
// section is records, each its length, its key's length, its key and its value,
// which may be compressed. In a block-compressed file, the first section is
// empty and each other is a count of records and four compressed buffers: the
// keys' lengths, the keys, the values' lengths and the values.

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weftmr/weft/mrruntime/compression"
)

const (
	magic   = "SEQ"
	version = 6
	// syncEscape stands where a record's length would, and begins a sync mark.
	syncEscape = "\xff\xff\xff\xff"
	// syncBytes is the length of the rest of a mark, which the header gives.
	syncBytes = 16
)

type header struct {
	keyClass, valueClass string
	// codec is nil if nothing is compressed.
	codec  *compression.Codec
	blocks bool
	sync   []byte
}

func (h *header) encode() []byte {
	encoded := append([]byte(magic), version)
	encoded = appendText(encoded, h.keyClass)
	encoded = appendText(encoded, h.valueClass)
	encoded = appendBool(appendBool(encoded, h.codec != nil), h.blocks)
	if h.codec != nil {
		encoded = appendText(encoded, h.codec.Class())
	}
	encoded = binary.BigEndian.AppendUint32(encoded, 0) // no metadata
	return append(encoded, h.sync...)
}

func readHeader(s *stream) (*header, error) {
	if start := s.peek(len(magic)); s.err == nil && string(start) != magic[:len(start)] {
		return nil, errors.New("the file is not a SequenceFile")
	}
	if start := s.take(len(magic) + 1); s.err == nil && start[len(magic)] != version {
		return nil, fmt.Errorf("the SequenceFile has format version %d, and only version %d can be read", start[len(magic)], version)
	}
	h := &header{keyClass: s.text(), valueClass: s.text()}
	compressed := s.byte() != 0
	h.blocks = s.byte() != 0
	if compressed {
		class := s.text()
		if h.codec = compression.Named(class); h.codec == nil && s.err == nil {
			return nil, fmt.Errorf("the SequenceFile is compressed with %.200q, which cannot be read", class)
		}
	} else if h.blocks {
		s.fail(corrupt("its header has compressed blocks but no codec"))
	}
	for pairs := s.int32(); pairs > 0 && s.err == nil; pairs-- {
		s.text()
		s.text()
	}
	h.sync = append(h.sync, s.take(syncBytes)...)
	return h, s.err
}
