package main

import (
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

func TestCountsWords(t *testing.T) {
	result := mrtest.Run(t, job, mrtest.Text("to be or\nnot to be\n"))
	result.Want("be\t2\nnot\t1\nor\t1\nto\t2\n")
}
