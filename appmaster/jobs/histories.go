package jobs

import (
	"context"
	"errors"
	"io/fs"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/rm"
)

// A history takes about a kilobyte for each attempt.
const keptHistories = 8

// replay is a job's journal, as far as it has been read.
type replay struct {
	mu      sync.Mutex
	history *journal.History
	final   bool
}

func newCache[V any](size int) *lru.Cache[string, V] {
	cache, _ := lru.New[string, V](size) // fails only for a size below 1
	return cache
}

// storedStatus is for a job whose AppMaster is not reporting. It is the summary
// if there is one, and otherwise what the journal says.
func (s *Service) storedStatus(ctx context.Context, app rm.Application) (status *mrpb.Status, err error) {
	stored := files{s.store, app.Application}
	content, err := stored.Get(ctx, summaryFile)
	if summary := new(mrpb.Status); err == nil && proto.Unmarshal(content, summary) == nil {
		return summary, nil
	}
	if errors.Is(err, fs.ErrNotExist) && app.State != platformpb.Application_FINISHING {
		err := s.withHistory(ctx, app, func(history *journal.History) { status = history.Status() })
		return status, err
	}
	// A kept history would hide a store that is damaged, and show a finishing job's attempts as running.
	history, err := stored.history(ctx)
	if err != nil {
		return nil, err
	}
	return history.Status(), nil
}

// withHistory lends a job's history to read, which must keep none of its runs.
// A job that was read lately costs only what its journal has gained since.
func (s *Service) withHistory(ctx context.Context, app rm.Application, read func(*journal.History)) error {
	r, known := s.replays.Get(app.Id)
	if !known {
		r = new(replay)
		if other, raced, _ := s.replays.PeekOrAdd(app.Id, r); raced {
			r = other
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.final {
		if err := r.update(ctx, files{s.store, app.Application}); err != nil {
			r.history = nil
			return err
		}
		r.history.Observe(liveStatus(app))
	}
	read(r.history)
	return nil
}

func (r *replay) update(ctx context.Context, stored files) (err error) {
	app := stored.app
	if masters := len(app.Attempts); r.history != nil && masters > 0 && r.history.Master() >= app.Attempts[masters-1].Number {
		err = r.history.CatchUp(ctx, stored)
	} else {
		r.history, err = journal.Load(ctx, stored, appID(app))
	}
	// Until the job has finished, its AppMaster may yet tell how its attempts ended.
	if r.final = err == nil && app.State == platformpb.Application_FINISHED; r.final {
		r.history.Conclude(endTime(app))
	}
	return err
}
