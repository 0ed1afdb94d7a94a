package console

import (
	"fmt"
	"io"
	"strings"

	"github.com/weftmr/weft/api"
)

// WriteFindings writes a paragraph for each finding.
func WriteFindings(w io.Writer, findings []api.Finding) {
	for _, finding := range findings {
		fmt.Fprintf(w, "\n%s (%s)\n", finding.Title, finding.Kind)
		for _, sentence := range finding.Evidence {
			fmt.Fprintln(w, " ", sentence)
		}
		for _, key := range finding.Keys {
			fmt.Fprintf(w, "    %q has %s, %s of the reducer's\n", key.Key, Count(key.Records, "record"), Percent(key.Share))
		}
		for line := range strings.Lines(strings.TrimRight(finding.Detail, "\n")) {
			fmt.Fprintln(w, "    |", strings.TrimSuffix(line, "\n"))
		}
		fmt.Fprintln(w, "  What would help:", finding.Advice)
	}
}
