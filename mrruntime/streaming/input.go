package streaming

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

type source = mr.Source[[]byte, []byte]

// inputFormat stands in for one of Hadoop's classes.
type inputFormat struct {
	source        func(*stages, settings.Conf) (source, error)
	keyedByOffset bool
	// valuesAlone is set if a mapper is given no keys unless it asks.
	valuesAlone bool
}

var inputFormats = map[string]inputFormat{
	"TextInputFormat": {keyedByOffset: true, valuesAlone: true, source: func(s *stages, conf settings.Conf) (source, error) {
		return mapping(s, appendLong, appendRaw[[]byte]).From(withSplits(format.LineBytes, conf)), nil
	}},
	"CombineTextInputFormat": {keyedByOffset: true, source: func(s *stages, _ settings.Conf) (source, error) {
		return mapping(s, appendLong, appendRaw[[]byte]).From(format.LineBytes), nil
	}},
	"NLineInputFormat": {keyedByOffset: true, source: func(s *stages, conf settings.Conf) (source, error) {
		return mapping(s, appendLong, appendRaw[string]).From(format.NLines(settings.LinesPerMap.Get(conf))), nil
	}},
	"KeyValueTextInputFormat": {source: func(s *stages, conf settings.Conf) (source, error) {
		return mapping(s, appendRaw[[]byte], appendRaw[[]byte]).From(withSplits(format.KeyValueLineBytes, conf)), nil
	}},
	"FixedLengthInputFormat": {keyedByOffset: true, source: func(s *stages, conf settings.Conf) (source, error) {
		size := settings.FixedRecordBytes.Get(conf)
		if size == 0 {
			return nil, fmt.Errorf("FixedLengthInputFormat needs -D %s=BYTES", settings.FixedRecordBytes.Key)
		}
		return mapping(s, appendLong, appendRaw[[]byte]).From(withSplits(format.FixedLength(size), conf)), nil
	}},
	"SequenceFileInputFormat": {source: func(s *stages, conf settings.Conf) (source, error) {
		return mapping(s, appendWritable, appendWritable).From(withSplits(seqfile.Input[any, any](), conf)), nil
	}},
	"SequenceFileAsTextInputFormat": {source: func(s *stages, conf settings.Conf) (source, error) {
		return mapping(s, appendAsText, appendAsText).From(withSplits(seqfile.Input[any, any](), conf)), nil
	}},
}

func appendLong(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) }

func appendRaw[T string | []byte](dst []byte, text T) []byte { return append(dst, text...) }

func appendWritable(dst []byte, value any) []byte {
	if raw, ok := value.([]byte); ok {
		return append(dst, raw...)
	}
	return appendAsText(dst, value)
}

// appendAsText writes what a Writable's toString gives.
func appendAsText(dst []byte, value any) []byte {
	switch value := value.(type) {
	case []byte:
		return fmt.Appendf(dst, "% x", value)
	case string:
		return append(dst, value...)
	case int64:
		return appendLong(dst, value)
	case float32:
		return appendFloat(dst, float64(value), 32)
	case float64:
		return appendFloat(dst, value, 64)
	case format.None:
		return append(dst, "(null)"...)
	}
	return fmt.Append(dst, value)
}

// withSplits leaves the splits to Weft, unless the job asks for a number of maps.
func withSplits[K, V any](input format.Input[K, V], conf settings.Conf) format.Input[K, V] {
	if settings.Maps.Get(conf) == settings.Automatic {
		return input
	}
	return hadoopSplits[K, V]{input}
}

// hadoopSplits cuts as Hadoop's old FileInputFormat does: files never share a
// map, and the largest splits come first.
type hadoopSplits[K, V any] struct{ format.Input[K, V] }

const blockBytes = 128 << 20

func (hadoopSplits[K, V]) Split(_ context.Context, request format.SplitRequest) ([][]format.Range, error) {
	var total int64
	for _, file := range request.Files {
		total += file.Length
	}
	goal := total / int64(max(settings.Maps.Get(request.Conf), 1))
	size := max(1, int64(settings.SplitMinSize.Get(request.Conf)), min(goal, blockBytes))
	var splits [][]format.Range
	for _, file := range request.Files {
		pieces, err := format.SplitRequest{Files: []format.Range{file}, Size: size}.Cut()
		if err != nil {
			return nil, err
		}
		if splits = append(splits, pieces...); len(splits) > format.MaxSplits {
			return nil, format.ErrTooManySplits
		}
	}
	slices.SortStableFunc(splits, func(a, b []format.Range) int { return cmp.Compare(b[0].Length, a[0].Length) })
	return splits, nil
}
