// JOBNAME counts words. Change the two functions below to make it yours.
//
//	go test                         runs it on the input in main_test.go
//	go run . -i main.go -o out      runs it in one process
//	weft run . -i main.go -o out    runs it on a cluster
package main

import (
	"iter"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
)

var job = mr.New("JOBNAME", mr.Map(split), mr.Reduce(count))

func main() { mr.Main(job) }

// split is called for each line of the input.
func split(_ *mr.Context, _ int64, line string, emit mr.Emit[string, int]) error {
	for word := range strings.FieldsSeq(line) {
		emit(word, 1)
	}
	return nil
}

// count is called for each word, in order, with all that was emitted under it.
func count(_ *mr.Context, word string, ones iter.Seq[int], emit mr.Emit[string, int]) error {
	total := 0
	for one := range ones {
		total += one
	}
	emit(word, total)
	return nil
}
