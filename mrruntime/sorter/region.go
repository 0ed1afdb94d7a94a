package sorter

import (
	"fmt"
	"syscall"
	"unsafe"
)

const (
	smallestPage = 4 << 10
	hugePageSize = 2 << 20
)

// A region is zeroed memory outside Go's heap, for pointer-free values. Its
// pages cost nothing until they are touched, and go back to the system the
// moment it is freed. The zero region is empty.
type region[T any] struct {
	items  []T
	mapped []byte
}

func newRegion[T any](count int) (region[T], error) {
	size := max(count*int(unsafe.Sizeof(*new(T))), 1)
	mapped, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE,
		syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE)
	if err != nil {
		return region[T]{}, fmt.Errorf("reserving %d bytes of memory for sorting: %w", size, err)
	}
	// A huge page saves 511 faults but is cleared whole, which a tiny task
	// should not pay for.
	if size > hugePageSize {
		preferHugePages(mapped[hugePageSize:])
	}
	return region[T]{unsafe.Slice((*T)(unsafe.Pointer(&mapped[0])), count), mapped}, nil
}

func (r *region[T]) free() {
	if r.mapped != nil {
		_ = syscall.Munmap(r.mapped) // fails only for memory that is not mapped
	}
	*r = region[T]{}
}
