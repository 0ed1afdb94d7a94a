package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// encoding is a way to store the events dataset. The formats are those of jobs/convert.
type encoding struct {
	format, codec string
	// DuckDB's table function, with a place for the files' pattern, and its options
	// for COPY. Both are empty if it lacks the format or codec.
	reader, writer string
}

const duckDBLines = `read_csv(%s, columns={Who: BIGINT, Moment: BIGINT, Amount: BIGINT, Item: VARCHAR}, ` +
	`delim=E'\t', quote='', escape='', header=false, auto_detect=false)`

var encodings = []encoding{
	{"text", "", duckDBLines, duckDBText},
	{"csv", "", "read_csv(%s)", "format csv"},
	{"jsonl", "", "read_ndjson(%s)", "format json"},
	{"jsonl-nested", "", "read_ndjson(%s)", "format json"},
	{"parquet", "", "read_parquet(%s)", "format parquet"},
	{"parquet-nested", "", "read_parquet(%s)", "format parquet"},
	{"seqfile", "", "", ""},
	{"text", "gzip", duckDBLines, duckDBText + ", compression gzip, file_extension 'gz'"},
	{"text", "zstd", duckDBLines, duckDBText + ", compression zstd, file_extension 'zst'"},
	{"text", "deflate", "", ""}, {"text", "snappy", "", ""}, {"text", "lz4", "", ""}, {"text", "bzip2", "", ""},
}

func (e encoding) name() string { return cmp.Or(e.codec, e.format) }

// shape is what jobs/convert does with a kind of row, in SQL. The weight takes
// in every column, so that neither engine can leave one unread.
type shape struct{ columns, weight string }

func (e encoding) shape() shape {
	if !strings.HasSuffix(e.format, "-nested") {
		return shape{"Who, Moment, Amount, Item", "Moment + Amount + strlen(Item)"}
	}
	return shape{
		"Who, nullif(Amount % 3, 0) AS Fee, (Amount - Amount % 3) / 4 AS Price, " +
			"string_split(Item, '-') AS Tags, {Moment: Moment, Word: Tags[2]} AS Sale",
		"Sale.Moment + (Price * 4)::BIGINT + coalesce(Fee, 0) + strlen(Tags[1]) + strlen(Sale.Word) + 1",
	}
}

// formatWorkloads time each format and codec on the same events.
func (b *bench) formatWorkloads() []workload {
	events := dataset{"events", b.size / 2, 1, eventLines}
	var reads, writes []contender
	var lastWritten encoding
	for _, e := range encodings {
		writer := func(name string, write runner) contender {
			return contender{name, events, func(input, output string) (measurement, error) {
				lastWritten = e
				return write(input, output)
			}}
		}
		reads = append(reads, contender{e.name(), events, b.stored(e, b.read(e))})
		if e.codec != "bzip2" {
			writes = append(writes, writer(e.name(), b.write(e)))
		}
		if e.reader != "" {
			reads = append(reads, contender{"duckdb-" + e.name(), events, b.stored(e, b.duckDBRead(e))})
			writes = append(writes, writer("duckdb-"+e.name(), b.duckDBWrite(e)))
		}
	}
	readBack := func(_, output string) (summary, error) {
		totals := filepath.Join(b.dir, "totals")
		defer os.RemoveAll(totals)
		if _, err := b.read(lastWritten)(output, totals); err != nil {
			return summary{}, err
		}
		return summarizeOutput(output, totals)
	}
	return []workload{
		{"read-formats", "add up events read from each format and codec", reads, summarizeOutput},
		{"write-formats", "write those events in each format and codec", writes, readBack},
	}
}

func (b *bench) read(e encoding) runner { return b.weft(b.program("convert"), "-Dfrom="+e.format) }

func (b *bench) write(e encoding) runner {
	flags := []string{"-Dto=" + e.format}
	if e.codec == "bzip2" {
		return b.withBzip2(b.write(encoding{format: e.format}))
	}
	if e.codec != "" {
		flags = append(flags, "-Dmapreduce.output.fileoutputformat.compress.codec="+e.codec)
	}
	return b.weft(b.program("convert"), flags...)
}

// withBzip2 has the bzip2 program compress the parts, since Weft only reads that codec.
func (b *bench) withBzip2(write runner) runner {
	return func(input, output string) (measurement, error) {
		if m, err := write(input, output); err != nil {
			return m, err
		}
		parts, _ := filepath.Glob(filepath.Join(output, "part-*"))
		return timeCommand(exec.Command("bzip2", parts...))
	}
}

// stored gives run its input in an encoding, which it writes if no earlier run has.
func (b *bench) stored(e encoding, run runner) runner {
	return func(input, output string) (measurement, error) {
		encoded := input + "." + e.name() + ".d"
		if _, err := os.Stat(encoded); err != nil {
			if _, err := b.write(e)(input, encoded); err != nil {
				return measurement{}, err
			}
		}
		parts, _ := filepath.Glob(filepath.Join(encoded, "part-*"))
		if err := warm(parts...); err != nil {
			return measurement{}, err
		}
		return run(encoded, output)
	}
}

func (b *bench) duckDBRead(e encoding) runner {
	return func(input, output string) (measurement, error) {
		rows := fmt.Sprintf(e.reader, sqlText(input+"/part-*"))
		return b.duckDB(query{sql: "SELECT Who % 1000, sum(" + e.shape().weight + ") FROM " + rows + " GROUP BY ALL"})(input, output)
	}
}

func (b *bench) duckDBWrite(e encoding) runner {
	return b.duckDB(query{
		sql:         "SELECT " + e.shape().columns + " FROM events",
		tables:      []table{eventsTable},
		copyOptions: e.writer + ", per_thread_output, filename_pattern 'part-{i}'",
	})
}
