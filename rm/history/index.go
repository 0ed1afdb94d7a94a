package history

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/api/platformpb"
)

const (
	// A listing of fewer records is cheap enough to repeat for every request.
	largeListing = 1000
	// listingLife is how late another cluster's applications may appear in a large one.
	listingLife   = time.Minute
	parallelReads = 32
)

// Index spares those who page through an Archive from reading it again and
// again. It must be told of what its own cluster adds and deletes.
type Index struct {
	archive Archive

	mu       sync.Mutex
	listed   []string
	listedAt time.Time
	// added holds what the listing may have missed.
	added map[string]bool
	// records never change once they are stored.
	records map[string]*platformpb.Application
}

// NewIndex returns an index that has read nothing yet.
func NewIndex(archive Archive) *Index {
	return &Index{archive: archive, added: map[string]bool{}, records: map[string]*platformpb.Application{}}
}

// Add notes that an application's record has been stored.
func (x *Index) Add(id string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.added[id] = true
}

// Expire notes that records may have been deleted.
func (x *Index) Expire() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.listed, x.listedAt = nil, time.Now()
	clear(x.added)
}

// IDs is Archive.IDs, except that it may name an application twice.
func (x *Index) IDs(ctx context.Context) ([]string, error) {
	x.mu.Lock()
	if len(x.listed) >= largeListing && time.Since(x.listedAt) < listingLife {
		defer x.mu.Unlock()
		return slices.AppendSeq(slices.Clone(x.listed), maps.Keys(x.added)), nil
	}
	x.mu.Unlock()

	began := time.Now()
	ids, err := x.archive.IDs(ctx)
	if err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if began.After(x.listedAt) {
		kept := make(map[string]*platformpb.Application, len(x.records))
		for _, id := range ids {
			if record := x.records[id]; record != nil {
				kept[id] = record
			}
		}
		x.listed, x.listedAt, x.records = slices.Clone(ids), began, kept
	}
	return ids, nil
}

// Get is Archive.Get.
func (x *Index) Get(ctx context.Context, id string) (*platformpb.Application, error) {
	if record := x.known(id); record != nil {
		return record, nil
	}
	record, err := x.archive.Get(ctx, id)
	if err == nil {
		x.mu.Lock()
		x.records[id] = record
		x.mu.Unlock()
	}
	return record, err
}

// Prefetch reads many records at once. Get reports those that it could not read.
func (x *Index) Prefetch(ctx context.Context, ids []string) {
	var reads errgroup.Group
	reads.SetLimit(parallelReads)
	for _, id := range ids {
		if x.known(id) == nil {
			reads.Go(func() error {
				_, err := x.Get(ctx, id)
				return err
			})
		}
	}
	_ = reads.Wait()
}

func (x *Index) known(id string) *platformpb.Application {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.records[id]
}
