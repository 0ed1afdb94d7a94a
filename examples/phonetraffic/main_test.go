package main

import (
	_ "embed"
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

//go:embed testdata/traffic.txt
var records string

func TestRanksEachPrefix(t *testing.T) {
	mrtest.Run(t, job, mrtest.Text(records)).WantFiles(map[string]string{
		"part-r-00000": "13600000005\t2001\t10\t2011\n13600000001\t100\t900\t1000\n13600000003\t700\t300\t1000\n",
		"part-r-00001": "13700000002\t220\t330\t550\n",
		"part-r-00002": "",
		"part-r-00003": "13900000006\t40\t0\t40\n",
		"part-r-00004": "15000000004\t5\t5\t10\n",
	})
}
