package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
)

func (c *cli) appCommand() *cobra.Command {
	about := func(name, short string, act action) *cobra.Command {
		return &cobra.Command{Use: name + " APP_ID", Short: short, Args: arguments(1, 1), RunE: c.onJob(act)}
	}
	logs := c.jobLogsCommand()
	logs.Short = "Print the logs of an application, or of one of its containers"
	logs.Example = "  weft app logs application_1700000000000_0001"
	cmd := group("app", "Run any program on the cluster, and list applications of every type",
		c.appRunCommand(),
		c.appSubmitCommand(),
		c.appListCommand(),
		about("status", "Show an application's state and progress, or why it failed", c.appStatus),
		about("wait", "Wait for an application, and exit as `weft app run` would", c.appWait),
		about("kill", "Kill an application, and wait until it has ended", c.appKill),
		logs)
	cmd.Example = `  weft app run -n 8 -- sh -c 'echo $WEFT_INDEX on $(hostname)'
  weft app list --type SHELL
  weft app logs application_1700000000000_0001`
	c.addClusterFlag(cmd)
	c.addJSONFlag(cmd)
	return cmd
}

func (c *cli) appListCommand() *cobra.Command {
	var limit uint
	var applicationType string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List applications, jobs included, newest first",
		Args:  arguments(0, 0),
		RunE: c.onCluster(func(ctx context.Context, cluster *client.Client, _ []string) error {
			return printNewest(c, "applications", cluster.Applications(ctx, applicationType), limit, writeApplications)
		}),
	}
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "list at most `N` applications; 0 for all")
	cmd.Flags().StringVar(&applicationType, "type", "", "list only this `TYPE`, such as SHELL or MAPREDUCE")
	return cmd
}

func writeApplications(w io.Writer, apps []api.Application) {
	table := console.NewTable(w)
	table.Row("ID", "NAME", "TYPE", "USER", "QUEUE", "STATE", "PROGRESS", "SUBMITTED", "TOOK")
	for _, app := range apps {
		table.Row(app.ID, app.Name, app.Type, app.User, app.Queue, app.State, console.Percent(app.Progress), clockTime(app.Submitted), took(&app))
	}
	table.Flush()
}

func took(app *api.Application) string {
	return console.Duration(console.Between(app.Submitted, app.Finished))
}

func (c *cli) appStatus(ctx context.Context, cluster *client.Client, args []string) error {
	app, err := cluster.Application(ctx, args[0])
	if err != nil {
		return err
	}
	return c.console.Print(app, func(w io.Writer) {
		sheet := statusSheet{console.NewTable(w)}
		sheet.row("Application", app.ID)
		sheet.row("Name", app.Name)
		sheet.row("Type", app.Type)
		sheet.row("Tags", strings.Join(app.Tags, ", "))
		sheet.row("User", app.User)
		sheet.row("Queue", fmt.Sprintf("%s, priority %d", app.Queue, app.Priority))
		sheet.row("State", string(app.State))
		sheet.row("Now", app.Waiting)
		sheet.row("Progress", console.Percent(app.Progress))
		sheet.row("Submitted", clockTime(app.Submitted))
		sheet.row("Took", took(app))
		if app.Containers > 0 {
			sheet.row("Containers", fmt.Sprintf("%d, with %s and %g vcores", app.Containers, console.Bytes(app.Used.MemoryMB<<20), app.Used.VCores))
		}
		sheet.masters(app.AppMasters)
		sheet.Flush()
		if app.Diagnostics != "" {
			fmt.Fprintf(w, "\n%s\n", strings.TrimSpace(app.Diagnostics))
		}
	})
}

func (c *cli) appWait(ctx context.Context, cluster *client.Client, args []string) error {
	return c.followApplication(ctx, cluster, args[0])
}

func (c *cli) appKill(ctx context.Context, cluster *client.Client, args []string) error {
	if _, err := cluster.KillApplication(ctx, args[0]); err != nil {
		return err
	}
	app, err := cluster.WatchApplication(ctx, args[0], nil)
	if err != nil {
		return err
	}
	return c.console.Print(app, func(w io.Writer) { writeKilled(w, app.ID, app.State) })
}
