// Bench times whole runs of Weft beside its peers, on the same seeded inputs
// and cores, and checks that their results agree. Run it from the checkout:
//
//	go run ./bench [flags] [WORKLOAD...]
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// bench is what all workloads share.
type bench struct {
	dir    string
	size   int64
	seed   uint64
	runs   int
	duckdb string
	// patience is the time after which a contender gets no more runs.
	patience time.Duration
	// only, if not empty, names the contenders that run.
	only []string
}

func main() {
	log.SetFlags(0)
	var b bench
	flag.StringVar(&b.dir, "dir", "bench/data", "where inputs are kept between runs, and outputs are written")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the inputs")
	flag.IntVar(&b.runs, "runs", 5, "runs of each contender")
	flag.StringVar(&b.duckdb, "duckdb", "duckdb", "DuckDB's command-line program")
	flag.DurationVar(&b.patience, "patience", time.Minute, "run a contender no more once it has taken this long")
	flag.Func("only", "run just these contenders, separated by commas", func(names string) error {
		b.only = strings.Split(names, ",")
		return nil
	})
	size := flag.String("size", "1GB", "size of an input; the workloads scale from it")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./bench [flags] [WORKLOAD...]\n\nWorkloads (by default, all):")
		for _, w := range b.workloads() {
			fmt.Fprintf(os.Stderr, "  %-16s %s\n", w.name, w.about)
		}
		fmt.Fprintln(os.Stderr, "\nFlags:")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := b.main(*size, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) main(size string, names []string) error {
	bytes, err := humanize.ParseBytes(size)
	if err != nil {
		return fmt.Errorf("-size: %w", err)
	}
	if b.size = int64(bytes); b.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	all := b.workloads()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(w workload) bool { return w.name == name }) {
			return fmt.Errorf("there is no workload %q; -help lists them", name)
		}
	}
	if err := b.build(); err != nil {
		return err
	}
	fmt.Printf("%d cores, size %s, seed %d, medians of up to %d runs\n", runtime.NumCPU(), size, b.seed, b.runs)
	for _, w := range all {
		if len(names) == 0 || slices.Contains(names, w.name) {
			if err := b.race(w); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return nil
}

func (b *bench) build() error {
	build := exec.Command("go", "build", "-o", b.program("")+"/", "./cmd/weft", "./bench/jobs/...")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	return build.Run()
}

func (b *bench) program(name string) string { return filepath.Join(b.dir, "bin", name) }
