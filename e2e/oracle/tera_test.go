//go:build oracle

package oracle

import "testing"

func TestSortBenchmark(t *testing.T) {
	given := conf{"mapreduce.terasort.num-rows": 20_002, "mapreduce.job.maps": 4}
	rows := runHadoop(t, "teragen", nil, given).files
	wantFiles(t, runWeft(t, builtinJob("teragen"), nil, given).Files, rows)

	// Each side samples in its own way, so the parts end at different rows.
	sorted := files(runWeft(t, builtinJob("terasort"), rows, conf{reducers: 3}).Files)
	wantText(t, "the sorted rows", sorted.joined(), runHadoop(t, "terasort", rows, conf{reducers: 3}).files.joined())

	report := runWeft(t, builtinJob("teravalidate"), sorted, conf{splitSize: 300_007})
	wantFiles(t, report.Files, runHadoop(t, "teravalidate", sorted, nil).files)
}
