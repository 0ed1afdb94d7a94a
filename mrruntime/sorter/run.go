package sorter

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"syscall"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
)

// Run is a sequence of sorted records that waits to be merged.
type Run struct {
	Extent
	// Path is the file that holds the run.
	Path string
	// Origin, if set, says whose file that is. A failure to read it is then an
	// *OriginError.
	Origin string

	// memory holds the run if no file does.
	memory []byte
	// indexed marks a whole file, whose index has a run for each partition.
	indexed bool
}

// OriginError is a failure to read a run that someone else wrote.
type OriginError struct {
	Origin string
	Err    error
}

func (e *OriginError) Error() string {
	return fmt.Sprintf("reading the output of %s: %v", e.Origin, e.Err)
}

func (e *OriginError) Unwrap() error { return e.Err }

func (r *Run) readError(err error) error {
	// Running out of descriptors is no fault of the file's.
	if r.Origin != "" && !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) {
		return &OriginError{r.Origin, err}
	}
	return fmt.Errorf("merging sorted records from %q: %w", r.Path, err)
}

// A blockSource yields the records of one run, many at a time.
type blockSource interface {
	// nextBlock returns whole records, followed by prefixSlack bytes of spare
	// capacity and valid until the next call, or none at the end of the run.
	nextBlock() ([]byte, error)
}

// A runReader is the blockSource of a Run.
type runReader struct {
	run    *Run
	source io.ReaderAt
	rest   Extent
	buffer []byte
}

// seek moves to the start of a partition's records.
func (r *runReader) seek(partition int) (err error) {
	r.rest = r.run.Extent
	if r.run.indexed {
		if r.rest, _, err = Locate(r.source, partition); err != nil {
			return r.run.readError(err)
		}
	}
	return nil
}

func (r *runReader) nextBlock() ([]byte, error) {
	if r.rest.Length == 0 {
		return nil, nil
	}
	records, err := r.readBlock()
	if err != nil {
		return nil, r.run.readError(err)
	}
	return records, nil
}

func (r *runReader) readBlock() ([]byte, error) {
	if r.buffer == nil {
		r.buffer = make([]byte, r.run.Buffer+prefixSlack)
	}
	if err := readAt(r.source, r.buffer[:blockHeaderSize], r.rest.Offset); err != nil {
		return nil, err
	}
	header, err := parseBlockHeader(r.buffer, r.rest)
	if err != nil {
		return nil, err
	}
	block := r.buffer[:header.length()]
	stored := block[blockHeaderSize:]
	if err := readAt(r.source, stored, r.rest.Offset+blockHeaderSize); err != nil {
		return nil, err
	}
	if xxh3.Hash(block[checksumSize:]) != header.checksum {
		return nil, errBlockChecksum
	}
	r.rest.Offset += header.length()
	r.rest.Length -= header.length()
	if header.compressed() {
		return s2.Decode(r.buffer[len(block):], stored)
	}
	return stored, nil
}

// openRuns is a group of runs that are being read.
type openRuns struct {
	readers []*runReader
	// files has each file once, however many runs are in it.
	files map[string]file
}

func open(files fileSystem, runs []Run) (*openRuns, error) {
	group := &openRuns{files: map[string]file{}}
	for i := range runs {
		reader := &runReader{run: &runs[i]}
		switch path := reader.run.Path; {
		case path == "":
			reader.source = bytes.NewReader(reader.run.memory)
		case group.files[path] != nil:
			reader.source = group.files[path]
		default:
			file, err := files.Open(path)
			if err != nil {
				group.close()
				return nil, reader.run.readError(err)
			}
			reader.source, group.files[path] = file, file
		}
		group.readers = append(group.readers, reader)
	}
	return group, nil
}

// merge starts on one partition, which ends the merge of the one before.
func (g *openRuns) merge(partition int, order Order, pulse pulse) (*Merger, error) {
	var sources []blockSource
	var records int64
	for _, reader := range g.readers {
		if err := reader.seek(partition); err != nil {
			return nil, err
		}
		if reader.rest.Records > 0 {
			sources = append(sources, reader)
			records += reader.rest.Records
		}
	}
	return newMerger(sources, records, order, pulse), nil
}

func (g *openRuns) close() {
	for _, file := range g.files {
		_ = file.Close() // nothing was written
	}
}
