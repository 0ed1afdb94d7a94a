package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/internal/hadoop"
	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/streaming"
)

func (c *cli) hadoopCommand() *cobra.Command {
	return &cobra.Command{
		Use:                "hadoop COMMAND",
		Short:              "Stand in for the hadoop command: jar (Streaming), fs and version",
		Long:               "Stand in for the hadoop command. A link to weft that is named hadoop does the same.\n\n" + hadoop.Usage,
		DisableFlagParsing: true,
		Run: func(cmd *cobra.Command, args []string) {
			command := &hadoop.Command{
				Console: c.console, Stdin: os.Stdin, Stdout: os.Stdout, WeftVersion: version(), Files: c.filesForHadoop, Run: c.runForHadoop,
			}
			// Its exit codes are Hadoop's, not weft's.
			os.Exit(command.Main(cmd.Context(), args))
		},
	}
}

// filesForHadoop lets a Streaming command, which has no token, reach the store's data as its task does.
func (c *cli) filesForHadoop() (fileops.Files, error) {
	if dir := os.Getenv(streaming.Variable(settings.StoreDataDir.Key)); dir != "" && c.urls() == "" {
		return fileops.New(nil, dir), nil
	}
	return c.files()
}

func (c *cli) runForHadoop(request client.Request, detach bool, watch hadoop.Watcher) error {
	r := &run{cli: c, job: request.Builtin, request: request, detach: detach, watch: watch}
	r.interrupted, r.abandoned = interrupt.Listen()
	return r.onAnyCluster()
}
