package task

import (
	"os"
	"path/filepath"

	"github.com/weftmr/weft/mrruntime/sorter"
)

// SideSort is a stable sort of any size beside the attempt's main one. It is for
// one goroutine, which may be a combiner's.
type SideSort struct {
	attempt   *Attempt
	options   sorter.Options
	collector *sorter.Collector
}

// NewSideSort returns a SideSort, which must be closed.
func (a *Attempt) NewSideSort(order sorter.Order) (*SideSort, error) {
	dir, err := os.MkdirTemp(a.Spec.Site.TempDir, "sort")
	if err != nil {
		return nil, err
	}
	options := sorter.Options{
		Partitions: 1, Memory: a.SideMemory(), SpillPercent: 1, Order: order, Dir: dir,
		Progress: func(float64) { a.KeepAlive() },
	}
	return &SideSort{a, options, sorter.NewCollector(a, options)}, nil
}

// Add copies in one record.
func (s *SideSort) Add(key, value []byte) error { return s.collector.Add(0, key, value) }

// Drain yields the records in order, until yield returns false.
func (s *SideSort) Drain(yield func(key, value []byte) bool) error {
	run := sorter.Run{Path: filepath.Join(s.options.Dir, "sorted")}
	if _, err := s.collector.Finish(run.Path); err != nil {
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
	stash := sorter.NewStash(s.options)
	defer stash.Close()
	records, err := stash.Merge(s.attempt, []sorter.Run{run})
	if err != nil {
		return err
	}
	for records.Next() && yield(records.Key(), records.Value()) {
	}
	return records.Err()
}

// Close frees the sort's memory and files.
func (s *SideSort) Close() {
	s.collector.Close()
	_ = os.RemoveAll(s.options.Dir) // the attempt's whole directory goes when it ends
}
