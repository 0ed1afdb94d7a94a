package main

import (
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

func TestOneRound(t *testing.T) {
	result := mrtest.Run(t, job, mrtest.Text("a b c\nb c\n"), mrtest.Set("ranked", "false"))
	result.Want("a\t0.150000\tb c\nb\t0.575000\tc\nc\t1.425000\t\n")
	if moved := result.Counter("pagerank", "moved"); moved != 3 {
		t.Errorf("%d ranks moved, not 3", moved)
	}
}
