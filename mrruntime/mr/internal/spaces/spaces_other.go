//go:build !amd64

package spaces

// Mask has a bit for each of the first 64 bytes, set for white space and past the end of text.
func Mask(text []byte) uint64 { return portableMask(text) }
