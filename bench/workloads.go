package main

import "fmt"

func (b *bench) workloads() []workload {
	var (
		zipf, source = dataset{"zipf", b.size, 1, zipfText}, dataset{"source", b.size, 1, goSource}
		random, urls = dataset{"random", b.size, 1, randomLines}, dataset{"urls", b.size, 1, urlLines}
		values       = func(count int64) dataset { return dataset{"digits", 2 * count, 1, digitLines} }
		smallFiles   = func(files int) dataset { return dataset{"zipf", b.size / 10, files, zipfText} }
		in512MB      = []string{"-D", "mapreduce.map.memory.mb=512", "-D", "mapreduce.reduce.memory.mb=512"}
	)
	wordCount := func(name, about string, input dataset) workload {
		return workload{name, about, []contender{
			{"weft", input, b.weft("wordcount")},
			{"duckdb", input, b.duckDB(wordCountSQL)},
		}, summarizeOutput}
	}
	sort := func(name, about string, input dataset) workload {
		return workload{name, about, []contender{
			{"weft", input, b.weft("sort")},
			{"duckdb", input, b.duckDB(sortSQL)},
			{"gnu-sort", input, b.gnuSort},
		}, verifySorted}
	}
	return []workload{
		wordCount("wordcount", "count Zipf-distributed words", zipf),
		wordCount("wordcount-source", "count the words of Go's sources, repeated to the size", source),
		sort("sort", "sort random lines of 100 bytes", random),
		sort("sort-urls", "sort URLs with long shared prefixes", urls),
		{"sort-10x", "sort ten times the size, in 512 MB containers", []contender{
			{"1x", random, b.weft("sort", in512MB...)},
			{"10x", dataset{"random", 10 * b.size, 1, randomLines}, b.weft("sort", in512MB...)},
		}, verifySorted},
		{"hot-key", "reduce one key with no combiner, in 512 MB containers", []contender{
			{fmt.Sprint(b.size/100, " values"), values(b.size / 100), b.weft(b.program("hotkey"), in512MB...)},
			{fmt.Sprint(b.size/10, " values"), values(b.size / 10), b.weft(b.program("hotkey"), in512MB...)},
		}, verifyHotKey},
		{"small-files", "count the words in a tenth of the size", []contender{
			{"1 file", smallFiles(1), b.weft("wordcount")},
			{"50000 files", smallFiles(50_000), b.weft("wordcount")},
		}, summarizeOutput},
	}
}
