package format_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/settings"
)

type line = formattest.Record[int64, string]

const bom = "\uFEFF"

// referenceLines cuts a whole text at once.
func referenceLines(text, delimiter string) (lines []line) {
	ending := regexp.QuoteMeta(delimiter)
	if delimiter == "" {
		ending = `\r\n|\r|\n`
	}
	start := 0
	for _, match := range regexp.MustCompile(ending).FindAllStringIndex(text, -1) {
		lines, start = append(lines, line{Key: int64(start), Value: text[start:match[0]]}), match[1]
	}
	if start < len(text) && text != bom {
		lines = append(lines, line{Key: int64(start), Value: text[start:]})
	}
	if len(lines) > 0 {
		lines[0].Value = strings.TrimPrefix(lines[0].Value, bom)
	}
	return lines
}

func TestEachLineIsReadExactlyOnce(t *testing.T) {
	for _, delimiter := range []string{"", "\n", "\r\n", "a", "ab", "aa", "aaa", "aba", "abab", "aabaa", "\n\n"} {
		t.Run(strconv.Quote(delimiter), func(t *testing.T) {
			formattest.Check(t, func(t *rapid.T) {
				pieces := rapid.SampledFrom([]string{"a", "b", "ab", "\n", "\r", "\r\n", "\xff", bom, delimiter})
				text := strings.Join(rapid.SliceOfN(pieces, 0, 40).Draw(t, "pieces"), "")
				want := referenceLines(text, delimiter)
				file := formattest.Text(text)
				file.Conf = settings.Conf{
					settings.RecordDelimiter.Key: delimiter,
					settings.ReadBufferBytes.Key: strconv.Itoa(rapid.IntRange(1, 64).Draw(t, "buffer")),
				}
				for file.SplitBytes = 1; file.SplitBytes <= len(text)+1; file.SplitBytes++ {
					formattest.Expect(t, format.Lines, file, want)
				}
				formattest.Expect(t, format.NLines(rapid.IntRange(1, 4).Draw(t, "n")), file, want)
				file.SplitBytes = 3
				formattest.Expect(t, format.Lines, file.Compressed(t, rapid.SampledFrom(formattest.Codecs).Draw(t, "codec")), want)
			})
		})
	}
}

func TestLinesAndRunsLongerThanAnyBuffer(t *testing.T) {
	text := "b" + strings.Repeat("a", 30_001) + strings.Repeat("b", 600_000) + "aaa\r\nb"
	for _, delimiter := range []string{"", "aa", "aaa"} {
		for _, size := range []int{9_973, 300_000} {
			file := formattest.File{Content: []byte(text), SplitBytes: size, Conf: settings.Conf{settings.RecordDelimiter.Key: delimiter}}
			formattest.Expect(t, format.Lines, file, referenceLines(text, delimiter))
		}
	}
}

func linesPerSplit(t *testing.T, in format.Input[int64, string], file formattest.File) (counts []int) {
	t.Helper()
	splits, err := file.Splits(in)
	if err != nil {
		t.Fatal(err)
	}
	for _, split := range splits {
		lines, err := formattest.ReadRange(in, file, split[0])
		if err != nil {
			t.Fatal(err)
		}
		counts = append(counts, len(lines))
	}
	return counts
}

func TestLinesDivideAsInHadoop(t *testing.T) {
	file := formattest.File{Content: []byte("aaa\nbbb\nccc\nddd\n"), SplitBytes: 8}
	if got := linesPerSplit(t, format.Lines, file); !slices.Equal(got, []int{3, 1}) {
		t.Errorf("the splits have %v lines, want 3 and 1", got)
	}
	file = formattest.File{Content: []byte("aaaaaaa<=>b<=>c"), SplitBytes: 8, Conf: settings.Conf{settings.RecordDelimiter.Key: "<=>"}}
	if got := linesPerSplit(t, format.Lines, file); !slices.Equal(got, []int{2, 1}) {
		t.Errorf("cut inside a delimiter, the splits have %v lines, want 2 and 1", got)
	}
}

func TestNLinesGivesEachTaskN(t *testing.T) {
	for text, want := range map[string][]int{"": nil, "\n\n\n\n\n": {2, 2, 1}, "a\r\nb\rc\nd": {2, 2}} {
		if got := linesPerSplit(t, format.NLines(2), formattest.Text(text)); !slices.Equal(got, want) {
			t.Errorf("the splits of %q have %v lines, want %v", text, got, want)
		}
	}
	formattest.ExpectError(t, format.NLines(0), formattest.Text("a"), "at least 1")
	formattest.ExpectError(t, format.NLines(1), formattest.Text(strings.Repeat("\n", format.MaxSplits+1)), "limit of 200000")
}

