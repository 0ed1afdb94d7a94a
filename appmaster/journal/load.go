package journal

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
)

// Load replays the journal of the latest AppMaster that left one, after what
// it inherited. Without any, the History is empty.
func Load(ctx context.Context, files Reader, job api.AppID) (*History, error) {
	stored, err := countSegments(ctx, files)
	if err != nil {
		return nil, err
	}
	h := NewHistory(job)
	for _, master := range slices.Backward(slices.Sorted(maps.Keys(stored))) {
		own := series{files: files, master: master, limit: stored[master]}
		first, err := own.next(ctx)
		if err != nil {
			return nil, err
		}
		if first == nil {
			continue
		}
		for _, earlier := range first.Inherited {
			if err := h.replay(ctx, &series{files: files, master: earlier.Master, limit: earlier.Segments}); err != nil {
				return nil, err
			}
		}
		h.Apply(first.Records...)
		return h, h.replay(ctx, &own)
	}
	return h, nil
}

// CatchUp applies what the AppMaster that Load read has written since. It finds
// nothing of a later AppMaster's. After an error the History must be dropped.
func (h *History) CatchUp(ctx context.Context, files Reader) error {
	if len(h.replayed) == 0 {
		return nil
	}
	last := h.replayed[len(h.replayed)-1]
	own := series{files: files, master: last.Master, read: last.Segments, limit: math.MaxInt32}
	for {
		batch, err := own.next(ctx)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		h.Apply(batch.Records...)
		last.Segments = own.read
	}
}

// Master is the attempt of the last AppMaster in the History, or zero.
func (h *History) Master() int32 { return h.master }

// countSegments returns one more than the last index of each AppMaster.
func countSegments(ctx context.Context, files Reader) (map[int32]int32, error) {
	names, err := files.List(ctx, directory)
	if err != nil {
		return nil, fmt.Errorf("listing the job's journal: %w", err)
	}
	counts := map[int32]int32{}
	for _, name := range names {
		var master, index int32
		if _, err := fmt.Sscanf(name, nameFormat, &master, &index); err == nil {
			counts[master] = max(counts[master], index+1)
		}
	}
	return counts, nil
}

func (h *History) replay(ctx context.Context, s *series) error {
	for {
		batch, err := s.next(ctx)
		if err != nil {
			return err
		}
		if batch == nil {
			h.replayed = append(h.replayed, &mrpb.Inheritance{Master: s.master, Segments: s.read})
			return nil
		}
		h.Apply(batch.Records...)
	}
}

// series reads the batches in the first segments of one AppMaster.
type series struct {
	files               Reader
	master, read, limit int32
	// ahead holds the segments that follow the last one taken, and taken counts those before.
	ahead []fetched
	taken int32
}

type fetched struct {
	segment []byte
	err     error
}

// maxAhead is how many segments are fetched at once. An hour's job has about a
// thousand, and each costs a round trip to the store.
const maxAhead = 32

// take must be given consecutive indexes. It fetches further ahead the more it
// has found, so that asking for news where there is none costs one request.
func (s *series) take(ctx context.Context, index int32) ([]byte, error) {
	if len(s.ahead) == 0 {
		s.ahead = make([]fetched, min(max(s.taken, 1), maxAhead, s.limit-index))
		var fetches sync.WaitGroup
		for i := range s.ahead {
			fetches.Go(func() { s.ahead[i].segment, s.ahead[i].err = s.files.Get(ctx, segmentName(s.master, index+int32(i))) })
		}
		fetches.Wait()
	}
	first := s.ahead[0]
	s.ahead, s.taken = s.ahead[1:], s.taken+1
	return first.segment, first.err
}

// next returns nil at the end, and in place of a batch that was never finished.
func (s *series) next(ctx context.Context) (*mrpb.Batch, error) {
	var joined []byte
	for index := s.read; index < s.limit; index++ {
		name := segmentName(s.master, index)
		unreadable := func(err error) error { return fmt.Errorf("reading the job's %s: %w", name, err) }
		segment, err := s.take(ctx, index)
		if err != nil {
			return nil, unreadable(err)
		}
		payload, last, err := decodeSegment(segment)
		if err != nil {
			return nil, unreadable(err)
		}
		if joined = append(joined, payload...); !last {
			continue
		}
		batch, err := decodeBatch(joined)
		if err != nil {
			return nil, unreadable(err)
		}
		s.read = index + 1
		return batch, nil
	}
	return nil, nil
}
