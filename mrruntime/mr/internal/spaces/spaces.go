// Package spaces finds ASCII white space, 64 bytes at a time.
package spaces

import "encoding/binary"

// portableMask is Mask without assembly.
func portableMask(text []byte) (mask uint64) {
	length := min(64, len(text))
	i := 0
	for ; i+8 <= length; i += 8 {
		mask |= spaceBits(binary.LittleEndian.Uint64(text[i:])) << i
	}
	if i < length {
		var tail [8]byte
		copy(tail[:], text[i:])
		mask |= spaceBits(binary.LittleEndian.Uint64(tail[:])) << i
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
