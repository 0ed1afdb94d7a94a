package builtin

import (
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/mrtest"
)

func TestSortKeepsLinesUnchanged(t *testing.T) {
	mrtest.Run(t, sortJob, mrtest.Text("\ufeffb\r\na\tx\n\n\xff\na\tx\nB"), mrtest.Reducers(3)).
		Want("\nB\na\tx\na\tx\n\ufeffb\r\n\xff\n")
}

func TestTeragenDividesRowsAsHadoopDoes(t *testing.T) {
	parts := mrtest.Run(t, teragenJob, mrtest.Set(rowsParameter, "10"), mrtest.Set(mapsParameter, "4")).Files
	for name, want := range map[string]int{"part-m-00000": 3, "part-m-00001": 2, "part-m-00002": 3, "part-m-00003": 2} {
		if got := len(parts[name]) / recordBytes; got != want {
			t.Errorf("%s has %d rows, want %d", name, got, want)
		}
	}
}

func TestTeraJobs(t *testing.T) {
	rows := mrtest.Set(rowsParameter, "5000")
	made := mrtest.Run(t, teragenJob, rows).Text()
	if inParts := mrtest.Run(t, teragenJob, rows, mrtest.Set(mapsParameter, "7")); inParts.Text() != made || len(inParts.Files) != 7 {
		t.Errorf("%d maps made other records than one", len(inParts.Files))
	}
	var records []string
	for record := range slices.Chunk([]byte(made), recordBytes) {
		records = append(records, string(record))
	}
	slices.Sort(records)
	sorted := mrtest.Run(t, terasortJob, mrtest.Text(made), mrtest.Reducers(3))
	if len(records) != 5000 || sorted.Text() != strings.Join(records, "") {
		t.Fatalf("%d records are not in order", len(records))
	}

	first, second := sorted.Files["part-r-00000"], sorted.Files["part-r-00001"]
	whole := mrtest.Run(t, teravalidateJob, mrtest.Text(first+second)).Text()
	mrtest.Run(t, teravalidateJob, mrtest.File("a", first), mrtest.File("b", second)).Want(whole)
	for _, disordered := range [][]mrtest.Option{{mrtest.Text(made)}, {mrtest.File("a", second), mrtest.File("b", first)}} {
		if _, err := mrtest.Try(t, teravalidateJob, disordered...); err == nil || !strings.Contains(err.Error(), "comes after") {
			t.Errorf("disorder gave: %v", err)
		}
	}
}
