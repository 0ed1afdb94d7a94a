package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/internal/jobbinary"
	"github.com/weftmr/weft/internal/onebox"
	"github.com/weftmr/weft/internal/replay"
)

func (c *cli) jobReplayCommand() *cobra.Command {
	var with string
	cmd := &cobra.Command{
		Use:   "replay JOB_ID TASK",
		Short: "Run one map task again on this machine, and print its records",
		Long: `Run one map task again on this machine, and print the records that it emits.

TASK is a map's number, or the ID of a map or of one of its attempts. The job's
binary runs as you, with the job's settings, side files and --env. The input
must be readable from here, and unchanged. No output is written.

Exit codes: 0 the map succeeded, 1 it failed, 2 refused.`,
		Example: `  weft job replay job_1700000000000_0001 3
  weft job replay job_1700000000000_0001 task_1700000000000_0001_m_000003 --with ./myjob`,
		Args: arguments(2, 2),
		RunE: c.onJob(func(_ context.Context, cluster *client.Client, args []string) error {
			if c.console.JSON {
				return errors.New("replay prints records as text, and has no --json")
			}
			job, _ := api.ParseAppID(args[0]) // onJob has checked it
			task, err := replay.ParseTask(job, args[1])
			if err != nil {
				return err
			}
			interrupted, _ := interrupt.Listen()
			return replayTask(interrupted, cluster, task, with)
		}),
	}
	cmd.Flags().StringVar(&with, "with", "", "run this `JOB`, a Go package's directory or a binary, in place of the job's own code")
	return cmd
}

func replayTask(ctx context.Context, cluster *client.Client, task replay.Task, program string) error {
	if program != "" {
		home, err := onebox.FindHome()
		if err != nil {
			return err
		}
		binary, err := jobbinary.Open(ctx, program, jobbinary.ThisMachine, home.Builds())
		if err != nil {
			return err
		}
		defer binary.Close()
		program = binary.Path
	}
	dir, err := os.MkdirTemp("", "weft-replay-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd, err := replay.Command(ctx, cluster, task, program, dir)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	err = cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return fmt.Errorf("the map %w (%w)", console.ErrFailed, err)
	}
	return err
}
