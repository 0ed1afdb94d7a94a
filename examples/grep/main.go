// Grep writes the lines that match a regular expression.
//
//	weft run ./examples/grep -D 'pattern=[Rr]aft' -i 'docs/*.md' -o out
package main

import (
	"github.com/weftmr/weft/examples/grep/grep"
	"github.com/weftmr/weft/mrruntime/mr"
)

func main() { mr.Main(grep.Job) }
