package sorter

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const benchSize = 64 << 20

// perRecord reports the CPU time of work, which other processes disturb less
// than they do the clock.
func perRecord(b *testing.B, records int, work func()) {
	cpu := func() (user, system time.Duration) {
		var usage syscall.Rusage
		check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano()), time.Duration(usage.Stime.Nano())
	}
	userBefore, systemBefore := cpu()
	for b.Loop() {
		work()
	}
	user, system := cpu()
	b.ReportMetric(float64(records), "records")
	b.ReportMetric(float64(user-userBefore)/float64(b.N*records), "user-ns/record")
	b.ReportMetric(float64(system-systemBefore)/float64(b.N*records), "system-ns/record")
}

func collectKeys(b *testing.B, options Options, keys [][]byte) string {
	options.Partitions, options.Memory, options.SpillPercent = 1, 2*benchSize, 0.8
	collector := NewCollector(b.Context(), options)
	defer collector.Close()
	for _, key := range keys {
		if err := collector.Add(0, key, nil); err != nil {
			b.Fatal(err)
		}
	}
	path := filepath.Join(b.TempDir(), "output")
	_, err := collector.Finish(path)
	check(b, err)
	return path
}

func BenchmarkCollect(b *testing.B) {
	run := func(name string, s shape, options Options) {
		b.Run(name, func(b *testing.B) {
			keys := s.keys(rand.New(rand.NewPCG(1, 1)), benchSize)
			perRecord(b, len(keys), func() { check(b, os.Remove(collectKeys(b, options, keys))) })
		})
	}
	for _, s := range shapes {
		run(s.name, s, Options{})
	}
	run("comparator", shapes[0], Options{Order: OrderOfBytes(bytes.Compare)})
	run("compressed", shapes[3], Options{Compress: true})
}

func BenchmarkTinyTask(b *testing.B) {
	keys := shapes[2].keys(rand.New(rand.NewPCG(1, 1)), 4<<10)
	perRecord(b, len(keys), func() { collectKeys(b, Options{}, keys) })
}

func BenchmarkMerge(b *testing.B) {
	const maps = 16
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			keys := s.keys(rand.New(rand.NewPCG(1, 1)), benchSize)
			var runs []Run
			for i := range maps {
				runs = append(runs, locate(b, collectKeys(b, Options{}, keys[i*len(keys)/maps:(i+1)*len(keys)/maps]), 0))
			}
			perRecord(b, len(keys), func() {
				stash := NewStash(Options{Memory: benchSize})
				defer stash.Close()
				merger, err := stash.Merge(b.Context(), runs)
				check(b, err)
				for merger.Next() {
				}
				check(b, merger.Err())
			})
		})
	}
}

// goSources is real text: the start of the Go installation's sources.
func goSources(b *testing.B) (text []byte) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	check(b, err)
	sources := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	check(b, fs.WalkDir(sources, ".", func(path string, file fs.DirEntry, err error) error {
		if err == nil && !file.IsDir() && strings.HasSuffix(path, ".go") && len(text) < benchSize {
			var source []byte
			source, err = fs.ReadFile(sources, path)
			text = append(text, source...)
		}
		return err
	}))
	return text
}

func BenchmarkFold(b *testing.B) {
	const words = 16 << 20
	generate := func(next func(r *rand.Rand) []byte) func(*testing.B) []byte {
		return func(*testing.B) (text []byte) {
			r := rand.New(rand.NewPCG(1, 1))
			for range words {
				text = append(append(text, next(r)...), ' ')
			}
			return text
		}
	}
	for name, input := range map[string]func(*testing.B) []byte{
		"text":     goSources,
		"zipf":     generate(func(r *rand.Rand) []byte { return word(zipf(r, 900_000)) }),
		"distinct": generate(func(r *rand.Rand) []byte { return fmt.Appendf(nil, "%x", r.Uint64()>>16) }),
	} {
		b.Run(name, func(b *testing.B) {
			var text []byte
			var ends []int32
			for field := range bytes.FieldsSeq(input(b)) {
				text = append(text, field...)
				ends = append(ends, int32(len(text)))
			}
			flushed := 0
			perRecord(b, len(ends), func() {
				flushed = 0
				folder := NewFolder(256<<20, sum, func([]byte, int64) error { flushed++; return nil })
				var start int32
				for _, end := range ends {
					if err := folder.Add(text[start:end], 1); err != nil {
						b.Fatal(err)
					}
					start = end
				}
				check(b, folder.Flush())
			})
			b.ReportMetric(float64(flushed), "flushed")
		})
	}
}
