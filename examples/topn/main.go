// Topn finds the "n" most frequent words in two steps: count, then rank.
//
//	weft run ./examples/topn -D n=5 -i 'docs/*.md' -o out
package main

import (
	"iter"

	"github.com/weftmr/weft/examples/wordcount/wordcount"
	"github.com/weftmr/weft/mrruntime/mr"
)

type ranked struct {
	Count int64 `mr:"desc"`
	Word  string
}

var job = mr.Pipeline("topn",
	wordcount.Job,
	mr.New("rank", mr.Map(byCount), mr.ReduceAll(first)).Reducers(1).Set("n", "10"),
)

func main() { mr.Main(job) }

// byCount reads the records that the step before it emitted.
func byCount(_ *mr.Context, word []byte, count int64, emit mr.Emit[ranked, mr.None]) error {
	emit(ranked{count, string(word)}, mr.None{})
	return nil
}

// first takes over the loop over groups, so that it can stop early.
func first(ctx *mr.Context, groups iter.Seq2[ranked, iter.Seq[mr.None]], emit mr.Emit[string, int64]) error {
	left, err := mr.Param[int](ctx, "n")
	if err != nil {
		return err
	}
	for key := range groups {
		if left--; left < 0 {
			break
		}
		emit(key.Word, key.Count)
	}
	return nil
}
