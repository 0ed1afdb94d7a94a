package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// weft runs a job on an embedded cluster, whose start and stop are timed too.
func (b *bench) weft(job string, flags ...string) runner {
	return func(input, output string) (measurement, error) {
		home := filepath.Join(b.dir, "home")
		defer os.RemoveAll(home)
		command := exec.Command(b.program("weft"), slices.Concat([]string{"run", job, "-i", input, "-o", output}, flags)...)
		command.Env = append(os.Environ(), "WEFT_CLUSTER=", "WEFT_HOME="+home)
		return timeCommand(command)
	}
}

// DuckDB is spared what it does not need: sniffing, quoting, and ordering the words.
const (
	linesSQL = `read_csv($input, columns={'line': 'VARCHAR'}, delim=E'\x01', quote='', escape='', header=false, auto_detect=false)`
	writeSQL = ` TO $output (DELIMITER E'\t', QUOTE '', ESCAPE '', HEADER false)`

	wordCountSQL = `SET preserve_insertion_order=false;
		COPY (SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word FROM ` + linesSQL + `)
		GROUP BY word HAVING word <> '')` + writeSQL
	sortSQL = `COPY (SELECT line FROM ` + linesSQL + ` ORDER BY line)` + writeSQL
)

func (b *bench) duckDB(query string) runner {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
	return func(input, output string) (measurement, error) {
		sql := strings.NewReplacer("$input", quote(input), "$output", quote(output)).Replace(query)
		return timeCommand(exec.Command(b.duckdb, "-c", sql))
	}
}

// gnuSort gets every core, byte order, and memory enough for no temporary file.
func (b *bench) gnuSort(input, output string) (measurement, error) {
	command := exec.Command("sort", fmt.Sprint("--parallel=", runtime.NumCPU()), "-S", "50%", "-o", output, input)
	command.Env = append(os.Environ(), "LC_ALL=C")
	return timeCommand(command)
}
