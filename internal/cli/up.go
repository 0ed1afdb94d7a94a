package cli

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/internal/onebox"
)

func (c *cli) upCommand() *cobra.Command {
	config := onebox.UpConfig{Notef: c.console.Notef}
	cmd := &cobra.Command{
		Use:   "up [flags] [-- RESOURCEMANAGER FLAGS]",
		Short: "Run a cluster on this machine",
		Long: `Run a cluster on this machine until Ctrl-C, each daemon as its own process.

When it is ready, DIR/env sets WEFT_CLUSTER and WEFT_TOKEN. Each daemon has a
directory, DIR/rm-K or DIR/nm-K, with its pid, its log and a script, start,
that starts it again if it dies. The same DIR brings back the same cluster,
with its addresses, its history and its unfinished jobs.`,
		Example: `  weft up
  weft up --dir /tmp/ha --listen 127.0.0.1:0 --rms 3 --nodes 4 --vcores 1 --memory 2g
  weft up -- --retention 24h -D mapreduce.map.maxattempts=2`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() == 0 {
				return nil
			}
			return arguments(0, 0)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if config.ManagerArgs = args; config.Dir == "" {
				home, err := onebox.FindHome()
				if err != nil {
					return err
				}
				config.Dir = home.Cluster()
			}
			// Dying of a closed terminal or pipe would leave the daemons running.
			stops := []os.Signal{os.Interrupt, syscall.SIGTERM}
			if !signal.Ignored(syscall.SIGHUP) {
				stops = append(stops, syscall.SIGHUP)
			}
			interrupt.SurviveClosedOutput()
			ctx, stop := signal.NotifyContext(cmd.Context(), stops...)
			defer stop()
			config.Watched = c.console.Watched()
			return onebox.Up(ctx, config)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&config.Dir, "dir", "", "keep the cluster in this `DIR` (default $WEFT_HOME/cluster)")
	flags.StringVar(&config.Listen, "listen", "", "serve REST at `HOST:PORT` and the ports after it; port 0 picks free ones (default "+onebox.DefaultListen+")")
	flags.Var(count{&config.ResourceManagers, 7}, "rms", "run `N` ResourceManagers; 3 survive the loss of one (default 1)")
	flags.Var(count{&config.Nodes, 256}, "nodes", "run `N` NodeManagers (default 1)")
	flags.Var((*vcores)(&config.Millicores), "vcores", "offer `N` cores on each node (default: a share of this machine)")
	flags.Var((*memorySize)(&config.MemoryMB), "memory", "offer this `SIZE` on each node, such as 4g (default: a share of this machine)")
	return cmd
}
