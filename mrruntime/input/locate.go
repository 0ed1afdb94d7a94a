package input

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"sort"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
)

// maxHosts allows for three replicas, each known by name and by address.
const maxHosts = 6

// Locate notes in each split the hosts that hold most of it. That is only a
// hint, so a storage that will not tell fails nothing.
func Locate(ctx context.Context, splits []*mrpb.Split) {
	paths := map[string]bool{}
	for _, split := range splits {
		for _, r := range split.Ranges {
			if storage.IsRemote(r.Path) {
				paths[r.Path] = true
			}
		}
	}
	blocks, err := storage.Locate(ctx, slices.Collect(maps.Keys(paths)))
	if err != nil {
		slog.Warn("maps may not run near their data", "error", err)
	}
	for _, split := range splits {
		split.Hosts = hostsOf(split, blocks)
	}
}

// hostsOf returns those that hold over half as much as the one that holds most.
func hostsOf(split *mrpb.Split, located map[string][]storage.Block) []string {
	held := map[string]int64{}
	for _, r := range split.Ranges {
		blocks := located[r.Path]
		first := sort.Search(len(blocks), func(i int) bool { return blocks[i].Start+blocks[i].Length > r.Start })
		for _, block := range blocks[first:] {
			overlap := min(block.Start+block.Length, r.Start+r.Length) - max(block.Start, r.Start)
			if overlap <= 0 {
				break
			}
			for _, host := range block.Hosts {
				held[host] += overlap
			}
		}
	}
	hosts := slices.SortedFunc(maps.Keys(held), func(a, b string) int { return cmp.Or(cmp.Compare(held[b], held[a]), cmp.Compare(a, b)) })
	count := 0
	for count < min(len(hosts), maxHosts) && 2*held[hosts[count]] > held[hosts[0]] {
		count++
	}
	return hosts[:count]
}
