package mr

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// Words yields the parts of text between runs of ASCII white space. They are
// slices of text, and live as long as it does.
func Words(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) { eachWord(text, yield) }
}

// eachWord finds the edges of words in a bit mask of 64 bytes at a time, since
// a branch on each byte would be mispredicted at every word's end.
func eachWord(text []byte, yield func([]byte) bool) {
	start, spaceBefore := -1, uint64(1)
	for base := 0; base <= len(text); base += 64 {
		spaces := spaceMask(text, base)
		edges := spaces ^ (spaces<<1 | spaceBefore)
		spaceBefore = spaces >> 63
		for edges != 0 {
			if start < 0 {
				start = base + bits.TrailingZeros64(edges)
				if edges &= edges - 1; edges == 0 {
					break
				}
			}
			end := base + bits.TrailingZeros64(edges)
			edges &= edges - 1
			if !yield(text[start:end:end]) {
				return
			}
			start = -1
		}
	}
}

// spaceMask has a bit for each of the 64 bytes from base on, set for white
// space and past the end of text.
func spaceMask(text []byte, base int) (mask uint64) {
	length := min(64, len(text)-base)
	i := 0
	for ; i+8 <= length; i += 8 {
		mask |= spaceBits(binary.LittleEndian.Uint64(text[base+i:])) << i
	}
	if i < length {
		var tail uint64
		if len(text) >= 8 {
			tail = binary.LittleEndian.Uint64(text[len(text)-8:]) >> (64 - 8*(length-i))
		} else {
			for j, b := range text {
				tail |= uint64(b) << (8 * j)
			}
		}
		mask |= spaceBits(tail) << i
	}
	return mask | ^uint64(0)<<length
}

// spaceBits has a bit for each of eight bytes, set for ' ' and '\t' to '\r'.
func spaceBits(eight uint64) uint64 {
	const each, top = 0x0101010101010101, 0x8080808080808080
	low := eight &^ top // seven bits, so that no sum below carries into the next byte
	blank := ^((low ^ each*' ') + each*0x7f)
	control := (low + each*(0x80-'\t')) &^ (low + each*(0x80-'\r'-1))
	return ((blank | control) &^ eight & top) * 0x0002040810204081 >> 56
}
