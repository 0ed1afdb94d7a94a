package sorter

import (
	"math/bits"
	"unsafe"
)

// A foldKey is a key as a Folder's table holds it. The top byte of high is a
// tag, which is zero only in an empty slot.
//
// A short key is its own bytes, little-endian and padded with zeros, and its
// tag is its length plus one. For a long key, low is its hash, and high says
// where its bytes are.
type foldKey struct{ low, high uint64 }

const (
	maxShortKey = 15
	// maxLongKey is the longest key that is worth keeping in the hope of a repeat.
	maxLongKey = 1024

	tagShift    = 56
	longTag     = 0xff
	lengthShift = 40
)

// shortMasks keeps the bytes of a key of each length.
var shortMasks = func() (masks [maxShortKey + 1]foldKey) {
	for size := range masks {
		masks[size] = foldKey{1<<(8*min(size, 8)) - 1, 1<<(8*max(size-8, 0)) - 1}
	}
	return masks
}()

// loadable reports whether sixteen bytes from a key's start lie in its page.
func loadable(key []byte) bool {
	return len(key) > 0 && uintptr(unsafe.Pointer(&key[0]))%smallestPage <= smallestPage-16
}

// shortKey packs a loadable key. Lengths vary too much for branches on them to
// be predicted, so it loads sixteen bytes and masks those past the key's end.
// That cannot fault, but it must be hidden from the runtime's checks.
//
//go:nocheckptr
//go:norace
func shortKey(start *byte, size int) foldKey {
	window, mask := (*[16]byte)(unsafe.Pointer(start)), &shortMasks[size&maxShortKey]
	return foldKey{le.Uint64(window[:8]) & mask.low, le.Uint64(window[8:])&mask.high | uint64(size+1)<<tagShift}
}

// copiedShortKey packs any short key.
func copiedShortKey(key []byte) foldKey {
	var window [16]byte
	return shortKey(&window[0], copy(window[:], key))
}

func longKey(hash uint64, offset, size int) foldKey {
	return foldKey{hash, longTag<<tagShift | uint64(size)<<lengthShift | uint64(offset)}
}

func (k foldKey) empty() bool { return k.high == 0 }

func (k foldKey) long() bool { return k.high>>tagShift == longTag }

func (k foldKey) longOffset() int { return int(k.high & (1<<lengthShift - 1)) }

// longBytes finds a long key in the buffer that it was made for.
func (k foldKey) longBytes(buffer []byte) []byte {
	return buffer[k.longOffset():][:uint16(k.high>>lengthShift)]
}

func (k foldKey) shortBytes(buffer *[16]byte) []byte {
	le.PutUint64(buffer[:8], k.low)
	le.PutUint64(buffer[8:], k.high)
	return buffer[:k.high>>tagShift-1]
}

// shortHash has no seed, so that every attempt at a map flushes alike.
func (k foldKey) shortHash() uint64 {
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(k.low^0xa3b195354a39b70d, k.high^0xf1357aea2e62a9c5)
	return (high ^ low) * golden
}

func (k foldKey) hash() uint64 {
	if k.long() {
		return k.low
	}
	return k.shortHash()
}
