package sorter

import (
	"encoding/binary"
	"math/bits"
)

// A record is the same in memory and in files: the lengths of its key and
// value as uvarints, then the key, then the value.
const (
	maxRecordSize  = 1 << 30
	maxLengthsSize = 2 * binary.MaxVarintLen32
)

func appendLengths(dst []byte, keySize, valueSize int) []byte {
	return binary.AppendUvarint(binary.AppendUvarint(dst, uint64(keySize)), uint64(valueSize))
}

// parseRecord returns where the key and the value of the first record in data
// start, and where that record ends.
func parseRecord(data []byte) (key, value, end int) {
	if data[0]|data[1] < 0x80 {
		value = 2 + int(data[0])
		return 2, value, value + int(data[1])
	}
	return parseLongRecord(data)
}

func parseLongRecord(data []byte) (key, value, end int) {
	keySize, first := binary.Uvarint(data)
	valueSize, second := binary.Uvarint(data[first:])
	key = first + second
	value = key + int(keySize)
	return key, value, value + int(valueSize)
}

// A prefix stands in for a key in most comparisons. It holds the key's first
// seven bytes, padded with zeros, and then its length, counted up to eight.
// Keys with different prefixes are in the order of their prefixes.
type prefix uint64

const prefixSize = 7

// prefixOf reads eight bytes whatever the key's length, so every buffer of
// records has prefixSlack bytes of spare capacity.
func prefixOf(key []byte) prefix {
	word := binary.BigEndian.Uint64(key[:prefixSlack])
	return prefix(word&^(^uint64(0)>>(8*uint(min(len(key), prefixSize)))) | uint64(min(len(key), prefixSize+1)))
}

const prefixSlack = 8

// whole reports whether the prefix holds all of its key.
func (p prefix) whole() bool { return byte(p) <= prefixSize }

// sharedLength counts the bytes that a and b begin with in common.
func sharedLength(a, b []byte) int {
	size, n := min(len(a), len(b)), 0
	for ; n+8 <= size; n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < size && a[n] == b[n] {
		n++
	}
	return n
}
