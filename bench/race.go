package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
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
	contenders := slices.DeleteFunc(w.contenders, func(c contender) bool { return len(b.only) > 0 && !slices.Contains(b.only, c.name) })
	spent := make([]time.Duration, len(contenders))
	measured := make([][]measurement, len(contenders))
	output := filepath.Join(b.dir, "output")
	defer os.RemoveAll(output)
	var agreed *summary
	for range b.runs {
		for i, c := range contenders {
			if spent[i] > b.patience {
				continue
			}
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
			measured[i], spent[i] = append(measured[i], m), spent[i]+m.wall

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
	fmt.Fprintln(table, "\tseconds\trange\truns\tratio\tCPU seconds\tlargest process")
	for i, runs := range measured {
		slices.SortFunc(runs, func(a, b measurement) int { return int(a.wall - b.wall) })
		m, first := median(runs), median(measured[0])
		var cpu, peak string
		if m.cpu > 0 {
			cpu = fmt.Sprintf("%.2f", m.cpu.Seconds())
		}
		if m.peakBytes > 0 {
			peak = fmt.Sprintf("%d MB", m.peakBytes>>20)
		}
		fmt.Fprintf(table, "%s\t%.3f\t%.2f–%.2f\t%d\t%.2fx\t%s\t%s\n", contenders[i].name, m.wall.Seconds(),
			runs[0].wall.Seconds(), runs[len(runs)-1].wall.Seconds(), len(runs), float64(m.wall)/float64(first.wall), cpu, peak)
	}
	return table.Flush()
}

// median takes the faster of two middles. Only slow contenders stop at an even number of runs.
func median(sorted []measurement) measurement { return sorted[(len(sorted)-1)/2] }

// timeCommand measures a command with all the processes that it waits for.
func timeCommand(command *exec.Cmd) (measurement, error) {
	// On Linux a child starts out with its parent's peak, so this resets ours.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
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
