package sorter

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var errInjected = errors.New("injected fault")

// faultyDisk fails one operation, counted from 1.
type faultyDisk struct {
	disk
	failAt, operations int
	open, mostOpen     int
}

type faultyFile struct {
	file
	disk *faultyDisk
}

func (d *faultyDisk) operate() error {
	if d.operations++; d.operations == d.failAt {
		return errInjected
	}
	return nil
}

func (d *faultyDisk) Create(path string) (file, error) { return d.track(d.disk.Create, path) }

func (d *faultyDisk) Open(path string) (file, error) { return d.track(d.disk.Open, path) }

func (d *faultyDisk) track(open func(string) (file, error), path string) (file, error) {
	if err := d.operate(); err != nil {
		return nil, err
	}
	f, err := open(path)
	d.open++
	d.mostOpen = max(d.mostOpen, d.open)
	return faultyFile{f, d}, err
}

func (f faultyFile) ReadAt(into []byte, offset int64) (int, error) {
	if err := f.disk.operate(); err != nil {
		return 0, err
	}
	return f.file.ReadAt(into, offset)
}

func (f faultyFile) WriteAt(data []byte, offset int64) (int, error) {
	if err := f.disk.operate(); err != nil {
		return 0, err
	}
	return f.file.WriteAt(data, offset)
}

func (f faultyFile) Close() error {
	f.disk.open--
	return errors.Join(f.disk.operate(), f.file.Close())
}

// failEachOperation expects work to give either the right records or the
// injected error, and to leave nothing behind.
func failEachOperation(t *testing.T, want []record, work func(options Options) ([]record, error)) {
	for failAt := 1; ; failAt++ {
		options, files := smallOptions(t), &faultyDisk{failAt: failAt}
		options.MergeFactor, options.Combine, options.files = 3, concatenate, files
		got, err := work(options)
		if err == nil {
			expectRecords(t, concatenated(got), concatenated(want))
		} else if !errors.Is(err, errInjected) {
			t.Fatalf("operation %d: %v", failAt, err)
		}
		expectEmpty(t, options.Dir)
		if files.open != 0 {
			t.Fatalf("operation %d: %d files stay open", failAt, files.open)
		}
		if files.operations < failAt {
			return
		}
	}
}

func TestCollectorWithEachOperationFailing(t *testing.T) {
	records := someRecords(50<<10, 2)
	failEachOperation(t, stableSort(records, false), func(options Options) ([]record, error) {
		options.Partitions = 2
		path := filepath.Join(options.Dir, "output")
		if _, err := collect(t.Context(), options, records, path); err != nil {
			return nil, err
		}
		defer os.Remove(path)
		return readOutput(t, path, 2), nil
	})
}

func TestStashWithEachOperationFailing(t *testing.T) {
	records := someRecords(50<<10, 1)
	outputs := mapOutputs(t, smallOptions(t), records, 6)
	failEachOperation(t, stableSort(records, false), func(options Options) (_ []record, err error) {
		stash := NewStash(options)
		defer stash.Close()
		runs := slices.Clone(outputs)
		for i := range runs[:5] {
			if runs[i], err = copyRun(t, stash, runs[i]); err != nil {
				return nil, err
			}
		}
		return drain(t.Context(), stash, runs, 0)
	})
}

// readDamaged reads a one-partition file either in place or as a copy.
func readDamaged(t *testing.T, path string, data []byte, copied bool) error {
	extent, _, err := Locate(bytes.NewReader(data), 0)
	if err != nil {
		return err
	}
	stash := NewStash(Options{Memory: 1 << 20})
	defer stash.Close()
	if copied {
		_, err = stash.Copy(bytes.NewReader(data[extent.Offset:]), extent)
		return err
	}
	check(t, os.WriteFile(path, data, 0o666))
	_, err = drain(t.Context(), stash, []Run{{Extent: extent, Path: path, Origin: "attempt"}}, 0)
	if failure, ok := errors.AsType[*OriginError](err); !ok || failure.Origin != "attempt" || !errors.Is(err, ErrCorrupt) {
		t.Fatalf("got %v, want corruption that names its origin", err)
	}
	return err
}

func TestEveryDamagedByteIsNoticed(t *testing.T) {
	for _, compress := range []bool{false, true} {
		options := smallOptions(t)
		options.Compress = compress
		path, _ := mustCollect(t, options, slices.Repeat([]record{{0, "key", "value"}}, 10))
		intact, err := os.ReadFile(path)
		check(t, err)
		for i := range intact {
			flipped := bytes.Clone(intact)
			flipped[i] ^= 1 << (i % 8)
			for _, copied := range []bool{false, true} {
				if readDamaged(t, path, flipped, copied) == nil || readDamaged(t, path, intact[:i], copied) == nil {
					t.Fatalf("damage at byte %d went unnoticed", i)
				}
			}
		}
	}
}

func TestUnknownVersionIsRefused(t *testing.T) {
	index := encodeIndex(make([]Extent, 1), 0)
	index[len(magic)] = 9
	_, _, err := Locate(bytes.NewReader(index), 0)
	if err == nil || !strings.Contains(err.Error(), "version 9") || !strings.Contains(err.Error(), "version 1") {
		t.Errorf("got %v, want both versions named", err)
	}
}
