package main

import (
	_ "embed"
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

var (
	//go:embed testdata/customers.csv
	customers string
	//go:embed testdata/orders.jsonl
	orders string
)

func TestJoinsAndRoutesByDay(t *testing.T) {
	result := mrtest.Run(t, job, mrtest.NamedText("orders", orders), mrtest.NamedText("customers", customers))
	result.WantFiles(map[string]string{
		"dt=2026-01-02/part-r-00000.csv": "Name,Item,At\nAcme,anvil,2026-01-02T10:30:00Z\n\"Globex, Inc.\",rope,2026-01-02T09:00:00Z\n",
		"dt=2026-01-03/part-r-00000.csv": "Name,Item,At\nAcme,skates,2026-01-03T08:15:00Z\n",
		"orphans-r-00000.jsonl":          `{"customer":9,"item":"magnet","at":"2026-01-02T11:00:00Z"}` + "\n",
	})
}
