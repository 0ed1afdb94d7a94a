package codec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

// Hash returns the hash of encoded keys. For text and integers it is that of
// Hadoop's Text, IntWritable and LongWritable, so they reach the same reducers.
func (s Scheme[T]) Hash() func(key []byte) int32 {
	kind := reflect.TypeFor[T]().Kind()
	switch {
	case s.form == rawString || s.form == rawBytes:
		return func(key []byte) int32 { return ContinueHash(1, key) }
	case s.form != fixed:
	case kind >= reflect.Int && kind <= reflect.Int64:
		return func(key []byte) int32 { return int32(fixedBits(key) - 1<<(8*len(key)-1)) }
	case kind >= reflect.Uint && kind <= reflect.Uint64:
		return func(key []byte) int32 { return int32(fixedBits(key)) }
	}
	return func(key []byte) int32 { return int32(xxh3.Hash(key)) }
}

// ContinueHash adds bytes to a hash as Hadoop does. It takes four at a step,
// since each step must wait for the last.
func ContinueHash(hash int32, text []byte) int32 {
	for ; len(text) >= 4; text = text[4:] {
		hash = 31*31*31*31*hash + (31*31*31*int32(int8(text[0])) + 31*31*int32(int8(text[1])) + 31*int32(int8(text[2])) + int32(int8(text[3])))
	}
	for _, b := range text {
		hash = 31*hash + int32(int8(b))
	}
	return hash
}

func fixedBits(key []byte) uint64 { return (&reader{data: key}).fixed(len(key)) }

// Prefix finds the part of an encoded struct key that holds its first fields.
// Keys agree on those fields exactly when they share that part. Like a Coder,
// it serves one goroutine.
type Prefix struct {
	fields []field
	// size is that of every prefix, or 0 if they differ.
	size   int
	reader reader
}

// Prefix returns the Prefix for the named fields, which must be T's first.
func (s Scheme[T]) Prefix(names []string) (Prefix, error) {
	if s.form == custom || len(s.layout.fields) == 0 {
		return Prefix{}, fmt.Errorf("%s is not a struct with the automatic encoding", reflect.TypeFor[T]())
	}
	var declared []string
	for _, f := range s.layout.fields {
		declared = append(declared, f.name)
	}
	if len(names) > len(declared) || !slices.Equal(names, declared[:len(names)]) {
		return Prefix{}, fmt.Errorf("%s sorts by %s, which does not start with %s",
			s.layout.typ, strings.Join(declared, ", "), strings.Join(names, ", "))
	}
	fields := s.layout.fields[:len(names)]
	return Prefix{fields: fields, size: wordsOf(fields).size()}, nil
}

// Of returns the start of key.
func (p *Prefix) Of(key []byte) []byte {
	if p.size > 0 {
		return key[:p.size]
	}
	p.reader = reader{data: key}
	for _, f := range p.fields {
		p.reader.invert = f.invert
		f.skip(&p.reader)
	}
	return key[:len(key)-len(p.reader.data)]
}
