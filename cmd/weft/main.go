// Weft is a resource manager and a MapReduce runtime in one binary.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/weftmr/weft/appmaster"
	"github.com/weftmr/weft/appmaster/taskhost"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/cli"
	"github.com/weftmr/weft/internal/hadoop"
	"github.com/weftmr/weft/mrruntime/builtin"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/shell"
)

// internalCommands are what runs in containers. Several start on the path of
// every job, so they come before any of the command line's set-up.
var internalCommands = map[string]func() error{
	"shim":      container.Shim,
	"appmaster": untilTerminated(appmaster.Main),
	"taskhost":  untilTerminated(taskhost.Main),
	"shell":     untilTerminated(func(ctx context.Context) error { return shell.Main(ctx, os.Args[2:]) }),
	"plugin":    actAsBuiltin,
}

func main() {
	if len(os.Args) < 2 || internalCommands[os.Args[1]] == nil {
		args := os.Args[1:]
		if slices.Contains(hadoop.Programs, filepath.Base(os.Args[0])) {
			args = append([]string{"hadoop"}, args...)
		}
		os.Exit(cli.Main(args))
	}
	if err := internalCommands[os.Args[1]](); err != nil {
		fmt.Fprintf(os.Stderr, "weft %s: %v\n", os.Args[1], err)
		os.Exit(1)
	}
}

func untilTerminated(run func(context.Context) error) func() error {
	return func() error {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer stop()
		return run(ctx)
	}
}

// actAsBuiltin makes `weft plugin NAME` the binary of a built-in job.
func actAsBuiltin() error {
	var name string
	if len(os.Args) > 2 {
		name = os.Args[2]
	}
	job, found := builtin.Lookup(name)
	if !found {
		return fmt.Errorf("this weft has no built-in job %q", name)
	}
	os.Args = append(os.Args[:1], os.Args[3:]...)
	mr.Main(job.Job)
	return nil
}
