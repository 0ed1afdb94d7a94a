package task

import (
	"fmt"

	"github.com/weftmr/weft/mrruntime/codec"
)

// waitingRecords sorts records by their directory, so that an attempt can
// write any number of directories with one file open. Within a directory they
// keep their order. It reports errors through Attempt.Fail.
type waitingRecords[K, V any] struct {
	attempt *Attempt
	coder   *codec.Coder[pair[K, V]]
	sort    *SideSort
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
	if w.sort, err = a.NewSideSort(nil); err != nil {
		a.Fail(err)
		return w
	}
	a.Defer(w.sort.Close)
	w.coder = scheme.NewCoder(a.Fail)
	return w
}

func (w *waitingRecords[K, V]) add(dir string, key K, value V) {
	if w.sort == nil {
		return
	}
	if err := w.sort.Add([]byte(dir), w.coder.Encode(pair[K, V]{key, value})); err != nil {
		w.attempt.Fail(err)
	}
}

func (w *waitingRecords[K, V]) drain(write func(dir string, key K, value V)) error {
	w.attempt.onCheckpoint = func() bool {
		w.attempt.KeepAlive()
		return true
	}
	return w.sort.Drain(func(dir, encoded []byte) bool {
		record := w.coder.Decode(encoded)
		write(string(dir), record.Key, record.Value)
		return w.attempt.Continue()
	})
}
