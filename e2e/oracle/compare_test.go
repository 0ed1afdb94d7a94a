//go:build oracle

package oracle

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/builtin"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/mrtest"
)

// Both sides get the same settings, under Hadoop's own names.
const (
	reducers     = "mapreduce.job.reduces"
	splitSize    = "mapreduce.input.fileinputformat.split.maxsize"
	compress     = "mapreduce.output.fileoutputformat.compress"
	codec        = compress + ".codec"
	compressType = compress + ".type"
)

type conf map[string]any

// sizeFor is the size that cuts a file into n splits. The last is the smallest,
// so both sides number them alike.
func sizeFor(n int, file string) int { return len(file)/n + 1 }

// files holds contents by name. In an input, a directory is a named input.
type files map[string]string

func (f files) names() []string { return slices.Sorted(maps.Keys(f)) }

// joined is the files one after another.
func (f files) joined() string {
	var all strings.Builder
	for _, name := range f.names() {
		all.WriteString(f[name])
	}
	return all.String()
}

func options(input files, given conf) (all []mrtest.Option) {
	for _, name := range input.names() {
		dir, _ := path.Split(name)
		all = append(all, mrtest.NamedFile(strings.TrimSuffix(dir, "/"), name, input[name]))
	}
	for key, value := range given {
		all = append(all, mrtest.Set(key, fmt.Sprint(value)))
	}
	return all
}

func runWeft(t *testing.T, job mr.Runnable, input files, given conf) *mrtest.Result {
	t.Helper()
	return mrtest.Run(t, job, options(input, given)...)
}

func builtinJob(name string) mr.Runnable {
	found, _ := builtin.Lookup(name)
	return found.Job
}

// twins are one job, written for each side.
type twins struct {
	hadoop string
	weft   mr.Runnable
	// combines says that how many records reach the reducers is each side's choice.
	combines bool
	// unevenSplits says that the parts of the maps match only under other names:
	// Hadoop numbers maps from the largest split down, and Weft as they come.
	unevenSplits bool
	// counts are the job's own counters.
	counts []counters.Key
}

// agree requires the same files and the same counts of records.
func (j twins) agree(t *testing.T, input files, given conf) {
	t.Helper()
	want, got := runHadoop(t, j.hadoop, input, given), runWeft(t, j.weft, input, given)
	if want.counter(counters.MapInputRecords) == 0 {
		t.Fatal("Hadoop read nothing")
	}
	if j.unevenSplits {
		wantFiles(t, renumbered(got.Files), renumbered(want.files))
	} else {
		wantFiles(t, got.Files, want.files)
	}

	compared := append([]counters.Key{
		counters.MapInputRecords, counters.MapOutputRecords, counters.ReduceInputGroups, counters.ReduceOutputRecords,
	}, j.counts...)
	if !j.combines {
		compared = append(compared, counters.ReduceInputRecords)
	}
	for _, key := range compared {
		if got, want := got.Counter(key.Group, key.Name), want.counter(key); got != want {
			t.Errorf("%s is %d, and %d in Hadoop", key.Name, got, want)
		}
	}
}

// renumbered gives the files their names in the order of their contents.
func renumbered(parts files) files {
	contents, sorted := slices.Sorted(maps.Values(parts)), files{}
	for i, name := range parts.names() {
		sorted[name] = contents[i]
	}
	return sorted
}

func wantFiles(t *testing.T, got, want files) {
	t.Helper()
	if !slices.Equal(got.names(), want.names()) {
		t.Fatalf("got the files %q, want %q", got.names(), want.names())
	}
	for _, name := range want.names() {
		wantText(t, name, got[name], want[name])
	}
}

func wantText(t *testing.T, what, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	from := max(0, at-40)
	t.Fatalf("%s differs at byte %d; from byte %d:\n got %.200q (%d bytes in all)\nwant %.200q (%d bytes in all)",
		what, at, from, got[from:], len(got), want[from:], len(want))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dice make the same input at every run.
type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 0))} }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// word has letters of every length in UTF-8. The last two sort the other way in
// Java's strings, and the one before them is a space only to Unicode.
func (d dice) word() string {
	return repeat(1+d.IntN(4), func() string { return d.pick("a", "b", "Z", "7", "é", "語", "\u00a0", "ｗ", "😀") })
}

func (d dice) bytes(n int) string {
	content := make([]byte, n)
	for i := range content {
		content[i] = byte(d.Uint32())
	}
	return string(content)
}

func repeat(n int, piece func() string) string {
	var all strings.Builder
	for range n {
		all.WriteString(piece())
	}
	return all.String()
}
