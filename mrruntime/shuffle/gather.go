package shuffle

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/sorter"
)

// Options says what a reducer gathers, and how.
type Options struct {
	Site      *mrpb.Site
	Partition int
	// Maps is the number of map tasks.
	Maps      int
	Umbilical program.Umbilical
	// ParallelCopies is how many nodes are fetched from at once.
	ParallelCopies int
	// Sort says how to merge. Its Partitions and Progress are not used.
	Sort sorter.Options
	// Progress, if set, gets the share done of "copy" and then of "merge". It is
	// also called while waiting for maps, which is no fault of the reducer's.
	Progress func(phase string, fraction float64)

	// patience is how long a node may stay silent, and for how long after a
	// failure it is tried again. It is enough for a NodeManager to restart.
	patience time.Duration
}

// Input is all the records of one partition.
type Input struct {
	// Records has equal keys in the order of their maps.
	Records *sorter.Merger
	// Digest is the program.InputDigest of the outputs that Records reads.
	Digest uint64
	stash  *sorter.Stash
}

// Close frees the memory and files behind Records.
func (in *Input) Close() { in.stash.Close() }

// Gather returns once it has an output of every map. It reports those that it
// cannot read through the umbilical, and waits for their replacements.
func Gather(ctx context.Context, options Options) (*Input, error) {
	options.ParallelCopies = max(options.ParallelCopies, 1)
	options.patience = cmp.Or(options.patience, 5*time.Second)
	options.Sort.Counters = cmp.Or(options.Sort.Counters, new(counters.Set))
	if options.Progress == nil {
		options.Progress = func(string, float64) {}
	}
	options.Sort.Progress = func(fraction float64) { options.Progress("merge", fraction) }

	in := &Input{stash: sorter.NewStash(options.Sort)}
	runs, digests, err := copyOutputs(ctx, &options, in.stash)
	if err == nil {
		in.Digest = program.InputDigest(digests)
		in.Records, err = in.stash.Merge(ctx, runs)
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// Blame names the map output that is at fault for an error from Gather or from
// Input.Records. It returns nil if the fault is the reducer's own.
func Blame(err error) *mrpb.FetchFailure {
	if failure, ok := errors.AsType[*sorter.OriginError](err); ok {
		return &mrpb.FetchFailure{MapAttemptIds: []string{failure.Origin}, Cause: failure.Err.Error()}
	}
	return nil
}
