// Wordcount counts words. The job is in a package of its own, so that the weft
// command can carry the same code as a built-in.
//
//	weft run ./examples/wordcount -i README.md -o out
package main

import (
	"github.com/weftmr/weft/examples/wordcount/wordcount"
	"github.com/weftmr/weft/mrruntime/mr"
)

func main() { mr.Main(wordcount.Job) }
