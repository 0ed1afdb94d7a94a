package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/hadoop"
	"github.com/weftmr/weft/internal/interrupt"
)

func (c *cli) hadoopCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "hadoop COMMAND",
		Short:              "Stand in for the hadoop command: jar (Streaming), fs and version",
		Long:               "Stand in for the hadoop command. A link to weft that is named hadoop does the same.\n\n" + hadoop.Usage,
		DisableFlagParsing: true,
		Run: func(cmd *cobra.Command, args []string) {
			command := &hadoop.Command{
				Console: c.console, Stdin: os.Stdin, Stdout: os.Stdout, WeftVersion: version(), Files: c.files, Run: c.runForHadoop,
			}
			// Its exit codes are Hadoop's, not weft's.
			os.Exit(command.Main(cmd.Context(), args))
		},
	}
}

func (c *cli) runForHadoop(request client.Request, detach bool, watch hadoop.Watcher) error {
	r := &run{cli: c, job: request.Builtin, request: request, detach: detach, watch: watch}
	r.interrupted, r.abandoned = interrupt.Listen()
	return r.onAnyCluster()
}
