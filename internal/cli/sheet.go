package cli

import (
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/console"
)

// statusSheet shows one job or application.
type statusSheet struct{ console.Table }

func (s statusSheet) row(name, value string) {
	if value != "" {
		s.Row(name+":", value)
	}
}

func (s statusSheet) masters(masters []api.AppMaster) {
	for _, master := range masters {
		cause, _, _ := strings.Cut(master.Diagnostics, "\n")
		s.row(fmt.Sprint("AppMaster ", master.Attempt), strings.TrimSuffix(master.Container+" on "+master.Node+": "+cause, ": "))
	}
}

func writeKilled(w io.Writer, id string, state api.State) {
	if state == api.Killed {
		fmt.Fprintln(w, id, "is killed")
	} else {
		fmt.Fprintln(w, id, "had already", strings.ToLower(string(state)))
	}
}

// printNewest prints up to limit things, or with 0 all of them.
func printNewest[T any](c *cli, things string, all iter.Seq2[T, error], limit uint, write func(io.Writer, []T)) error {
	newest := []T{}
	for thing, err := range all {
		if err != nil {
			return err
		}
		if limit > 0 && uint(len(newest)) == limit {
			defer c.console.Notef("There are older %s: raise --limit to see them.", things)
			break
		}
		newest = append(newest, thing)
	}
	return c.console.Print(newest, func(w io.Writer) { write(w, newest) })
}
