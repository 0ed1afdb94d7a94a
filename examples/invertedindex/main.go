// Invertedindex lists, for each word, the files that hold it and how often.
//
//	weft run ./examples/invertedindex -i 'docs/*.md' -o out
package main

import (
	"fmt"
	"iter"
	"path"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
)

type posting struct{ Word, File string }

var job = mr.New("invertedindex", mr.MapAll(postings), mr.ReducePairs(list)).
	Fold(mr.Sum).GroupBy("Word").Reducers(mr.Auto)

func main() { mr.Main(job) }

// postings is called once for each file, even when small files share a task.
func postings(ctx *mr.Context, lines iter.Seq2[int64, []byte], emit mr.Emit[posting, int64]) error {
	file := path.Base(ctx.Split().Path)
	for _, line := range lines {
		for word := range mr.Words(line) {
			emit(posting{string(word), file}, 1)
		}
	}
	return nil
}

// list gets one word's files in order, each with its total.
func list(_ *mr.Context, first posting, counts iter.Seq2[posting, int64], emit mr.Emit[string, string]) error {
	var files []string
	for key, count := range counts {
		files = append(files, fmt.Sprintf("%s:%d", key.File, count))
	}
	emit(first.Word, strings.Join(files, " "))
	return nil
}
