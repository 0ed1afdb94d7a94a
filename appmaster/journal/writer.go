package journal

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/weftmr/weft/api/mrpb"
)

// Records wait to be batched, longer as the job grows older: a tiny job then
// writes once, when it commits, and a long one does not drown in files.
const (
	minLinger = 100 * time.Millisecond
	maxLinger = 5 * time.Second
	// A crash costs about this fraction of the time spent.
	lingerPerAge = 50
)

// Writer stores one AppMaster's records. It is safe for concurrent use.
type Writer struct {
	files  Files
	master int32
	// appended holds a token while records may be waiting.
	appended chan struct{}

	mu      sync.Mutex
	waiting *mrpb.Batch

	// flushing is held while storing, and guards the fields below it.
	flushing sync.Mutex
	stored   int32
	// broken is the first error. A Put that failed may yet take effect, so
	// nothing can follow it.
	broken error
}

// NewWriter continues the journal that history was loaded from.
func NewWriter(files Files, master int32, history *History) *Writer {
	return &Writer{
		files:    files,
		master:   master,
		appended: make(chan struct{}, 1),
		waiting:  &mrpb.Batch{Inherited: history.replayed},
	}
}

// Append queues records, which will be replayed together or not at all. It
// never waits for storage.
func (w *Writer) Append(records ...*mrpb.Record) {
	if len(records) == 0 {
		return
	}
	w.mu.Lock()
	w.waiting.Records = append(w.waiting.Records, records...)
	w.mu.Unlock()
	select {
	case w.appended <- struct{}{}:
	default:
	}
}

// Flush returns once all that was appended before it is durable.
func (w *Writer) Flush(ctx context.Context) error {
	w.flushing.Lock()
	defer w.flushing.Unlock()
	if batch := w.take(); batch != nil && w.broken == nil {
		if err := w.store(ctx, batch); err != nil {
			w.broken = fmt.Errorf("writing the job's journal: %w", err)
		}
	}
	return w.broken
}

func (w *Writer) store(ctx context.Context, batch *mrpb.Batch) error {
	segments, err := encodeBatch(batch)
	if err != nil {
		return err
	}
	for _, segment := range segments {
		if err := w.files.Put(ctx, segmentName(w.master, w.stored), segment); err != nil {
			return err
		}
		w.stored++
	}
	return nil
}

func (w *Writer) take() *mrpb.Batch {
	w.mu.Lock()
	defer w.mu.Unlock()
	batch := w.waiting
	if len(batch.Records) == 0 {
		return nil
	}
	w.waiting = new(mrpb.Batch)
	return batch
}

// Run flushes in the background until ctx is done or storing fails.
func (w *Writer) Run(ctx context.Context) error {
	for started := time.Now(); ; {
		select {
		case <-w.appended:
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-time.After(min(max(time.Since(started)/lingerPerAge, minLinger), maxLinger)):
		case <-ctx.Done():
			return ctx.Err()
		}
		if err := w.Flush(ctx); err != nil {
			return err
		}
	}
}
