package format_test

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/csv"
	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/format/jsonl"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/settings"
)

type fuzzRow struct {
	Name  string
	Count int32
	Score *uint8
	Valid bool
	Took  time.Duration
}

// fuzzSplits reads any bytes whole and in splits. What reads whole must read the same in splits.
func fuzzSplits[K, V any](f *testing.F, in format.Input[K, V], seeds ...string) {
	for _, seed := range seeds {
		f.Add([]byte(seed), uint8(7))
	}
	f.Fuzz(func(t *testing.T, content []byte, splitBytes uint8) {
		file := formattest.File{Content: content, MaxRecordBytes: 1 << 20}
		whole, err := formattest.Read(in, file)
		file.SplitBytes = int(splitBytes) + len(content)/64
		if split, splitErr := formattest.Read(in, file); err == nil && splitErr == nil && !reflect.DeepEqual(split, whole) {
			t.Errorf("whole: %+v\nin splits of %d: %+v", whole, file.SplitBytes, split)
		}
	})
}

func FuzzLines(f *testing.F) { fuzzSplits(f, format.Lines, "\uFEFFa\r\nb\rc\n\nd") }

func FuzzCSV(f *testing.F) {
	fuzzSplits(f, csv.Input[fuzzRow](),
		"Name,Count,Score,Valid,Took\n\"a,\"\"b\"\"\nc\",1,,true,1s\r\nd,-2,3,0,2m\n", "sep=;\nName;Count;Score;Valid;Took\na;1;2;true;1s\n")
}

func FuzzJSONLines(f *testing.F) {
	fuzzSplits(f, jsonl.Input[fuzzRow](), `{"Name":"\u00e9\ud83d\ude00","Count":1}`+"\n\n"+`{"Score":null}`)
}

func FuzzSequenceFile(f *testing.F) {
	records := []formattest.Record[string, int64]{{Key: "a", Value: 1}, {Key: "bb", Value: -300}}
	for _, kind := range []string{"NONE", "RECORD", "BLOCK"} {
		conf := settings.Conf{"mapreduce.output.fileoutputformat.compress": "true", "mapreduce.output.fileoutputformat.compress.type": kind}
		f.Add(formattest.Write(f, seqfile.Output[string, int64](), conf, records))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		read, err := formattest.Read(seqfile.Input[string, int64](), formattest.File{Content: content, MaxRecordBytes: 1 << 20})
		if err == nil && len(read) > 0 && !bytes.HasPrefix(content, []byte("SEQ")) {
			t.Errorf("read %v from what is no SequenceFile", read)
		}
	})
}

// Any bytes must end in records or an error, and so must the same bytes once compressed.
func FuzzCompression(f *testing.F) {
	for i, codec := range formattest.Codecs {
		f.Add(formattest.Text("one\ntwo two two two\n").Compressed(f, codec).Content, uint8(i))
	}
	f.Fuzz(func(t *testing.T, content []byte, choice uint8) {
		codec := formattest.Codecs[int(choice)%len(formattest.Codecs)]
		_, _ = formattest.Read(format.Lines, formattest.File{Name: codec.Suffix, Content: content, MaxRecordBytes: 1 << 20})
		plain := formattest.File{Content: content}
		if want, err := formattest.Read(format.Lines, plain); err == nil {
			formattest.Expect(t, format.Lines, plain.Compressed(t, codec), want)
		}
	})
}
