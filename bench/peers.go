package main

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weftmr/weft/e2e/hadoop"
)

//go:embed peers/*.java
var javaPeers embed.FS

// query is one job in SQL, over tables that are files of tab-separated fields.
type query struct {
	sql string
	// sparkSQL is set where Spark's dialect differs.
	sparkSQL string
	// tables has the workload's input first.
	tables  []table
	ordered bool
	// copyOptions is set where DuckDB's output is not plain text.
	copyOptions string
}

type table struct {
	name string
	// columns alternates names and types.
	columns []string
	// data is unset for the workload's input.
	data dataset
}

// paths finds the tables' files.
func (b *bench) paths(q query, input string) ([]string, error) {
	paths := []string{input}
	for _, t := range q.tables[min(1, len(q.tables)):] {
		path, err := b.prepare(t.data)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func (t table) schema(format string) string {
	var columns []string
	for i := 0; i < len(t.columns); i += 2 {
		columns = append(columns, fmt.Sprintf(format, t.columns[i], t.columns[i+1]))
	}
	return strings.Join(columns, ", ")
}

func sqlText(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

const duckDBText = `format csv, delimiter E'\t', quote '', escape '', header false`

// duckDB is spared what it does not need: sniffing, quoting, and keeping an order.
func (b *bench) duckDB(q query) runner {
	return func(input, output string) (measurement, error) {
		paths, err := b.paths(q, input)
		if err != nil {
			return measurement{}, err
		}
		var script strings.Builder
		fmt.Fprintf(&script, "SET preserve_insertion_order=%t;", q.ordered)
		for i, t := range q.tables {
			fmt.Fprintf(&script, `CREATE VIEW %s AS FROM read_csv(%s, columns={%s}, delim=E'\t', quote='', escape='', header=false, auto_detect=false);`,
				t.name, sqlText(paths[i]), t.schema("'%s': '%s'"))
		}
		fmt.Fprintf(&script, `COPY (%s) TO %s (%s)`, q.sql, sqlText(output), cmp.Or(q.copyOptions, duckDBText))
		return timeCommand(exec.Command(b.duckdb, "-c", script.String()))
	}
}

// spark runs in local mode, which is its fastest on one machine.
func (b *bench) spark(q query) runner {
	return func(input, output string) (measurement, error) {
		paths, err := b.paths(q, input)
		if err != nil {
			return measurement{}, err
		}
		args := []string{
			"--master", "local[*]", "--driver-memory", "8g", "--driver-java-options", "-XX:+UseParallelGC",
			"--conf", "spark.ui.enabled=false", "--conf", "spark.shuffle.compress=false",
			"--conf", fmt.Sprint("spark.sql.shuffle.partitions=", 2*runtime.NumCPU()),
			"bench/peers/spark.py", cmp.Or(q.sparkSQL, q.sql), output,
		}
		for i, t := range q.tables {
			args = append(args, t.name, t.schema("%s %s"), paths[i])
		}
		command := exec.Command("spark-submit", args...)
		command.Env = append(os.Environ(), "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost")
		return timeCommand(command)
	}
}

var jobTook = regexp.MustCompile(`job took (\d+ns)`)

// hadoop runs one of peers/Jobs.java.
func (b *bench) hadoop(runOn, job string, q query) runner {
	return func(input, output string) (measurement, error) {
		paths, err := b.paths(q, input)
		if err != nil {
			return measurement{}, err
		}
		return b.hadoopPeer(runOn, job, paths[1:]...)(input, output)
	}
}

// hadoopPeer runs peers/Peer.java. The local runner is timed as a whole process.
// On "yarn" the cluster's start is left out, as it is from onCluster.
func (b *bench) hadoopPeer(runOn, job string, more ...string) runner {
	return func(input, output string) (measurement, error) {
		sources, err := fs.Sub(javaPeers, "peers")
		if err != nil {
			return measurement{}, err
		}
		classes, err := hadoop.Compile(sources)
		if err != nil {
			return measurement{}, err
		}
		scratch, err := os.MkdirTemp(b.dir, "hadoop")
		if err != nil {
			return measurement{}, err
		}
		defer os.RemoveAll(scratch)
		flags := []string{"-XX:+UseParallelGC", "-Xmx8g"}
		if info, err := os.Stat(input); err == nil && info.Size() < 1<<20 {
			flags = hadoop.QuickStart
		}
		jvm := hadoop.JVM{Classes: []string{classes}, Flags: slices.Concat(flags, []string{"-Djava.io.tmpdir=" + scratch})}
		command, err := jvm.Command(context.Background(), "Peer", append([]string{runOn, job, input, output}, more...)...)
		if err != nil {
			return measurement{}, err
		}
		if command.Dir = scratch; runOn == "local" {
			return timeCommand(command)
		}
		return timeAsReported(onOwnNetwork(command))
	}
}

// onOwnNetwork gives a command a loopback interface of its own, and no other. An
// MRAppMaster and the shuffle service listen on all, whatever their settings.
func onOwnNetwork(command *exec.Cmd) *exec.Cmd {
	wrapped := exec.Command("unshare", slices.Concat(
		[]string{"--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh"}, command.Args)...)
	wrapped.Dir = command.Dir
	return wrapped
}

func timeAsReported(command *exec.Cmd) (m measurement, err error) {
	printed, err := command.CombinedOutput()
	took := jobTook.FindSubmatch(printed)
	if err != nil || took == nil {
		return m, fmt.Errorf("%s: %w\n%s", filepath.Base(command.Path), err, printed)
	}
	m.wall, err = time.ParseDuration(string(took[1]))
	return m, err
}

// gnuSort gets every core, byte order, and memory enough for no temporary file.
func (b *bench) gnuSort(input, output string) (measurement, error) {
	command := exec.Command("sort", fmt.Sprint("--parallel=", runtime.NumCPU()), "-S", "50%", "-o", output, input)
	command.Env = append(os.Environ(), "LC_ALL=C")
	return timeCommand(command)
}
