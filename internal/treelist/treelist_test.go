package treelist_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weftmr/weft/internal/treelist"
)

var errBroken = errors.New("broken")

// wideTree has a root of 1,000 directories, of which "1" cannot be listed. A listing takes a second.
func wideTree(t *testing.T) (lister *treelist.Lister[string], dirs []string, listed *atomic.Int64) {
	for i := range 1000 {
		dirs = append(dirs, fmt.Sprint(i))
	}
	listed = new(atomic.Int64)
	lister = treelist.New(t.Context(), func(ctx context.Context, dir string) ([]string, error) {
		listed.Add(1)
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(time.Second):
		}
		switch dir {
		case "root":
			return dirs, nil
		case "1":
			return nil, errBroken
		}
		return []string{dir + "/file"}, nil
	}, func(entry string) (string, bool) { return entry, len(entry) <= 3 })
	t.Cleanup(lister.Close)
	if _, err := lister.List("root"); err != nil {
		t.Fatal(err)
	}
	return lister, dirs, listed
}

func TestAWholeWalkListsEachDirectoryOnceAndManyAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lister, dirs, listed := wideTree(t)
		start := time.Now()
		for _, dir := range dirs {
			entries, err := lister.List(dir)
			if broken := dir == "1"; errors.Is(err, errBroken) != broken || !broken && !slices.Equal(entries, []string{dir + "/file"}) {
				t.Fatalf("%s gave %q and %v", dir, entries, err)
			}
		}
		if waits := time.Since(start).Seconds(); waits > 40 || listed.Load() != 1001 {
			t.Errorf("the walk waited %v times for %d listings", waits, listed.Load())
		}
	})
}

func TestAShortWalkListsLittleElse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lister, _, listed := wideTree(t)
		for _, dir := range []string{"0", "500"} {
			if _, err := lister.List(dir); err != nil {
				t.Error(err)
			}
		}
		if listed.Load() > 6 {
			t.Errorf("3 directories took %d listings", listed.Load())
		}
	})
}
