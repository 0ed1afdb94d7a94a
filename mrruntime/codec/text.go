package codec

import (
	"bytes"
	"encoding/binary"
	"strings"
	"unsafe"
)

// Inside a key, text ends with the bytes 0, textEnd, and a zero byte in it is
// written 0, textZero. Shorter text therefore sorts before longer.
const (
	textEnd  = 0x01
	textZero = 0xff
)

// textCoding returns how text is written and read. What is read is valid only
// as long as the reader's data.
func (c *compiler) textCoding() (func([]byte, string) []byte, func(*reader) []byte) {
	if c.ordered {
		return appendTerminated, (*reader).terminated
	}
	return appendCounted, (*reader).counted
}

func (c *compiler) stringLayout() *layout {
	appendText, readText := c.textCoding()
	return &layout{
		append: func(dst []byte, p unsafe.Pointer) ([]byte, error) { return appendText(dst, *(*string)(p)), nil },
		decode: func(r *reader, p unsafe.Pointer) { *(*string)(p) = string(readText(r)) },
		skip:   func(r *reader) { readText(r) },
	}
}

func (c *compiler) bytesLayout() *layout {
	l := c.stringLayout() // a slice starts like a string: pointer, then length
	_, readText := c.textCoding()
	l.decode = func(r *reader, p unsafe.Pointer) { *(*[]byte)(p) = append([]byte(nil), readText(r)...) }
	return l
}

func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

func appendCounted(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

func (r *reader) counted() []byte { return r.take(int(r.uvarint())) }

func appendTerminated(dst []byte, text string) []byte {
	for {
		zero := strings.IndexByte(text, 0)
		if zero < 0 {
			return append(append(dst, text...), 0, textEnd)
		}
		dst = append(append(dst, text[:zero]...), 0, textZero)
		text = text[zero+1:]
	}
}

func (r *reader) terminated() []byte {
	var text []byte
	for r.err == nil {
		run := r.take(bytes.IndexByte(r.data, r.invert))
		ends := r.fixed(2) == textEnd
		if ends && text == nil && r.invert == 0 {
			return run
		}
		for _, b := range run {
			text = append(text, b^r.invert)
		}
		if ends {
			break
		}
		text = append(text, 0)
	}
	return text
}
