package cli

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/internal/selftest"
)

func (c *cli) checkCommand() *cobra.Command {
	var queue string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use: "check", Short: "Run a small job and check its result", Args: arguments(0, 0),
		RunE: c.onCluster(func(_ context.Context, cluster *client.Client, _ []string) error {
			interrupted, abandoned := interrupt.Listen()
			job, err := selftest.Run(abandoned, cluster, queue, timeout, func(request client.Request) (job *api.Job, err error) {
				watch := func(ctx context.Context, _ *client.Client, id string) (err error) {
					progress := c.console.StartProgress()
					defer progress.Stop()
					job, err = cluster.Watch(ctx, id, progress.Update)
					return err
				}
				err = (&run{cli: c, request: request, watch: watch, interrupted: interrupted, abandoned: abandoned}).submit(cluster, func() {})
				return job, err
			})
			if err != nil && job != nil {
				// As text, since a JobError is taken to have been shown already.
				return fmt.Errorf("the check %w: %s", console.ErrFailed, err.Error())
			}
			if err != nil {
				return err
			}
			return c.console.Print(job, func(w io.Writer) {
				fmt.Fprintf(w, "%s counted %d words correctly, with %d maps and %d reducers\n", job.ID, selftest.Words, job.Maps.Total, job.Reduces.Total)
			})
		}),
	}
	cmd.Flags().StringVar(&queue, "queue", "", "run the job in this `QUEUE`")
	cmd.Flags().DurationVar(&timeout, "timeout", 2*time.Minute, "fail if the job takes longer than this `DURATION`")
	return cmd
}
