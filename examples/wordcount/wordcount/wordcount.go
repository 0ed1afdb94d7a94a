// Package wordcount counts words. It is also the built-in job of that name.
package wordcount

import (
	"iter"

	"github.com/weftmr/weft/mrruntime/mr"
)

// Job writes each word with the number of times it occurs.
var Job = mr.New("wordcount", mr.Map(tokenize), mr.Reduce(sum)).Fold(mr.Sum).Reducers(mr.Auto)

func tokenize(_ *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, int64]) error {
	for word := range mr.Words(line) {
		emit(word, 1)
	}
	return nil
}

func sum(_ *mr.Context, word []byte, counts iter.Seq[int64], emit mr.Emit[[]byte, int64]) error {
	var total int64
	for count := range counts {
		total += count
	}
	emit(word, total)
	return nil
}
