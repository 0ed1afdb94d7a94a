package task

import (
	"bytes"
	"maps"
	"slices"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/settings"
)

// The input is cut into windows, and the start of each is mapped.
const (
	minWindows        = 128
	maxWindows        = 4096
	windowsPerReducer = 16
	minWindowBytes    = 4096
	// samplesPerWindow bounds both the records read and the keys kept.
	samplesPerWindow = 128
	// A window's samples are likely to lie within this many bytes and files.
	likelyBytes, maxLikelyFiles = 16 << 10, 16
	// maxSampleBytes bounds the keys kept in all.
	maxSampleBytes = 64 << 20
	// A cut point travels with every map, and any key in byte order can be cut short.
	maxByteCutBytes = 1024
)

// sample is a key that stands for some of the input's bytes.
type sample struct {
	key    []byte
	weight float64
}

// planCutPoints samples without regard to the step's splits, so that the parts
// depend neither on the cluster nor on the split size.
func (a *Attempt) planCutPoints(step *Step, listings []listing) ([][]byte, error) {
	reducers := int(a.Spec.Reducers)
	windowCount := min(max(windowsPerReducer*reducers, minWindows), maxWindows)
	shareBytes := max(totalSize(listings)/int64(windowCount), 1)
	conf := maps.Clone(a.Conf)
	delete(conf, settings.SplitMinSize.Key)
	delete(conf, settings.SplitMaxSize.Key)
	windows, err := a.split(listings, input.Share{Bytes: max(shareBytes, minWindowBytes)}, conf)
	if err != nil {
		return nil, err
	}

	s := sampler{attempt: a, whole: step.Keys.NewOrder != nil || step.Keys.sameGroup(a) != nil}
	s.mapper = step.Code.MapToKeys(a, s.keep)
	records := a.Counters.Get(counters.MapInputRecords)
	// A format may plan more windows than were asked for.
	windows = spreadBackward(windows, maxWindows)
	var likely []*mrpb.Range
	for _, window := range windows {
		likely = append(likely, window.Ranges[:likelyRanges(window)]...)
	}
	s.likely = a.openAhead(likely, input.Start)
	a.Defer(s.likely.Close)
	// Records that start in a window can run through many more, as those after a
	// SequenceFile's sync mark do. So a window without any adds to the one before it.
	var length int64
	for _, window := range windows {
		for _, r := range window.Ranges {
			length += r.Length
		}
		// A longer window, such as a file that could not be cut, gets more samples.
		share := int(min(max(length/shareBytes, 1), int64(windowCount)))
		before := records.Value()
		if err := s.read(window, length, share*samplesPerWindow, share*maxSampleBytes/windowCount); err != nil {
			return nil, err
		}
		if a.flushTallies(); records.Value() > before {
			length = 0
		}
	}
	compare, sameGroup := step.Keys.comparator(a), step.Keys.sameGroup(a)
	if sameGroup == nil {
		sameGroup = bytes.Equal
	}
	slices.SortStableFunc(s.samples, func(x, y sample) int { return compare(x.key, y.key) })
	return cutPoints(s.samples, reducers, sameGroup), nil
}

// spreadBackward picks at most limit windows, evenly and from the last to the first.
func spreadBackward(windows []*mrpb.Split, limit int) (picked []*mrpb.Split) {
	for i, stride := len(windows)-1, (len(windows)+limit-1)/limit; i >= 0; i -= stride {
		picked = append(picked, windows[i])
	}
	return picked
}

// likelyRanges counts the first files of a window, which its samples probably come from.
func likelyRanges(window *mrpb.Split) (count int) {
	var length int64
	for count < min(len(window.Ranges), maxLikelyFiles) && length < likelyBytes && window.Ranges[count].Path != "" {
		length += window.Ranges[count].Length
		count++
	}
	return count
}

type sampler struct {
	attempt *Attempt
	mapper  Mapper
	// likely opens the likely ranges of each window while earlier windows are mapped.
	likely *input.Ahead
	// whole is set if keys will be decoded, and so cannot be cut short.
	whole   bool
	samples []sample
	// What the window being read may still add.
	keysLeft, bytesLeft int
}

func (s *sampler) read(window *mrpb.Split, length int64, quota, maxBytes int) error {
	before, recordsLeft := len(s.samples), 4*quota
	s.keysLeft, s.bytesLeft = quota, maxBytes
	more := func(int64) bool {
		s.attempt.due.Store(true) // ask again at the next record
		recordsLeft--
		return recordsLeft > 0 && s.keysLeft > 0 && s.bytesLeft > 0
	}
	likely := likelyRanges(window)
	rest := s.attempt.openAhead(window.Ranges[likely:], input.Start)
	defer rest.Close()
	for i, r := range window.Ranges {
		if !more(0) {
			for range likely - i {
				s.likely.Skip()
			}
			break
		}
		files := rest
		if i < likely {
			files = s.likely
		}
		if err := s.attempt.mapRange(s.mapper, r, files, more); err != nil {
			return err
		}
	}
	added := s.samples[before:]
	for i := range added {
		added[i].weight = float64(max(length, 1)) / float64(len(added))
	}
	return nil
}

func (s *sampler) keep(key []byte) {
	if s.keysLeft <= 0 || s.bytesLeft <= 0 {
		return
	}
	if !s.whole {
		key = key[:min(len(key), maxByteCutBytes)]
	}
	s.keysLeft--
	s.bytesLeft -= len(key)
	s.samples = append(s.samples, sample{key: bytes.Clone(key)})
}

// cutPoints divides sorted samples into at most parts ranges. No group is
// divided, so a heavy one gets a part of its own; each later part then aims at
// an equal share of what is left.
func cutPoints(samples []sample, parts int, sameGroup func(a, b []byte) bool) (cuts [][]byte) {
	var left, filled float64
	for _, s := range samples {
		left += s.weight
	}
	for len(samples) > 0 && len(cuts) < parts-1 {
		var size int
		var weight float64
		for ; size < len(samples) && (size == 0 || sameGroup(samples[0].key, samples[size].key)); size++ {
			weight += samples[size].weight
		}
		if target := left / float64(parts-len(cuts)); filled > 0 && filled+weight/2 > target {
			cuts = append(cuts, samples[0].key)
			left, filled = left-filled, 0
		}
		filled += weight
		samples = samples[size:]
	}
	return cuts
}
