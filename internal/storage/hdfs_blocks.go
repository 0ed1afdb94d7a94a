package storage

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const locateTimeout = 5 * time.Second

// Block is a stretch of a file, and the names and addresses of the machines that hold it.
type Block struct {
	Start, Length int64
	Hosts         []string
}

// Locate returns the blocks, in order, of the files whose storage tells of any.
// With an error come those that were found before it.
func Locate(ctx context.Context, paths []string) (map[string][]Block, error) {
	var mu sync.Mutex
	located := map[string][]Block{}
	// active indexes the name node that last answered.
	var active atomic.Int64
	err := inParallel(ctx, paths, func(ctx context.Context, path string) error {
		fsys, err := For(ctx, path)
		h, ok := fsys.(*hdfsFS)
		if !ok || len(h.service.web) == 0 {
			return err
		}
		first := int(active.Load())
		for try := range h.service.web {
			node := (first + try) % len(h.service.web)
			blocks, refusal := h.blocks(ctx, h.service.web[node], path)
			if err = errors.Join(err, refusal); refusal == nil {
				active.Store(int64(node))
				mu.Lock()
				defer mu.Unlock()
				located[path] = blocks
				return nil
			}
		}
		return pathError("locate", path, err)
	})
	return located, err
}

// blocks asks WebHDFS, since the RPC library keeps locations to itself. Unlike
// GETFILEBLOCKLOCATIONS, this operation is in every version of Hadoop.
func (h *hdfsFS) blocks(ctx context.Context, base, path string) ([]Block, error) {
	ctx, cancel := context.WithTimeout(ctx, locateTimeout)
	defer cancel()
	query := url.Values{"op": {"GET_BLOCK_LOCATIONS"}, "user.name": {h.user}}
	target := url.URL{Path: "/webhdfs/v1" + h.name(path), RawQuery: query.Encode()}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+target.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := web().Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", base, response.Status)
	}
	var answer struct {
		LocatedBlocks struct {
			LocatedBlocks []struct {
				StartOffset int64
				Block       struct{ NumBytes int64 }
				Locations   []struct{ HostName, IPAddr string }
			}
		}
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return nil, err
	}
	var blocks []Block
	for _, located := range answer.LocatedBlocks.LocatedBlocks {
		block := Block{Start: located.StartOffset, Length: located.Block.NumBytes}
		for _, location := range located.Locations {
			block.Hosts = append(block.Hosts, location.HostName, location.IPAddr)
		}
		slices.Sort(block.Hosts)
		block.Hosts = slices.Compact(block.Hosts)
		blocks = append(blocks, block)
	}
	return blocks, nil
}
