package main

import (
	"fmt"
	"math/rand/v2"
)

// shapeWorkloads look for inputs and placements on which Weft is slow.
func (b *bench) shapeWorkloads() []workload {
	size := b.size / 2
	sorts := func(name string, lines generator) contender {
		return contender{name, dataset{name, size, 1, lines}, b.weft("sort")}
	}
	zipf := dataset{"zipf", b.size, 1, zipfText}
	return []workload{
		{"sort-shapes", "sort half the size, in each shape", []contender{
			sorts("random", randomLines),
			sorts("sorted", numberedLines(0, 1)),
			sorts("reversed", numberedLines(1<<40, -1)),
			sorts("equal", numberedLines(0, 0)),
			sorts("half-one-key", halfOneKey),
			sorts("8-byte-lines", linesOf(7)),
			sorts("1-MB-lines", linesOf(1e6)),
		}, verifySorted},
		{"placements", "count Zipf-distributed words in each placement", []contender{
			{"embedded", zipf, b.weft("wordcount")},
			{"local", zipf, b.weft("wordcount", "--local")},
			{"cluster", zipf, b.onCluster(nil, countWords())},
			{"built from source", zipf, b.weft("./examples/wordcount")},
		}, summarizeOutput},
	}
}

func linesOf(length int) generator {
	return func(random *rand.Rand) (func([]byte) []byte, error) {
		return func(line []byte) []byte { return appendRandom(line, random, alphanumeric, length) }, nil
	}
}

func numberedLines(first, step int64) generator {
	return func(*rand.Rand) (func([]byte) []byte, error) {
		next := first
		return func(line []byte) []byte {
			next += step
			return fmt.Appendf(line, "%-99.15d", next)
		}, nil
	}
}

func halfOneKey(random *rand.Rand) (func([]byte) []byte, error) {
	return func(line []byte) []byte {
		return appendRandom(line, random, []string{alphanumeric, "k"}[random.IntN(2)], 99)
	}, nil
}
