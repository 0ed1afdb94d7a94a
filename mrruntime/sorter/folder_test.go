package sorter

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strconv"
	"syscall"
	"testing"
	"unsafe"
)

func sum(a, b int64) int64 { return a + b }

func TestFolderMatchesMap(t *testing.T) {
	for _, s := range shapes {
		keys := s.keys(rand.New(rand.NewPCG(1, 1)), 1<<20)
		for _, memory := range []int{0, 400 << 10, 16 << 20} {
			t.Run(fmt.Sprint(s.name, "/", memory), func(t *testing.T) {
				got, want := map[string]int64{}, map[string]int64{}
				folder := NewFolder(memory, sum, func(key []byte, value int64) error {
					got[string(key)] += value
					return nil
				})
				defer folder.Close()
				for i := range 2 * len(keys) {
					key := keys[i%len(keys)]
					want[string(key)] += int64(i)
					if err := folder.Add(key, int64(i)); err != nil {
						t.Fatal(err)
					}
					held := len(folder.table.items)*int(unsafe.Sizeof(slot[int64]{})) + folder.keyBytesUsed
					if held > max(memory, 100<<10)+queueSize*maxLongKey {
						t.Fatalf("holding %d bytes", held)
					}
				}
				check(t, folder.Flush())
				if !maps.Equal(got, want) {
					t.Errorf("the sums differ: got %d keys, want %d", len(got), len(want))
				}
			})
		}
	}
}

func TestFolderStepsAsideAndComesBack(t *testing.T) {
	flushed := 0
	folder := NewFolder(64<<20, sum, func([]byte, int64) error { flushed++; return nil })
	defer folder.Close()
	const distinct = 200_000
	for i := range distinct {
		check(t, folder.Add(strconv.AppendInt(nil, int64(i), 10), 1))
	}
	if flushed < distinct-queueSize {
		t.Fatalf("only %d of %d distinct keys were passed on", flushed, distinct)
	}
	const repeats = 1_000_000
	key := []byte("again")
	for range repeats {
		_ = folder.Add(key, 1)
	}
	check(t, folder.Flush())
	if passed := flushed - distinct; passed > repeats/2 {
		t.Errorf("%d of %d repeats were not folded", passed, repeats)
	}
}

func TestFolderFlushesEachWordOnceIfAllFit(t *testing.T) {
	flushes := map[string]int{}
	folder := NewFolder(64<<20, sum, func(key []byte, _ int64) error { flushes[string(key)]++; return nil })
	for _, key := range shapes[2].keys(rand.New(rand.NewPCG(1, 1)), 8<<20) {
		_ = folder.Add(key, 1)
	}
	check(t, folder.Flush())
	for key, count := range flushes {
		if count != 1 {
			t.Fatalf("%q was flushed %d times", key, count)
		}
	}
}

func TestFolderReadsNothingPastAKeysPage(t *testing.T) {
	page := syscall.Getpagesize()
	memory, err := newRegion[byte](2 * page)
	check(t, err)
	defer memory.free()
	check(t, syscall.Mprotect(memory.items[page:], syscall.PROT_NONE))
	counts := map[int]int64{}
	folder := NewFolder(1<<20, sum, func(key []byte, count int64) error { counts[len(key)] = count; return nil })
	for size := range 20 {
		check(t, folder.Add(memory.items[page-size:page], 1))
		check(t, folder.Add(memory.items[:size], 1))
	}
	check(t, folder.Flush())
	for size := range 20 {
		if counts[size] != 2 {
			t.Errorf("the key of %d bytes was counted %d times, want 2", size, counts[size])
		}
	}
}

func TestFolderKeepsFlushError(t *testing.T) {
	calls := 0
	folder := NewFolder(0, sum, func([]byte, int64) error { calls++; return errInjected })
	for i := range 10_000 {
		_ = folder.Add(strconv.AppendInt(nil, int64(i), 10), 1)
	}
	if err := folder.Flush(); !errors.Is(err, errInjected) || calls != 1 {
		t.Errorf("got %v after %d calls, want the first call's error", err, calls)
	}
}

func TestCanFold(t *testing.T) {
	type traffic struct {
		Up, Down int64
		Recent   [4]float32
	}
	if !CanFold[int]() || !CanFold[traffic]() || !CanFold[struct{}]() {
		t.Error("a pointer-free type is refused")
	}
	if CanFold[string]() || CanFold[any]() || CanFold[struct{ p [1]*int }]() || CanFold[[1000]int]() {
		t.Error("a type with pointers, or a large one, is accepted")
	}
}
