package spaces

import "unsafe"

// Mask has a bit for each of the first 64 bytes, set for white space and past the end of text.
func Mask(text []byte) uint64 {
	const page = 4096
	start := unsafe.SliceData(text)
	// Reading past the end cannot fault within the page of the first byte.
	if len(text) == 0 || uintptr(unsafe.Pointer(start))%page > page-64 {
		return portableMask(text)
	}
	return mask64(start) | ^uint64(0)<<len(text)
}

//go:noescape
func mask64(start *byte) uint64
