package main

import (
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

func TestKeepsTheMostFrequent(t *testing.T) {
	result := mrtest.Run(t, job, mrtest.Text("d c b c\nb c a a\n"), mrtest.Set("n", "3"), mrtest.Reducers(3))
	result.WantFiles(map[string]string{"part-r-00000": "c\t3\na\t2\nb\t2\n"})
}
