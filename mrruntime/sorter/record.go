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

// Prefixes are read in whole words whatever a key's length, so every buffer of
// records has prefixSlack bytes of spare capacity.
const prefixSlack = 16

// prefixOf takes a key in a buffer of records.
func prefixOf(key []byte) prefix { return newPrefix(binary.BigEndian.Uint64(key[:8]), len(key)) }

func newPrefix(head uint64, size int) prefix {
	return prefix(head&^(^uint64(0)>>(8*uint(min(size, prefixSize)))) | uint64(min(size, prefixSize+1)))
}

// Head returns the first eight bytes of any key as a number, padded with zeros.
func Head(key []byte) uint64 {
	if !loadable(key) {
		return bits.ReverseBytes64(copiedShortKey(key[:min(len(key), 8)]).low)
	}
	return bits.ReverseBytes64(shortKey(&key[0], min(len(key), 8)).low)
}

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