func TestRawLinesDropOnlyLF(t *testing.T) {
	got := formattest.Values(t, format.RawLines, formattest.Text(bom+"a\r\nb\rc\n\n\r"))
	if want := bom + "a\r|b\rc||\r"; string(bytes.Join(got, []byte("|"))) != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestKeyValueLines(t *testing.T) {
	type pair = formattest.Record[string, string]
	file := formattest.Text("a\tb\tc::d\nlone\n")
	formattest.Expect(t, format.KeyValueLines, file, []pair{{Key: "a", Value: "b\tc::d"}, {Key: "lone"}})
	file.Conf = settings.Conf{settings.KeyValueSeparator.Key: "::"}
	formattest.Expect(t, format.KeyValueLines, file, []pair{{Key: "a\tb\tc", Value: "d"}, {Key: "lone"}})
}

func TestRecordLimitIsExact(t *testing.T) {
	for _, buffer := range []string{"1", "100"} {
		file := formattest.File{Content: []byte(bom + "12345678\r\n12345678"), MaxRecordBytes: 8, Conf: settings.Conf{settings.ReadBufferBytes.Key: buffer}}
		if got := formattest.Values(t, format.Lines, file); len(got) != 2 {
			t.Errorf("got %q, want two lines", got)
		}
		file.Content = append(file.Content, '9')
		formattest.ExpectError(t, format.Lines, file, settings.MaxRecordBytes.Key)
	}
	huge := formattest.File{Content: make([]byte, 1<<20), MaxRecordBytes: 1000}
	for _, file := range []formattest.File{huge, huge.Compressed(t, compression.Zstd)} {
		formattest.ExpectError(t, format.Lines, file, "line is larger than the limit of 1000 bytes")
		formattest.ExpectError(t, format.WholeFile, file, "file is larger than the limit of 1000 bytes")
		formattest.ExpectError(t, format.FixedLength(1024), file, "record is larger than the limit of 1000 bytes")
	}
}

func TestTruncatedCompressedFileIsNeverShort(t *testing.T) {
	for _, codec := range formattest.Codecs {
		file := formattest.Text(strings.Repeat("some line\n", 30)).Compressed(t, codec)
		for len(file.Content) > 1 {
			file.Content = file.Content[:len(file.Content)-1]
			want := fmt.Sprintf("the %s data is truncated", codec.Name)
			formattest.ExpectError(t, format.Lines, file, want)
			formattest.ExpectError(t, format.FixedLength(10), file, want)
			formattest.ExpectError(t, format.WholeFile, file, want)
		}
	}
}

func TestFixedLengthAndWholeFile(t *testing.T) {
	formattest.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(2, 9).Draw(t, "size")
		var file formattest.File
		var want []formattest.Record[int64, []byte]
		for i, record := range rapid.SliceOf(rapid.SliceOfN(rapid.Byte(), size, size)).Draw(t, "records") {
			file.Content = append(file.Content, record...)
			want = append(want, formattest.Record[int64, []byte]{Key: int64(i * size), Value: record})
		}
		file.SplitBytes = rapid.IntRange(1, 30).Draw(t, "split")
		formattest.Expect(t, format.FixedLength(size), file, want)
		formattest.Expect(t, format.FixedLength(size), file.Compressed(t, compression.Snappy), want)
		formattest.Expect(t, format.WholeFile, file, []formattest.Record[string, []byte]{{Key: "/in/file", Value: append([]byte{}, file.Content...)}})
		file.Content = append(file.Content, 0)
		formattest.ExpectError(t, format.FixedLength(size), file, "last record has 1 of")
	})
}

func readAll(tb testing.TB, content []byte) {
	size := int64(len(content))
	source := &format.Source{Range: format.Range{Length: size, FileSize: size}, File: bytes.NewReader(content), MaxRecordBytes: 1 << 20}
	if err := format.LineBytes.Read(source, func(int64, []byte) bool { return true }); err != nil {
		tb.Fatal(err)
	}
}

func TestLineBytesDoesNotAllocatePerLine(t *testing.T) {
	content := bytes.Repeat([]byte("a line\r\n"), 100_000)
	if allocations := testing.AllocsPerRun(3, func() { readAll(t, content) }); allocations > 20 {
		t.Errorf("100,000 lines took %v allocations", allocations)
	}
}

func BenchmarkLineBytes(b *testing.B) {
	content := bytes.Repeat([]byte(strings.Repeat("x", 99)+"\n"), 1_000_000)
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		readAll(b, content)
	}
}

func TestAFileThatIsNotTextIsNamed(t *testing.T) {
	gzipped := string(formattest.Text("a\n").Compressed(t, compression.Gzip).Content)
	for content, phrase := range map[string]string{
		"\xff\xfea\x00\r\x00\n\x00": "UTF-16",
		"\xfe\xff\x00a\x00\n":       "UTF-16",
		"\xfd7zXZ\x00\x00\x04":      "xz",
		"PK\x03\x04\n\x00":          "zip archive",
		gzipped:                     "end its name with .gz",
		"\x28\xb5\x2f\xfd\x24":      "end its name with .zst",
		"PAR1\x15\x04":              "Parquet",
		"SEQ\x06\x19org.apache":     "SequenceFile",
	} {
		file := formattest.Text(content)
		formattest.ExpectError(t, format.Lines, file, phrase)
		formattest.ExpectError(t, format.RawLines, file, phrase)
		file.Conf = settings.Conf{settings.RecordDelimiter.Key: "none"}
		formattest.Expect(t, format.Lines, file, []line{{Value: content}})
	}
	for _, text := range []string{"\xff\xfe bytes", "PAR1 is a word", "SEQ\t1", "a\nPK\x03\x04"} {
		formattest.Expect(t, format.Lines, formattest.Text(text), referenceLines(text, ""))
	}
}
