package streaming

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/weftmr/weft/mrruntime/settings"
)

// order is KeyFieldBasedComparator, compiled: it turns each key into a sort key
// whose bytes are in the comparator's order, so the sort never calls back.
//
// A sort key is each spec's part of the key, encoded; the key itself, which
// breaks ties and so keeps equal keys together; and the length of the parts.
// In the zero order, a key is its own sort key.
type order struct {
	specs     []keySpec
	separator []byte
}

const lengthBytes = 4

func comparator(conf settings.Conf, numbered bool) (order, error) {
	classes := map[string]bool{"": false, "KeyFieldBasedComparator": true}
	byFields, sortErr := choose(settings.ComparatorClass, conf, classes)
	_, groupErr := choose(settings.GroupingClass, conf, classes)
	o := order{separator: []byte(settings.KeyFieldSeparator.Get(conf))}
	var optionsErr error
	if byFields {
		o.specs, optionsErr = parseKeySpecs(settings.ComparatorOptions, conf)
	} else if numbered {
		o.specs = []keySpec{{firstField: 1, firstByte: 1, numeric: true}}
	}
	return o, errors.Join(sortErr, groupErr, optionsErr)
}

// sorting returns a function that emits each record under its sort key.
func (o *order) sorting(emit emitter) emitter {
	if len(o.specs) == 0 {
		return emit
	}
	var sortKey []byte
	return func(key, value []byte) {
		sortKey = o.sortKey(sortKey[:0], key)
		emit(sortKey, value)
	}
}

func (o *order) sortKey(buffer, key []byte) []byte {
	for i := range o.specs {
		spec, start := &o.specs[i], len(buffer)
		switch part, found := spec.cut(key, o.separator); {
		case !found:
			buffer = append(buffer, missing)
		case spec.numeric:
			buffer = appendNumber(buffer, part)
		default:
			buffer = appendText(buffer, part)
		}
		if spec.reverse {
			invert(buffer[start:])
		}
	}
	return binary.BigEndian.AppendUint32(append(buffer, key...), uint32(len(buffer)))
}

// keyOf is the reverse of sortKey.
func (o *order) keyOf(sortKey []byte) []byte {
	if len(o.specs) == 0 {
		return sortKey
	}
	end := len(sortKey) - lengthBytes
	return sortKey[binary.BigEndian.Uint32(sortKey[end:]):end]
}

// An encoded part starts with its kind. None is the start of another, so
// inverting their bytes reverses their order.
const (
	missing = iota
	negative
	zero
	positive
	text
)

// appendText ends a part with 0, and makes room for that by writing 0 and 1 as two bytes each.
func appendText(dst, part []byte) []byte {
	dst = append(dst, text)
	for _, b := range part {
		if b <= 1 {
			dst = append(dst, 1)
		}
		dst = append(dst, b)
	}
	return append(dst, 0)
}

// appendNumber encodes the decimal number that a part starts with, of any length.
// If it starts with none, that is zero.
func appendNumber(dst, part []byte) []byte {
	part, minus := bytes.CutPrefix(part, []byte("-"))
	whole, fraction := leadingDigits(part), []byte(nil)
	if rest, point := bytes.CutPrefix(part[len(whole):], []byte(".")); point {
		fraction = bytes.TrimRight(leadingDigits(rest), "0")
	}
	if whole = bytes.TrimLeft(whole, "0"); len(whole)+len(fraction) == 0 {
		return append(dst, zero)
	}
	kind := len(dst)
	// More digits before the point make a larger number.
	const manyDigits = 255
	if dst = append(dst, positive, byte(min(len(whole), manyDigits))); len(whole) >= manyDigits {
		dst = binary.BigEndian.AppendUint32(dst, uint32(len(whole)))
	}
	if dst = appendDigits(dst, whole, fraction); minus {
		invert(dst[kind:])
		dst[kind] = negative
	}
	return dst
}

// appendDigits packs two digits into a byte, each plus one, and ends with half a
// byte of zero. The shorter a sort key, the sooner the sort tells it from others.
func appendDigits(dst, whole, fraction []byte) []byte {
	dst = append(dst, 0)
	second := false
	for _, digits := range [...][]byte{whole, fraction} {
		for _, digit := range digits {
			if last := len(dst) - 1; second {
				dst[last] |= digit - '0' + 1
				dst = append(dst, 0)
			} else {
				dst[last] = (digit - '0' + 1) << 4
			}
			second = !second
		}
	}
	return dst
}

func leadingDigits(text []byte) []byte {
	for i, b := range text {
		if b < '0' || b > '9' {
			return text[:i]
		}
	}
	return text
}

func invert(encoded []byte) {
	for i := range encoded {
		encoded[i] = ^encoded[i]
	}
}
