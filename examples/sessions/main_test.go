package main

import (
	_ "embed"
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

//go:embed testdata/clicks.csv
var clicks string

func TestCutsAtGaps(t *testing.T) {
	mrtest.Run(t, job, mrtest.Text(clicks)).Want(`User,Start,End,Clicks
u1,2026-01-02T09:00:00Z,2026-01-02T09:20:00Z,2
u1,2026-01-02T11:30:00Z,2026-01-02T11:30:00Z,1
u2,2026-01-02T10:00:00Z,2026-01-02T10:29:00Z,2
`)
}
