package seqfile_test

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/settings"
)

type record = formattest.Record[string, []byte]

var (
	input  = seqfile.Input[string, []byte]()
	output = seqfile.Output[string, []byte]()
	units  = []string{"none", "record", "block"}
)

func compressed(unit, codec string, blockBytes int) settings.Conf {
	return settings.Conf{
		settings.SequenceFileCompression.Key: unit, settings.OutputCodec.Key: codec,
		settings.SequenceFileBlockBytes.Key: strconv.Itoa(blockBytes),
	}
}

func TestEachRecordIsReadExactlyOnce(t *testing.T) {
	formattest.Check(t, func(t *rapid.T) {
		// Keys are never compressed in a record, so long ones force sync marks.
		var records []record
		for i, length := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 127, 128, 300, 70_000}), 0, 12).Draw(t, "lengths") {
			records = append(records, record{Key: strings.Repeat("k", length), Value: bytes.Repeat([]byte{0xff}, i)})
		}
		conf := compressed(rapid.SampledFrom(units).Draw(t, "unit"), rapid.SampledFrom(formattest.Codecs).Draw(t, "codec").Name,
			rapid.IntRange(1, 1000).Draw(t, "block"))
		file := formattest.File{Content: formattest.Write(t, output, conf, records)}
		if !bytes.Equal(file.Content, formattest.Write(t, output, conf, records)) {
			t.Fatal("the same records gave different bytes")
		}
		file.SplitBytes = len(file.Content)/200 + rapid.IntRange(1, len(file.Content)).Draw(t, "split")
		formattest.Expect(t, input, file, records)
	})
}

func TestCutsAroundSyncMarks(t *testing.T) {
	long := strings.Repeat("k", 110_000)
	records := []record{{Key: long, Value: []byte("1")}, {Key: long, Value: []byte("2")}, {Key: "k", Value: []byte("3")}}
	for _, unit := range units {
		file := formattest.File{Content: formattest.Write(t, output, compressed(unit, "snappy", 1), records)}
		size := int64(len(file.Content))
		mark := int64(bytes.LastIndex(file.Content, []byte("\xff\xff\xff\xff")))
		for cut := mark - 4; cut < mark+24; cut++ {
			before, errBefore := formattest.ReadRange(input, file, format.Range{Length: cut, FileSize: size})
			after, errAfter := formattest.ReadRange(input, file, format.Range{Start: cut, Length: size - cut, FileSize: size})
			if errBefore != nil || errAfter != nil || len(before)+len(after) != 3 || (len(after) == 1) != (cut <= mark) {
				t.Errorf("%s, cut %d after the mark: %d and %d records: %v, %v", unit, cut-mark, len(before), len(after), errBefore, errAfter)
			}
		}
	}
}

func TestValuesMayBeSequenceFiles(t *testing.T) {
	inner := formattest.Write(t, output, compressed("block", "lz4", 1), []record{{Key: "a"}, {Key: "b"}})
	records := []record{{Key: "inner", Value: inner}, {Key: "again", Value: inner}}
	formattest.Expect(t, input, formattest.File{Content: formattest.Write(t, output, nil, records), SplitBytes: 50}, records)
}

// expectEncoding checks a record against bytes spelled out from the format's description.
func expectEncoding[V any](t *testing.T, value V, class, encoded string) {
	t.Helper()
	records := []formattest.Record[format.None, V]{{Value: value}}
	content := formattest.Write(t, seqfile.Output[format.None, V](), nil, records)
	class = "org.apache.hadoop.io." + class
	header := fmt.Sprintf("SEQ\x06\x21org.apache.hadoop.io.NullWritable%c%s\x00\x00\x00\x00\x00\x00", len(class), class)
	sync := string(content[len(header):][:16])
	if want := header + sync + "\x00\x00\x00" + string([]byte{byte(len(encoded))}) + "\x00\x00\x00\x00" + encoded; string(content) != want {
		t.Errorf("wrote %q, want %q", content, want)
	}
	formattest.Expect(t, seqfile.Input[format.None, V](), formattest.File{Content: content}, records)
}

