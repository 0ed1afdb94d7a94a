package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"
)

// workload is a race. Times are given as ratios to its first contender's.
type workload struct {
	name, about string
	contenders  []contender
	// verify fails if an output is wrong in itself, and otherwise returns a
	// summary that all contenders must agree on.
	verify func(input, output string) (summary, error)
}

type contender struct {
	name  string
	input dataset
	run   runner
}

// runner makes an output from an input, and measures that.
type runner func(input, output string) (measurement, error)

type measurement struct {
	wall, cpu time.Duration
	// peakBytes is the resident memory of the largest process.
	peakBytes int64
}

// race lets the contenders take turns, so that a slow spell of the machine falls on them all.
func (b *bench) race(w workload) error {
	contenders := slices.DeleteFunc(w.contenders, func(c contender) bool { return b.soloist != "" && c.name != b.soloist })
	measured := make([][]measurement, len(contenders))
	output := filepath.Join(b.dir, "output")
	defer os.RemoveAll(output)
	var agreed *summary
	for range b.runs {
		for i, c := range contenders {
			input, err := b.prepare(c.input)
			if err != nil {
				return err
			}
			if err := os.RemoveAll(output); err != nil {
				return err
			}
			syscall.Sync() // nobody pays for another's writes
			m, err := c.run(input, output)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			measured[i] = append(measured[i], m)

			got, err := w.verify(input, output)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if agreed != nil && got != *agreed {
				return fmt.Errorf("%s wrote %+v, and %s wrote %+v", c.name, got, contenders[0].name, *agreed)
			}
			agreed = &got
		}
	}
	return report(w, contenders, measured)
}

func report(w workload, contenders []contender, measured [][]measurement) error {
	fmt.Printf("\n%s: %s\n", w.name, w.about)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "\tseconds\trange\tratio\tCPU seconds\tlargest process")
	for i, runs := range measured {
		slices.SortFunc(runs, func(a, b measurement) int { return int(a.wall - b.wall) })
		median, first := runs[len(runs)/2], measured[0][len(runs)/2]
		usage := "\t"
		if median.cpu > 0 {
			usage = fmt.Sprintf("%.2f\t%d MB", median.cpu.Seconds(), median.peakBytes>>20)
		}
		fmt.Fprintf(table, "%s\t%.2f\t%.2f–%.2f\t%.2fx\t%s\n", contenders[i].name, median.wall.Seconds(),
			runs[0].wall.Seconds(), runs[len(runs)-1].wall.Seconds(), float64(median.wall)/float64(first.wall), usage)
	}
	return table.Flush()
}

// timeCommand measures a command with all the processes that it waits for.
func timeCommand(command *exec.Cmd) (measurement, error) {
	start := time.Now()
	if output, err := command.CombinedOutput(); err != nil {
		return measurement{}, fmt.Errorf("%w\n%s", err, output)
	}
	state := command.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10 // Linux counts kilobytes, and macOS bytes
	}
	return measurement{time.Since(start), state.UserTime() + state.SystemTime(), peak}, nil
}
