// Invertedindex lists each word's documents. A line is a document's number and some of its words.
package main

import (
	"iter"
	"slices"
	"strconv"

	"github.com/weftmr/weft/bench/jobs/event"
	"github.com/weftmr/weft/mrruntime/mr"
)

func main() { mr.Main(mr.New("invertedindex", mr.MapAll(postings), mr.Reduce(list)).Reducers(mr.Auto)) }

// postings emits a word once for each run of lines of one document.
func postings(_ *mr.Context, lines iter.Seq2[int64, []byte], emit mr.Emit[[]byte, int64]) error {
	seen, current := map[string]bool{}, int64(-1)
	for _, line := range lines {
		document, text, err := event.Number(line)
		if err != nil {
			return err
		}
		if document != current {
			current = document
			clear(seen)
		}
		for word := range mr.Words(text) {
			if !seen[string(word)] {
				seen[string(word)] = true
				emit(word, document)
			}
		}
	}
	return nil
}

func list(_ *mr.Context, word []byte, documents iter.Seq[int64], emit mr.Emit[[]byte, []byte]) error {
	var text []byte
	for _, document := range slices.Compact(slices.Sorted(documents)) {
		text = append(strconv.AppendInt(text, document, 10), ',')
	}
	emit(word, text[:len(text)-1])
	return nil
}
