package console

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/weftmr/weft/api"
)

// Table writes aligned columns.
type Table struct{ writer *tabwriter.Writer }

// NewTable starts a table, which Flush ends.
func NewTable(w io.Writer) Table { return Table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

// Row adds one line, whatever the cells hold.
func (t Table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = Harmless(oneLine(fmt.Sprint(cell)))
	}
	fmt.Fprintln(t.writer, strings.Join(texts, "\t"))
}

// Flush writes the rows.
func (t Table) Flush() { _ = t.writer.Flush() }

var oneLine = strings.NewReplacer("\t", " ", "\n", " ").Replace

// Count spells a number of things: "1 file", "1,024 files".
func Count(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return humanize.Comma(n) + " " + thing
}

// Bytes spells a size.
func Bytes(n int64) string { return humanize.IBytes(uint64(n)) }

// Percent rounds down, so that 100% means done.
func Percent(fraction float64) string { return fmt.Sprintf("%d%%", int(fraction*100)) }

// Duration keeps the digits that matter.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return d.Round(time.Millisecond).String()
	case d < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	}
	return d.Round(time.Second).String()
}

// Elapsed is the time from a job's submission to its end, or to now.
func Elapsed(job *api.Job) time.Duration { return Between(job.Submitted, job.Finished) }

// Between is the time from start to end, where a zero end means now. Two
// machines' clocks may disagree, but it is never negative.
func Between(start, end time.Time) time.Duration {
	if end.IsZero() {
		end = time.Now()
	}
	return max(end.Sub(start), 0)
}
