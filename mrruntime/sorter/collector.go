package sorter

import (
	"context"
	"errors"

	"github.com/weftmr/weft/mrruntime/counters"
)

// Collector sorts a map's output. It is for one goroutine.
//
// Records fill a batch. A full one is sorted and spilled in the background,
// while the next takes what memory is left. Where batches end depends only on
// the records, never on how fast a spill is.
type Collector struct {
	ctx     context.Context
	cancel  context.CancelFunc
	options Options
	scratch *scratch
	// fill is the cost at which a batch is full.
	fill int

	batch *batch
	// room is the cost that batch may reach before Add must look again.
	room int
	// spilling delivers the outcome of the spill under way, if there is one.
	spilling chan spillOutcome
	spills   []Run
	// err is the first failure, after which records may be missing.
	err error
}

type spillOutcome struct {
	run Run
	err error
}

// NewCollector returns a Collector, which must be closed.
func NewCollector(ctx context.Context, options Options) *Collector {
	options = options.withDefaults()
	ctx, cancel := context.WithCancel(ctx)
	return &Collector{
		ctx: ctx, cancel: cancel, options: options, scratch: newScratch(options),
		fill:  min(int(float64(options.Memory)*options.SpillPercent), maxBatchSize),
		batch: new(batch),
	}
}

// Add copies in one record, for a partition below Options.Partitions. After an
// error, every later call and Finish fail too.
func (c *Collector) Add(partition int, key, value []byte) error {
	if size := len(key) + len(value); c.batch.cost()+size+recordOverhead > c.room || size > maxRecordSize {
		if c.err == nil {
			c.err = c.makeRoom(size)
		}
		if c.err != nil {
			c.room = 0
			return c.err
		}
	}
	c.batch.add(partition, key, value)
	return nil
}

func (c *Collector) makeRoom(size int) error {
	if err := errors.Join(checkRecordSize(size), context.Cause(c.ctx)); err != nil {
		return err
	}
	if err := c.awaitSpill(); err != nil {
		return err
	}
	cost := size + recordOverhead
	c.room = c.fill
	if c.batch.count > 0 {
		if c.batch.cost()+cost <= c.fill {
			return nil
		}
		c.room = min(c.fill, c.options.Memory-c.batch.cost())
		c.startSpill()
		if cost > c.room {
			return c.makeRoom(size)
		}
	}
	fresh, err := newBatch(max(c.fill, cost))
	if err == nil {
		c.batch = fresh
	}
	return err
}

// startSpill hands the batch to a goroutine, and leaves an empty one with no room.
func (c *Collector) startSpill() {
	full, path, done := c.batch, c.scratch.newPath(), make(chan spillOutcome, 1)
	c.batch, c.spilling = new(batch), done
	go func() {
		outcome := spillOutcome{err: errors.New("the comparator or combiner ended its goroutine")}
		defer func() {
			full.free()
			done <- outcome
		}()
		spill, err := c.spill(full, path, 0)
		outcome = spillOutcome{spill.Run, err}
	}()
}

func (c *Collector) awaitSpill() error {
	if c.spilling == nil {
		return nil
	}
	outcome := <-c.spilling
	c.spilling, c.spills = nil, append(c.spills, outcome.run)
	return outcome.err
}

// spill writes a batch, which is the given share of Finish.
func (c *Collector) spill(b *batch, path string, share float64) (written, error) {
	c.options.Counters.Get(counters.Spills).Add(1)
	return b.write(&c.options, path, newPulse(c.ctx, c.options.Progress, 0, share, int64(b.count)))
}

// Finish writes all the records to one file, making its directory if need be,
// and returns a digest that is equal for equal content. It leaves no file there
// if it fails.
func (c *Collector) Finish(path string) (digest uint64, err error) {
	if c.err != nil {
		return 0, c.err
	}
	c.room, c.err = 0, errors.New("a record was emitted after the map had ended")
	output, err := c.finish(path)
	if err != nil {
		return 0, err
	}
	c.options.Counters.Get(counters.MapOutputMaterializedBytes).Add(output.Length)
	c.options.Progress(1)
	return output.digest, nil
}

func (c *Collector) finish(path string) (written, error) {
	// The shares of Finish that are done when the last spill is, and when the
	// last merge starts.
	const spilled, narrowed = 0.25, 0.5

	if err := c.awaitSpill(); err != nil {
		return written{}, err
	}
	if len(c.spills) == 0 {
		return c.spill(c.batch, path, 1)
	}
	last, err := c.spill(c.batch, c.scratch.newPath(), spilled)
	if err != nil {
		return written{}, err
	}
	c.batch.free()
	c.spills = append(c.spills, last.Run)

	merges := passes{c.ctx, &c.options, c.scratch, int64(c.options.Memory)}
	runs, err := merges.narrow(c.spills, false, spilled, narrowed)
	if err != nil {
		return written{}, err
	}
	combine := len(c.spills) >= c.options.CombineMinSpills
	return merges.merge(runs, path, combine, newPulse(c.ctx, c.options.Progress, narrowed, 1, countRecords(runs)))
}

// Close stops any spill, and frees all memory and all files but the output.
func (c *Collector) Close() {
	c.cancel()
	_ = c.awaitSpill()
	c.room = 0
	c.batch.free()
	c.scratch.removeAll()
}
