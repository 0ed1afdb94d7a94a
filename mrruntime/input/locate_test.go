package input

import (
	"slices"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
)

func TestASplitPrefersTheHostsThatHoldMostOfIt(t *testing.T) {
	located := map[string][]storage.Block{"f": {
		{Start: 0, Length: 100, Hosts: []string{"a", "b"}},
		{Start: 100, Length: 100, Hosts: []string{"c", "b"}},
	}}
	for _, c := range []struct {
		path          string
		start, length int64
		want          []string
	}{
		{"f", 0, 100, []string{"a", "b"}},
		{"f", 90, 110, []string{"b", "c"}},
		{"f", 0, 200, []string{"b"}},
		{"other", 0, 200, nil},
	} {
		split := &mrpb.Split{Ranges: []*mrpb.Range{{Path: c.path, Start: c.start, Length: c.length}}}
		if got := hostsOf(split, located); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v", c, got)
		}
	}
}
