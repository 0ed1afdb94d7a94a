package input_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/settings"
)

const mb = 1 << 20

func filesOf(suffix string, sizes ...int64) (files []storage.File) {
	for i, size := range sizes {
		files = append(files, storage.File{Path: fmt.Sprint("/", i, suffix), Size: size})
	}
	return files
}

func split(t *testing.T, in any, files []storage.File, size int64, conf settings.Conf) [][]format.Range {
	t.Helper()
	splits, err := input.Split(t.Context(), in, files, input.Share{Bytes: size}, conf)
	if err != nil {
		t.Fatal(err)
	}
	return splits
}

func TestSplitLengths(t *testing.T) {
	for _, c := range []struct {
		name  string
		in    any
		files []storage.File
		conf  settings.Conf
		want  string
	}{
		{"a tenth over", format.Lines, filesOf("", 210), nil, "100|110"},
		{"more than a tenth over", format.Lines, filesOf("", 211), nil, "100|100|11"},
		{"compressed", format.Lines, filesOf(".GZ", 500, 5, 5), nil, "500|5+5"},
		{"unsplittable", format.WholeFile, filesOf("", 500, 5, 5), nil, "500|5+5"},
		{"small", format.Lines, filesOf("", 50, 50, 50, 0), nil, "50+50|50+0"},
		{"empty before large", format.Lines, filesOf("", 0, 150), nil, "0+100|50"},
		{"none", format.Lines, nil, nil, ""},
		{"maximum", format.Lines, filesOf("", 60), settings.Conf{settings.SplitMaxSize.Key: "30"}, "30|30"},
		{"minimum", format.Lines, filesOf("", 400), settings.Conf{settings.SplitMaxSize.Key: "30", settings.SplitMinSize.Key: "200"}, "200|200"},
	} {
		var splits []string
		for _, ranges := range split(t, c.in, c.files, 100, c.conf) {
			var lengths []string
			for _, r := range ranges {
				lengths = append(lengths, fmt.Sprint(r.Length))
			}
			splits = append(splits, strings.Join(lengths, "+"))
		}
		if got := strings.Join(splits, "|"); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAutomaticSplitsCoverTheInputInWholeWaves(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		sizes := make([]int64, 1+random.IntN(20))
		for i := range sizes {
			sizes[i] = 100*mb + random.Int64N(500*mb)
		}
		files, slots := filesOf("", sizes...), 1+random.IntN(4)
		total := input.TotalSize(files)
		size := input.AutoSplitSize(total, slots, 512*mb)
		splits := split(t, format.Lines, files, size, nil)
		waves := int((total + size*int64(slots) - 1) / (size * int64(slots)))
		if size > 128*mb || len(splits) > waves*slots || len(splits) <= (waves-1)*slots && slots > 1 {
			t.Fatalf("%v on %d slots: %d splits of %d, want %d waves", sizes, slots, len(splits), size, waves)
		}
		covered := map[string]int64{}
		for _, r := range slices.Concat(splits...) {
			if r.Start != covered[r.Path] {
				t.Fatalf("%v: a range of %s starts at %d, not %d", sizes, r.Path, r.Start, covered[r.Path])
			}
			covered[r.Path] = r.End()
		}
		for _, file := range files {
			if covered[file.Path] != file.Size {
				t.Fatalf("%v: %s is covered to %d", sizes, file.Path, covered[file.Path])
			}
		}
	}
	if input.AutoSplitSize(0, 0, 0) != 4*mb || input.MapOnlySplitSize(1000) != 4*mb {
		t.Error("a tiny input does not get the least size")
	}
	for total, want := range map[int64]int64{40 * mb: 20 * mb, 128 * mb: 32 * mb, 1024 * mb: 64 * mb, 8192 * mb: 64 * mb, 24_000 * mb: 100 * mb, 65_536 * mb: 128 * mb, 1e14: 1e9} {
		if got := input.SortingSplitSize(total, 2, 512*mb); got != want {
			t.Errorf("%d bytes that are only sorted get splits of %d, want %d", total, got, want)
		}
	}
}

func TestManySmallFilesShareFewSplits(t *testing.T) {
	if splits := split(t, format.Lines, filesOf("", slices.Repeat([]int64{20}, 50_000)...), 4*mb, nil); len(splits) != 50 {
		t.Errorf("got %d splits, want 50 of 1,000 files", len(splits))
	}
}

func TestFewSlotsGetMoreFilesInASplit(t *testing.T) {
	for _, c := range []struct{ slots, pathBytes, splits int }{{2, 50, 6}, {10, 50, 10}, {1000, 50, 50}, {2, 3000, 50}} {
		files := filesOf(strings.Repeat("x", c.pathBytes), slices.Repeat([]int64{20}, 50_000)...)
		share := input.Share{Bytes: 4 * mb, Files: input.FilesPerSplit(len(files), c.slots)}
		if splits, err := input.Split(t.Context(), format.Lines, files, share, nil); err != nil || len(splits) != c.splits {
			t.Errorf("%+v: got %d splits and %v", c, len(splits), err)
		}
	}
}

func TestTooManySplitsAreRefused(t *testing.T) {
	if _, err := input.Split(t.Context(), format.Lines, filesOf("", 1<<50), input.Share{Bytes: 1}, nil); !errors.Is(err, format.ErrTooManySplits) {
		t.Errorf("got %v", err)
	}
}

func TestRangeSurvivesTheWire(t *testing.T) {
	r := format.Range{Path: "/caf\xe9", Start: 1, Length: 2, FileSize: 3, FileVersion: "v", Custom: []byte{4}}
	if got := input.FromProto(input.ToProto("left", r)); !reflect.DeepEqual(got, r) {
		t.Errorf("got %v, want %v", got, r)
	}
}
