package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
)

func (c *cli) jobLogsCommand() *cobra.Command {
	var list bool
	cmd := &cobra.Command{
		Use:   "logs ID",
		Short: "Print the logs of a job, or of one of its tasks, attempts or containers",
		Example: `  weft job logs job_1700000000000_0001
  weft job logs attempt_1700000000000_0001_m_000003_0`,
		Args: arguments(1, 1),
		RunE: c.onJob(func(ctx context.Context, cluster *client.Client, args []string) error {
			app, _ := api.ParseAppID(args[0]) // onJob has checked it
			logs, err := cluster.Logs(ctx, app.Job())
			if err != nil {
				return err
			}
			logs = slices.DeleteFunc(append([]api.Log{}, logs...), func(log api.Log) bool { return !covers(args[0], log) })
			if len(logs) == 0 {
				c.console.Notef("%s has logged nothing.", args[0])
			}
			if list {
				return c.console.Print(logs, func(w io.Writer) { writeLogList(w, logs) })
			}
			return c.printLogs(ctx, cluster, app.Job(), logs)
		}),
	}
	cmd.Flags().BoolVar(&list, "list", false, "list the logs instead")
	return cmd
}

// covers reports whether one of a job's logs is among those that an ID asks for.
func covers(id string, log api.Log) bool {
	switch kind, rest, _ := strings.Cut(id, "_"); kind {
	case "task":
		return strings.HasPrefix(log.ID, "attempt_"+rest+"_")
	case "attempt", "container":
		return log.ID == id || strings.HasPrefix(log.ID, id+".")
	}
	return true
}

func writeLogList(w io.Writer, logs []api.Log) {
	table := console.NewTable(w)
	table.Row("ID", "CONTAINER", "SIZE")
	for _, log := range logs {
		table.Row(log.ID, log.Container, console.Bytes(log.Bytes))
	}
	table.Flush()
}

func (c *cli) printLogs(ctx context.Context, cluster *client.Client, jobID string, logs []api.Log) error {
	type logWithText struct {
		api.Log
		Text string `json:"text"`
	}
	all := []logWithText{}
	for _, log := range logs {
		var text strings.Builder
		if err := cluster.Log(ctx, &text, jobID, log.ID); err != nil {
			return err
		}
		var err error
		switch {
		case c.console.JSON:
			all = append(all, logWithText{log, text.String()})
		case len(logs) == 1:
			err = c.console.PrintFile(text.String())
		default:
			err = c.console.PrintFile(fmt.Sprintf("==> %s <==\n%s\n\n", log.ID, strings.TrimSuffix(text.String(), "\n")))
		}
		if err != nil {
			return err
		}
	}
	return c.console.Print(all, func(io.Writer) {})
}
