package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// encoding is a way to store the events dataset.
type encoding struct{ format, codec string }

var encodings = []encoding{
	{"text", ""}, {"csv", ""}, {"jsonl", ""}, {"parquet", ""}, {"seqfile", ""},
	{"text", "gzip"}, {"text", "deflate"}, {"text", "zstd"}, {"text", "snappy"}, {"text", "lz4"}, {"text", "bzip2"},
}

func (e encoding) name() string { return cmp.Or(e.codec, e.format) }

// duckDBReaders have a place for the files' pattern.
var duckDBReaders = map[string]string{"csv": "read_csv(%s)", "jsonl": "read_ndjson(%s)", "parquet": "read_parquet(%s)"}

// formatWorkloads time each format and codec on the same events.
func (b *bench) formatWorkloads() []workload {
	events := dataset{"events", b.size / 2, 1, eventLines}
	var reads, writes []contender
	var lastWritten encoding
	for _, e := range encodings {
		reads = append(reads, contender{e.name(), events, b.stored(e, b.read(e))})
		if reader := duckDBReaders[e.name()]; reader != "" {
			reads = append(reads, contender{"duckdb, " + e.name(), events, b.stored(e, b.duckDBTotals(reader))})
		}
		if e.codec != "bzip2" {
			writes = append(writes, contender{e.name(), events, func(input, output string) (measurement, error) {
				lastWritten = e
				return b.write(e)(input, output)
			}})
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

func (b *bench) duckDBTotals(reader string) runner {
	return func(input, output string) (measurement, error) {
		return b.duckDB(query{sql: fmt.Sprintf("SELECT Who %% 1000, sum(Amount) FROM "+reader+" GROUP BY ALL", sqlText(input+"/part-*"))})(input, output)
	}
}