func TestWritables(t *testing.T) {
	expectEncoding(t, "é", "Text", "\x02é")
	expectEncoding(t, strings.Repeat("x", 200), "Text", "\x8f\xc8"+strings.Repeat("x", 200))
	expectEncoding(t, []byte{7}, "BytesWritable", "\x00\x00\x00\x01\x07")
	expectEncoding(t, int32(-2), "IntWritable", "\xff\xff\xff\xfe")
	expectEncoding(t, 1<<32, "LongWritable", "\x00\x00\x00\x01\x00\x00\x00\x00")
	expectEncoding(t, float32(1), "FloatWritable", "\x3f\x80\x00\x00")
	expectEncoding(t, math.Inf(-1), "DoubleWritable", "\xff\xf0\x00\x00\x00\x00\x00\x00")
	expectEncoding(t, true, "BooleanWritable", "\x01")
	expectEncoding(t, format.None{}, "NullWritable", "")
}

func TestTypesMustHoldTheClass(t *testing.T) {
	file := formattest.File{Content: formattest.Write(t, seqfile.Output[string, int32](), nil, []formattest.Record[string, int32]{{Key: "k", Value: -1}})}
	formattest.Expect(t, seqfile.Input[format.None, int64](), file, []formattest.Record[format.None, int64]{{Value: -1}})
	formattest.ExpectError(t, seqfile.Input[string, string](), file, `values are "org.apache.hadoop.io.IntWritable", which cannot be read as string`)
	formattest.ExpectError(t, seqfile.Input[string, []int](), file, "not []int")
}

func TestDamageIsNamed(t *testing.T) {
	records := []record{{Key: "first", Value: []byte("one")}, {Key: "second", Value: []byte("two")}}
	for _, unit := range units {
		conf := compressed(unit, "deflate", 1)
		content := formattest.Write(t, output, conf, records)
		// Nothing marks the end of a file, so one cut between records is whole.
		whole := map[int]bool{len(formattest.Write(t, output, conf, nil)): true, len(formattest.Write(t, output, conf, records[:1])): true}
		for size := 1; size < len(content); size++ {
			if !whole[size] {
				formattest.ExpectError(t, input, formattest.File{Content: content[:size], SplitBytes: 40}, "SequenceFile is truncated")
			}
		}
		for at := range content {
			damaged := bytes.Clone(content)
			damaged[at] ^= 0x81
			if got, err := formattest.Read(input, formattest.File{Content: damaged, SplitBytes: 40, MaxRecordBytes: 1000}); err == nil && len(got) != len(records) {
				t.Errorf("%s: damage at byte %d gave %d records and no error", unit, at, len(got))
			}
		}
		formattest.ExpectError(t, input, formattest.File{Content: content, MaxRecordBytes: 5}, "larger than the limit of 5 bytes")
	}
	formattest.Expect(t, input, formattest.Text(""), nil)
	formattest.ExpectError(t, input, formattest.Text("plain text"), "not a SequenceFile")
	formattest.ExpectError(t, input, formattest.Text("SEQ\x04"), "version 4, and only version 6")
}

func TestByteRecordsDoNotAllocate(t *testing.T) {
	records := make([]formattest.Record[[]byte, []byte], 10_000)
	var content []byte
	allocations := testing.AllocsPerRun(1, func() {
		content = formattest.Write(t, seqfile.Output[[]byte, []byte](), nil, records)
		size := int64(len(content))
		source := &format.Source{Range: format.Range{Length: size, FileSize: size}, File: bytes.NewReader(content), MaxRecordBytes: 100}
		if err := seqfile.Input[[]byte, []byte]().Read(source, func(_, _ []byte) bool { return true }); err != nil {
			t.Fatal(err)
		}
	})
	if allocations > 200 {
		t.Errorf("writing and reading 10,000 records took %v allocations", allocations)
	}
}
