package codec

import (
	"encoding/binary"
	"unsafe"
)

// A word is an integer that is stored at its full width, most significant byte
// first, with the bits in flip inverted.
type word struct {
	offset uintptr
	width  int
	flip   uint64
}

// words describes a type made only of words. Most struct keys are, and one
// loop over their words is several times quicker than a call for each field.
type words []word

func wordsLayout(w words) *layout {
	size := w.size()
	return &layout{
		words:  w,
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) { return w.append(dst, p), nil },
		decode: func(r *reader, p unsafe.Pointer) {
			if data := r.take(size); r.err == nil {
				w.decode(data, uint64(int8(r.invert)), p)
			}
		},
		skip: func(r *reader) { r.take(size) },
	}
}

// wordsOf returns nil unless every field is made of words.
func wordsOf(fields []field) (all words) {
	for _, f := range fields {
		if f.words == nil {
			return nil
		}
		for _, w := range f.words {
			all = append(all, word{f.offset + w.offset, w.width, w.flip ^ uint64(int8(f.invert))})
		}
	}
	return all
}

func (ws words) size() (bytes int) {
	for _, w := range ws {
		bytes += w.width
	}
	return bytes
}

func (ws words) append(dst []byte, p unsafe.Pointer) []byte {
	for _, w := range ws {
		switch at := unsafe.Add(p, w.offset); w.width {
		case 8:
			dst = binary.BigEndian.AppendUint64(dst, *(*uint64)(at)^w.flip)
		case 4:
			dst = binary.BigEndian.AppendUint32(dst, *(*uint32)(at)^uint32(w.flip))
		case 2:
			dst = binary.BigEndian.AppendUint16(dst, *(*uint16)(at)^uint16(w.flip))
		default:
			dst = append(dst, *(*uint8)(at)^uint8(w.flip))
		}
	}
	return dst
}

// decode takes data of the right size, in which the bits of invert are inverted too.
func (ws words) decode(data []byte, invert uint64, p unsafe.Pointer) {
	for _, w := range ws {
		switch at, flip := unsafe.Add(p, w.offset), w.flip^invert; w.width {
		case 8:
			*(*uint64)(at) = binary.BigEndian.Uint64(data) ^ flip
		case 4:
			*(*uint32)(at) = binary.BigEndian.Uint32(data) ^ uint32(flip)
		case 2:
			*(*uint16)(at) = binary.BigEndian.Uint16(data) ^ uint16(flip)
		default:
			*(*uint8)(at) = data[0] ^ uint8(flip)
		}
		data = data[w.width:]
	}
}
