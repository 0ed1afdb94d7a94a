package main

import (
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

func TestListsFilesInOrder(t *testing.T) {
	result := mrtest.Run(t, job, mrtest.File("b.txt", "warp weft\nweft\n"), mrtest.File("a.txt", "weft loom\n"))
	result.Want("loom\ta.txt:1\nwarp\tb.txt:1\nweft\ta.txt:1 b.txt:2\n")
}
