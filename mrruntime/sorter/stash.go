package sorter

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// Stash keeps a reducer's copies of runs, and merges them with runs that are
// read in place. Copies go to memory while they fit, and then to one file.
// They are not merged as they arrive, so the order of arrival leaves no trace.
type Stash struct {
	options Options
	scratch *scratch
	// copyMemory is the part of the budget for copies; merging has the rest.
	copyMemory int64
	merging    *openRuns

	mu         sync.Mutex
	memory     region[byte]
	memoryUsed int64
	spool      file
	spoolPath  string
	spoolUsed  int64
}

// NewStash returns a Stash, which must be closed.
func NewStash(options Options) *Stash {
	options = options.withDefaults()
	options.Partitions = 1
	return &Stash{options: options, scratch: newScratch(options), copyMemory: int64(options.Memory) / 2}
}

// Copy reads the run that extent describes, checking it as it comes. Errors are
// from's own, ErrCorrupt, or else the fault of this node. Several goroutines may
// copy at once.
func (s *Stash) Copy(from io.Reader, extent Extent) (Run, error) {
	if extent.Length == 0 {
		return Run{}, nil
	}
	if extent.Length < 0 {
		return Run{}, errBlockSize
	}
	run, to, err := s.reserve(extent)
	if err != nil {
		return Run{}, err
	}
	return run, copyBlocks(to, from, extent)
}

// reserve finds a place for a run.
func (s *Stash) reserve(extent Extent) (run Run, to io.Writer, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if extent.Length <= s.copyMemory-s.memoryUsed {
		if s.memory.items == nil {
			if s.memory, err = newRegion[byte](int(s.copyMemory)); err != nil {
				return Run{}, nil, err
			}
		}
		place := s.memory.items[s.memoryUsed:][:extent.Length]
		s.memoryUsed += extent.Length
		extent.Offset = 0
		return Run{Extent: extent, memory: place}, &memoryWriter{place}, nil
	}
	if s.spool == nil {
		path := s.scratch.newPath()
		spool, err := s.options.files.Create(path)
		if err != nil {
			return Run{}, nil, writeError(err)
		}
		s.spool, s.spoolPath = spool, path
	}
	extent.Offset = s.spoolUsed
	s.spoolUsed += extent.Length
	return Run{Extent: extent, Path: s.spoolPath}, io.NewOffsetWriter(s.spool, extent.Offset), nil
}

type memoryWriter struct{ rest []byte }

func (w *memoryWriter) Write(data []byte) (int, error) {
	w.rest = w.rest[copy(w.rest, data):]
	return len(data), nil
}

// copyBlocks needs little memory, however large a block is.
func copyBlocks(to io.Writer, from io.Reader, rest Extent) error {
	buffer := make([]byte, blockHeaderSize+min(rest.Length, 2*blockSize))
	hasher := xxh3.New()
	for rest.Length > 0 {
		if _, err := io.ReadFull(from, buffer[:blockHeaderSize]); err != nil {
			return err
		}
		header, err := parseBlockHeader(buffer, rest)
		if err != nil {
			return err
		}
		hasher.Reset()
		// Only a block's first piece starts with its header.
		filled, unhashed := blockHeaderSize, checksumSize
		for left := header.length(); left > 0; filled, unhashed = 0, 0 {
			piece := buffer[:min(left, int64(len(buffer)))]
			if _, err := io.ReadFull(from, piece[filled:]); err != nil {
				return err
			}
			_, _ = hasher.Write(piece[unhashed:])
			if _, err := to.Write(piece); err != nil {
				return writeError(err)
			}
			left -= int64(len(piece))
		}
		if hasher.Sum64() != header.checksum {
			return errBlockChecksum
		}
		rest.Length -= header.length()
	}
	return nil
}

// Merge reads runs as one; call it once, after the last Copy. If they are too
// many, it first merges some into spills, which it combines. The Merger stops
// when ctx is done, and is valid until Close.
func (s *Stash) Merge(ctx context.Context, runs []Run) (*Merger, error) {
	if err := s.closeSpool(); err != nil {
		return nil, err
	}
	runs = slices.DeleteFunc(slices.Clone(runs), func(run Run) bool { return run.Records == 0 })
	merges := passes{ctx, &s.options, s.scratch, int64(s.options.Memory) - s.copyMemory}
	runs, err := merges.narrow(runs, true, 0, 1)
	if err != nil {
		return nil, err
	}
	if s.merging, err = open(s.options.files, runs); err != nil {
		return nil, err
	}
	s.options.Progress(1)
	return s.merging.merge(0, s.options.Order, func(int) error { return context.Cause(ctx) })
}

func (s *Stash) closeSpool() error {
	spool := s.spool
	if spool == nil {
		return nil
	}
	s.spool = nil
	return writeError(spool.Close())
}

// Close frees the memory and files. No Copy may be under way.
func (s *Stash) Close() {
	_ = s.closeSpool()
	if s.merging != nil {
		s.merging.close()
	}
	s.memory.free()
	s.scratch.removeAll()
}
