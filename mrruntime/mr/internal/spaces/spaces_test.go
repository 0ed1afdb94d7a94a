package spaces

import (
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
)

// The text ends at a page that cannot be read, and then at every distance from it.
func TestMaskAtEveryLengthAndPlace(t *testing.T) {
	page := syscall.Getpagesize()
	memory, err := syscall.Mmap(-1, 0, 2*page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		t.Fatal(err)
	}
	if err := syscall.Mprotect(memory[page:], syscall.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for end := page; end > page-130; end-- {
		for length := range 130 {
			text := memory[end-length : end]
			want := ^uint64(0) << length
			for i := range text {
				if text[i] = byte(random.IntN(256 >> random.IntN(4))); strings.IndexByte(" \t\n\v\f\r", text[i]) >= 0 {
					want |= 1 << i
				}
			}
			if got, portable := Mask(text), portableMask(text); got != want || portable != want {
				t.Fatalf("%q gives %x and %x, want %x", text, got, portable, want)
			}
		}
	}
}
