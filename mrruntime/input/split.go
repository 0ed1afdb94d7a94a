package input

import (
	"context"
	"errors"
	"fmt"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// minAutoSplitBytes is about where starting a task stops mattering.
	minAutoSplitBytes = 4 << 20
	// maxFilesPerSplit take a fraction of a second to open on a disk, and ten seconds on S3.
	maxFilesPerSplit = 10_000
	// A map-only job is planned as if for these slots and this memory.
	nominalSlots       = 16
	nominalMemoryBytes = 512 << 20
)

// AutoSplitSize returns a split size that gives every slot the same number of
// tasks. A split is at most a quarter of a task's memory, so that its output
// and the index of that normally fit a sort buffer of half.
func AutoSplitSize(totalBytes int64, slots int, taskMemoryBytes int64) int64 {
	return evenSplitSize(totalBytes, slots, taskMemoryBytes/4)
}

// SortingSplitSize is AutoSplitSize for maps that combine nothing, and so gain
// nothing from a large split. Several waves of smaller ones sort in less memory,
// which each wave finds warm, and reducers fetch from the first while others run.
// Splits grow past the ideal only to spare the reducers a second merge.
func SortingSplitSize(totalBytes int64, slots int, taskMemoryBytes int64) int64 {
	const waves, smallest, ideal, oneMerge = 8, 32 << 20, 64 << 20, 240
	wanted := max(divideUp(totalBytes, waves*int64(max(slots, 1))), smallest)
	wanted = min(wanted, max(ideal, totalBytes/oneMerge))
	return evenSplitSize(totalBytes, slots, min(wanted, taskMemoryBytes/4))
}

func evenSplitSize(totalBytes int64, slots int, largest int64) int64 {
	perSlot := divideUp(totalBytes, int64(max(slots, 1)))
	waves := max(divideUp(perSlot, max(largest, minAutoSplitBytes)), 1)
	// A huge input gets splits that spill, rather than more of them than a job may have.
	return max(divideUp(perSlot, waves), minAutoSplitBytes, totalBytes/(format.MaxSplits/2))
}

// MapOnlySplitSize is AutoSplitSize for a job whose splits become its part
// files, which must not depend on where it runs.
func MapOnlySplitSize(totalBytes int64) int64 {
	return AutoSplitSize(totalBytes, nominalSlots, nominalMemoryBytes)
}

// FilesPerSplit gives every slot the same number of tasks, if the files are so
// small that they and not their bytes fill the splits.
func FilesPerSplit(files, slots int) int {
	perSlot := divideUp(int64(files), int64(max(slots, 1)))
	return int(divideUp(perSlot, max(divideUp(perSlot, maxFilesPerSplit), 1)))
}

// Share is what a map task should get, unless a setting says otherwise.
type Share struct {
	Bytes int64
	// Files is a format.SplitRequest's Ranges.
	Files int
}

func divideUp(a, b int64) int64 { return (a + b - 1) / b }

// TotalSize adds up the files' sizes.
func TotalSize(files []storage.File) (bytes int64) {
	for _, file := range files {
		bytes += file.Size
	}
	return bytes
}

// Split plans the map tasks of a format.Input.
func Split(ctx context.Context, in any, files []storage.File, share Share, conf settings.Conf) ([][]format.Range, error) {
	size := share.Bytes
	if set := settings.SplitMaxSize.Get(conf); set != settings.Automatic {
		size = int64(set)
	}
	request := format.SplitRequest{
		Size:    max(size, int64(settings.SplitMinSize.Get(conf)), 1),
		Ranges:  share.Files,
		Conf:    conf,
		Inspect: func(r format.Range, read func(*format.Source) error) error { return inspect(ctx, r, conf, read) },
	}
	for _, file := range files {
		request.Files = append(request.Files, format.Range{
			Path: file.Path, Length: file.Size, FileSize: file.Size, FileVersion: file.Version,
		})
	}
	plan := request.Cut
	if splitter, ok := in.(format.Splitter); ok {
		plan = func() ([][]format.Range, error) { return splitter.Split(ctx, request) }
	}
	splits, err := plan()
	if len(splits) > format.MaxSplits {
		return nil, format.ErrTooManySplits
	}
	return splits, err
}

func inspect(ctx context.Context, r format.Range, conf settings.Conf, read func(*format.Source) error) error {
	file, err := Open(ctx, r)
	if err != nil {
		return err
	}
	source := &format.Source{
		Range: r, Context: ctx, Conf: conf, File: file,
		MaxRecordBytes: settings.MaxRecordBytes.Get(conf),
		Skip:           func(_ []byte, cause error) error { return cause },
	}
	if err = read(source); err != nil {
		err = fmt.Errorf("%s at byte %d: %w", r.Path, source.Offset, err)
	}
	return errors.Join(file.Close(), err)
}

// ToProto returns the wire form of a range of the named input.
func ToProto(inputName string, r format.Range) *mrpb.Range {
	return &mrpb.Range{
		Input: inputName, Path: r.Path, Start: r.Start, Length: r.Length,
		FileSize: r.FileSize, FileVersion: r.FileVersion, Custom: r.Custom,
	}
}

// FromProto is the inverse of ToProto.
func FromProto(r *mrpb.Range) format.Range {
	return format.Range{
		Path: r.Path, Start: r.Start, Length: r.Length,
		FileSize: r.FileSize, FileVersion: r.FileVersion, Custom: r.Custom,
	}
}
