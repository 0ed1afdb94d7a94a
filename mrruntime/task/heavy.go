package task

import (
	"bytes"
	"slices"

	"github.com/weftmr/weft/api/mrpb"
)

const (
	maxHeavyKeys     = 5
	maxHeavyKeyBytes = 200
	minHeavyRecords  = 100
	// heavyShare leaves out keys with less than a hundredth of a reducer's records.
	heavyShare = 100
)

// heavyGroups keeps a reducer's largest groups. They arrive sorted, so their
// sizes are exact, and finding them costs one comparison for each group.
type heavyGroups struct {
	// floor is the size that a group must pass to be added.
	floor int64
	// largest is in falling order of size.
	largest []heavyGroup
}

type heavyGroup struct {
	key     []byte
	records int64
}

func (h *heavyGroups) add(key []byte, records int64) {
	at := 0
	for at < len(h.largest) && h.largest[at].records >= records {
		at++
	}
	h.largest = slices.Insert(h.largest, at, heavyGroup{bytes.Clone(key), records})
	if len(h.largest) >= maxHeavyKeys {
		h.largest = h.largest[:maxHeavyKeys]
		h.floor = h.largest[maxHeavyKeys-1].records
	}
}

// heaviest includes the group being read, which is the one that a slow reducer is stuck in.
func (g *Groups) heaviest(keys Keys) []*mrpb.HeavyKey {
	soFar := heavyGroups{largest: slices.Clone(g.heavy.largest)}
	if size := g.Records.N - g.before; size > g.heavy.floor {
		soFar.add(g.first, size)
	}
	var heavy []*mrpb.HeavyKey
	for _, group := range soFar.largest {
		if group.records*heavyShare >= g.Records.N {
			heavy = append(heavy, &mrpb.HeavyKey{Key: clip(keys.Text(group.key), maxHeavyKeyBytes), Records: group.records})
		}
	}
	return heavy
}
