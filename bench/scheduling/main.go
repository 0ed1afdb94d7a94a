// Scheduling measures how fast containers are allocated in a full cluster of
// simulated nodes, with 1,000 applications in 100 queues that all want more. An
// allocation counts only with the end of the container that made room for it.
//
//	go run ./bench/scheduling [flags]
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// contender runs a cluster of some nodes, and measures it for a while.
type contender struct {
	name string
	run  func(nodes int, period time.Duration) (measurement, error)
}

type measurement struct {
	allocations int64
	// cpu and peakBytes are of the process that holds the scheduler.
	wall, cpu time.Duration
	peakBytes int64
}

func main() {
	log.SetFlags(0)
	var (
		sizes   = flag.String("nodes", "1000,10000", "sizes of the cluster, separated by commas")
		period  = flag.Duration("period", 4*time.Second, "how long each measurement lasts, after as long a warm-up")
		only    = flag.String("only", "scheduler,hadoop,rpc", "contenders, separated by commas")
		sharing = flag.Int("streams", 1, "how many nodes or AppMasters share a connection")
	)
	flag.Parse()
	contenders := []contender{
		{"scheduler", runScheduler},
		{"hadoop", runCapacityScheduler},
		{"rpc", func(nodes int, period time.Duration) (measurement, error) {
			return runOverRPC(nodes, max(*sharing, 1), period)
		}},
	}
	const row = "%-10s %6v %14v %14v %12v\n"
	fmt.Printf(row, "", "nodes", "allocations/s", "CPU µs each", "peak memory")
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.IndexFunc(contenders, func(c contender) bool { return c.name == name })
		if i < 0 {
			log.Fatalf("there is no contender %q", name)
		}
		for size := range strings.SplitSeq(*sizes, ",") {
			nodes, err := strconv.Atoi(size)
			if err != nil || nodes < leastNodes {
				log.Fatalf("-nodes takes whole numbers from %d", leastNodes)
			}
			m, err := contenders[i].run(nodes, *period)
			if err != nil {
				log.Fatalf("%s on %d nodes: %v", name, nodes, err)
			}
			memory := ""
			if m.peakBytes > 0 {
				memory = fmt.Sprint(m.peakBytes>>20, " MB")
			}
			count := float64(m.allocations)
			fmt.Printf(row, name, nodes, int(count/m.wall.Seconds()), fmt.Sprintf("%.1f", m.cpu.Seconds()*1e6/count), memory)
		}
	}
}

// ownCPUTime is what this process has used so far.
func ownCPUTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		log.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
