package history

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/store"
)

func TestOnlyALargeListingIsReused(t *testing.T) {
	clusterStore, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir, index := clusterStore.Path(recordDir), NewIndex(Archive{clusterStore})
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	put := func(sequence int) string {
		id := api.AppID{Cluster: 1, Sequence: sequence}.String()
		if err := os.WriteFile(filepath.Join(dir, id), nil, 0o666); err != nil {
			t.Fatal(err)
		}
		return id
	}
	want := func(id string, listed bool) {
		t.Helper()
		if ids, err := index.IDs(t.Context()); err != nil || slices.Contains(ids, id) != listed {
			t.Errorf("%s among %d: %v, want %v", id, len(ids), err, listed)
		}
	}
	want(put(0), true)
	for sequence := range largeListing {
		put(sequence)
	}
	want(put(largeListing), true)

	own, foreign := put(largeListing+1), put(largeListing+2)
	index.Add(own)
	want(own, true)
	want(foreign, false)
	index.Expire()
	want(foreign, true)
}
