package task

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/weftmr/weft/mrruntime/codec"
	"github.com/weftmr/weft/mrruntime/sorter"
)

// waitingRecords sorts records by their directory, so that an attempt can
// write any number of directories with one file open. Within a directory they
// keep their order. It reports errors through Attempt.Fail.
type waitingRecords[K, V any] struct {
	attempt   *Attempt
	coder     *codec.Coder[pair[K, V]]
	options   sorter.Options
	collector *sorter.Collector
}

type pair[K, V any] struct {
	Key   K
	Value V
}

func newWaitingRecords[K, V any](a *Attempt) *waitingRecords[K, V] {
	w := &waitingRecords[K, V]{attempt: a}
	scheme, err := codec.Value[pair[K, V]]()
	if err != nil {
		a.Fail(Permanent(fmt.Errorf("records for more than %d directories wait on disk, but Weft %w", maxOpenFiles, err)))
		return w
	}
	dir, err := os.MkdirTemp(a.Spec.Site.TempDir, "routed")
	if err != nil {
		a.Fail(err)
		return w
	}
	w.coder = scheme.NewCoder(a.Fail)
	w.options = sorter.Options{
		Partitions: 1, Memory: a.SideMemory(), SpillPercent: 1, Dir: dir, Progress: func(float64) { a.KeepAlive() },
	}
	w.collector = sorter.NewCollector(a, w.options)
	a.Defer(w.collector.Close)
	return w
}

func (w *waitingRecords[K, V]) add(dir string, key K, value V) {
	if w.collector == nil {
		return
	}
	if err := w.collector.Add(0, []byte(dir), w.coder.Encode(pair[K, V]{key, value})); err != nil {
		w.attempt.Fail(err)
	}
}

func (w *waitingRecords[K, V]) drain(write func(dir string, key K, value V)) error {
	run := sorter.Run{Path: filepath.Join(w.options.Dir, "sorted")}
	if _, err := w.collector.Finish(run.Path); err != nil {
		return err
	}
	file, err := os.Open(run.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	if run.Extent, _, err = sorter.Locate(file, 0); err != nil {
		return err
	}
	stash := sorter.NewStash(w.options)
	defer stash.Close()
	records, err := stash.Merge(w.attempt, []sorter.Run{run})
	if err != nil {
		return err
	}
	w.attempt.onCheckpoint = func() bool {
		w.attempt.KeepAlive()
		return true
	}
	for w.attempt.Continue() && records.Next() {
		record := w.coder.Decode(records.Value())
		write(string(records.Key()), record.Key, record.Value)
	}
	return records.Err()
}
