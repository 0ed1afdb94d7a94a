package task

import (
	"fmt"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/shuffle"
	"github.com/weftmr/weft/mrruntime/sorter"
)

func (a *Attempt) runMap(step *Step) (digest uint64, err error) {
	if a.Spec.Reducers == 0 {
		return 0, a.mapSplit(step.Code.MapToOutput(a), program.MappingOnly)
	}
	s := &Shuffle{Partition: step.Keys.Partitioner(a), attempt: a, options: a.sortOptions(step)}
	s.options.Progress = func(fraction float64) {
		if fraction == 0 {
			a.KeepAlive()
		} else {
			a.setPhase(program.Sorting, fraction)
		}
	}
	if err := a.mapSplit(step.Code.MapToShuffle(a, s), program.Mapping); err != nil {
		return 0, err
	}
	a.setPhase(program.Sorting, 0)
	return s.started().Finish(shuffle.OutputPath(a.Spec.Site.JobDir, a.Spec.Id))
}

// Shuffle takes a map's records on their way to the reducers.
type Shuffle struct {
	// Partition is the step's partitioner, unless its Code has its own.
	Partition func(key []byte) int

	attempt   *Attempt
	options   sorter.Options
	collector *sorter.Collector
}

// TakeHalf gives away half of the sort memory. It must come before any Add.
func (s *Shuffle) TakeHalf() int {
	s.options.Memory /= 2
	return s.options.Memory
}

// Add copies in one record.
func (s *Shuffle) Add(partition int, key, value []byte) error {
	if size := len(key) + len(value); size > s.attempt.MaxRecordBytes {
		return Permanent(fmt.Errorf(
			"a record of %d bytes was emitted, past the limit of %d; %s sets the limit, up to an eighth of the task's memory",
			size, s.attempt.MaxRecordBytes, settings.MaxRecordBytes.Key))
	}
	return s.started().Add(partition, key, value)
}

func (s *Shuffle) started() *sorter.Collector {
	if s.collector == nil {
		s.start()
	}
	return s.collector
}

func (s *Shuffle) start() {
	s.collector = sorter.NewCollector(s.attempt, s.options)
	s.attempt.Defer(s.collector.Close)
}

// mapSplit maps each range in turn.
func (a *Attempt) mapSplit(mapper Mapper, phase program.Phase) error {
	var total, done int64
	for _, r := range a.Spec.Split.GetRanges() {
		total += r.Length
	}
	files := a.openAhead(a.Spec.Split.GetRanges(), input.Whole)
	a.Defer(files.Close)
	for _, r := range a.Spec.Split.GetRanges() {
		err := a.mapRange(mapper, r, files, func(read int64) bool {
			a.notePosition()
			a.setPhase(phase, float64(done+min(read, r.Length))/float64(max(total, 1)))
			return true
		})
		if err != nil {
			return err
		}
		done += r.Length
	}
	if mapper.Flush == nil {
		return nil
	}
	return a.firstError(mapper.Flush())
}

func (a *Attempt) openAhead(ranges []*mrpb.Range, extent input.Extent) *input.Ahead {
	expected := make([]format.Range, len(ranges))
	for i, r := range ranges {
		expected[i] = input.FromProto(r)
	}
	return input.OpenAhead(a, expected, extent)
}

// mapRange maps the range that files expects next. It calls advance at each
// checkpoint with how much has been read, and stops early if it returns false.
func (a *Attempt) mapRange(mapper Mapper, r *mrpb.Range, files *input.Ahead, advance func(read int64) bool) (err error) {
	source := &format.Source{
		Range: input.FromProto(r), Context: a, Conf: a.Conf,
		MaxRecordBytes: a.MaxRecordBytes, Offset: r.Start, Skip: a.Skip,
	}
	a.source = source
	read := func() int64 { return source.Offset - r.Start }
	if r.Path != "" {
		file, openErr := files.Open()
		if openErr != nil {
			return openErr
		}
		source.File, read = file, file.BytesRead
		defer func() {
			// A change to the file explains any other error in reading it.
			if changed := file.Close(); changed != nil {
				err = changed
			}
			a.Counters.Get(counters.BytesRead).Add(min(file.BytesRead(), r.Length))
		}()
	}
	a.onCheckpoint = func() bool { return advance(read()) }
	a.checkpoint()
	if a.isKept(r) {
		mapper.Map = a.copyKept
	}
	if err := a.firstError(mapper.Map(r.Input, source)); err != nil {
		return err
	}
	a.source, a.onCheckpoint = nil, nil
	return nil
}
