package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/internal/jobflags"
	"github.com/weftmr/weft/internal/launchspec"
	"github.com/weftmr/weft/shell"
)

// appRun is one use of `weft app run` or `weft app submit`.
type appRun struct {
	*cli
	request      client.ApplicationRequest
	container    containerSize
	env, secrets []string
	timeout      time.Duration
	detach       bool
}

type containerSize struct {
	memory memorySize
	vcores vcores
	named  map[string]int64
}

func (s containerSize) resources() api.Resources {
	return api.Resources{MemoryMB: int64(s.memory), VCores: float64(s.vcores) / 1000, Named: s.named}
}

func (c *cli) appRunCommand() *cobra.Command {
	r, instances := &appRun{cli: c}, 1
	cmd := &cobra.Command{
		Use:   "run [-n N] -- COMMAND...",
		Short: "Run a command in each of N containers",
		Long: `Run a command in each of N containers, wait for all, and print what each wrote.
Ctrl-C kills them. Each finds its number, from 0, in WEFT_INDEX, and N in WEFT_COUNT.

Exit codes: 0 all succeeded, 1 some failed or were killed, 2 refused, 3 outcome unknown.`,
		Example: `  weft app run -n 8 -- hostname
  weft app run -n 100 --file render.py --memory 4g -- sh -c 'python3 render.py $WEFT_INDEX'`,
		RunE: func(_ *cobra.Command, command []string) error {
			shell.Define(&r.request.ApplicationSubmission, instances, command)
			return r.execute(command)
		},
	}
	cmd.Flags().VarP(count{&instances, shell.MaxInstances}, "instances", "n", "run `N` instances, as many at once as fit")
	r.register(cmd)
	return cmd
}

func (c *cli) appSubmitCommand() *cobra.Command {
	r, master := &appRun{cli: c}, containerSize{memory: 256, vcores: 100}
	cmd := &cobra.Command{
		Use:   "submit -- COMMAND...",
		Short: "Run an AppMaster of your own",
		Long: `Run an AppMaster of your own, and wait for its application. Ctrl-C kills it.
--memory, --vcores and --resource describe the largest container that it will ask for.`,
		Example: "  weft app submit --file crawler --type CRAWLER -- ./crawler",
		RunE: func(_ *cobra.Command, command []string) error {
			r.request.Command, r.request.Resources = command, master.resources()
			return r.execute(command)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.request.Type, "type", "", "list the application under this `TYPE` (default YARN)")
	flags.Var(&master.memory, "master-memory", "give the AppMaster this much memory")
	flags.Var(&master.vcores, "master-vcores", "give the AppMaster this many cores")
	r.register(cmd)
	return cmd
}

func (r *appRun) register(cmd *cobra.Command) {
	cmd.Args = func(cmd *cobra.Command, command []string) error {
		if len(command) == 0 {
			return usageError(cmd, "COMMAND is missing")
		}
		return nil
	}
	r.container = containerSize{memory: 1024, vcores: 900}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.SetInterspersed(false) // the flags after the command's first word are its own
	flags.Var(&r.container.memory, "memory", "give each container this much memory")
	flags.Var(&r.container.vcores, "vcores", "give each container this many cores")
	flags.StringToInt64Var(&r.container.named, "resource", nil, "give each container `NAME=N` of a countable resource (repeatable)")
	flags.StringVar(&r.request.Labels, "labels", "", "use only the nodes that match this `EXPRESSION`, such as 'ssd && !spot'")
	flags.StringArrayVar(&r.request.LocalFiles, "file", nil, "put this `FILE[#NAME]` in the working directory (repeatable)")
	flags.StringArrayVar(&r.request.LocalArchives, "archive", nil, "unpack this zip or tar `FILE[#NAME]` there (repeatable)")
	flags.StringArrayVar(&r.env, "env", nil, "set the variable `NAME=VALUE` (repeatable)")
	flags.StringArrayVar(&r.secrets, "secret", nil, "pass on the variable `NAME` without showing it anywhere (repeatable)")
	flags.StringVar(&r.request.Name, "name", "", "call the application `NAME` (default: the program's)")
	flags.StringArrayVar(&r.request.Tags, "tag", nil, "mark the application with this `TAG` (repeatable)")
	flags.StringVar(&r.request.Queue, "queue", "", "run in this `QUEUE`")
	flags.Int32Var(&r.request.Priority, "priority", 0, "go before the queue's applications with a priority below `N`")
	flags.Int32Var(&r.request.MaxAttempts, "attempts", 2, "give up once the AppMaster has failed `N` times")
	flags.DurationVar(&r.timeout, "timeout", 0, "stop the application if it has not ended after this `DURATION`")
	flags.StringVar(&r.request.Key, "key", "", "attach to the running or succeeded application with this `KEY`, if there is one")
	flags.BoolVar(&r.detach, "detach", false, "print the application's ID and leave it running")
}

func (r *appRun) execute(command []string) error {
	var envErr, secretsErr error
	r.request.Env, envErr = jobflags.Pairs("--env", "NAME=VALUE", r.env)
	r.request.Secrets, secretsErr = jobflags.Secrets(r.secrets)
	if err := errors.Join(launchspec.CheckCommand(command), envErr, secretsErr); err != nil {
		return err
	}
	r.request.LargestContainer, r.request.Timeout = new(r.container.resources()), r.timeout.String()
	if program := filepath.Base(command[0]); launchspec.CheckLine("", program) == nil {
		r.request.Name = cmp.Or(r.request.Name, program)
	}
	cluster, err := r.connect()
	if err != nil {
		return err
	}
	r.console.Warn(jobflags.Unsent(command, slices.Concat(r.request.LocalFiles, r.request.LocalArchives)))
	interrupted, abandoned := interrupt.Listen()
	return r.attend(attendance{"Application", r.detach, interrupted, abandoned, r.followApplication}, cluster, func(ctx context.Context) (receipt, error) {
		app, err := cluster.SubmitApplication(ctx, r.request)
		if err != nil {
			return receipt{}, err
		}
		return receipt{id: app.ID, attached: app.Attached, status: app}, nil
	})
}

// followApplication tells how an application gets on, and then how it ended.
func (c *cli) followApplication(ctx context.Context, cluster *client.Client, id string) error {
	app, err := c.watchApplication(ctx, cluster, id)
	if errors.Is(err, client.ErrOutcomeUnknown) {
		return fmt.Errorf("%w\nThe application may still be running: see `weft app status %s`", err, id)
	}
	if err != nil {
		return err
	}
	// The exit code is the application's, even if its output cannot be shown.
	if err := c.printOutcome(ctx, cluster, app); err != nil {
		c.console.Warn([]string{"cannot show the output: " + err.Error()})
	}
	if app.State != api.Succeeded {
		return fmt.Errorf("%s %w after %s: %s", app.ID, unsuccessful(app.State), took(app), app.Diagnostics)
	}
	c.console.Notef("Succeeded in %s.", took(app))
	return nil
}

// unsuccessful reads as its state, and makes the command exit as after a failed job.
type unsuccessful api.State

func (u unsuccessful) Error() string { return strings.ToLower(string(u)) }
func (u unsuccessful) Unwrap() error { return console.ErrFailed }

// watchApplication prints a line of progress now and then, and none for a short run.
func (c *cli) watchApplication(ctx context.Context, cluster *client.Client, id string) (*api.Application, error) {
	const pace = 2 * time.Second
	var latest atomic.Pointer[api.Application]
	var printer sync.WaitGroup
	ctx, stop := context.WithCancel(ctx)
	defer printer.Wait()
	defer stop()
	printer.Go(func() {
		for shown, tick := "", time.Tick(pace); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if app := latest.Load(); app != nil && progressLine(app) != shown {
				shown = progressLine(app)
				c.console.Notef("%s", shown)
			}
		}
	})
	return cluster.WatchApplication(ctx, id, latest.Store)
}

func progressLine(app *api.Application) string {
	return strings.TrimSuffix(console.Percent(app.Progress)+" done: "+app.Waiting, ": ")
}

// printOutcome prints a shell's output by instance. One that ran twice has two logs.
func (c *cli) printOutcome(ctx context.Context, cluster *client.Client, app *api.Application) error {
	if c.console.JSON || app.Type != shell.Type {
		return c.console.Print(app, func(io.Writer) {})
	}
	logs, err := cluster.Logs(ctx, app.ID)
	if err != nil {
		return err
	}
	logs = slices.DeleteFunc(logs, func(log api.Log) bool { return shell.Instance(log) < 0 })
	slices.SortStableFunc(logs, func(a, b api.Log) int { return shell.Instance(a) - shell.Instance(b) })
	return c.printLogs(ctx, cluster, app.ID, logs)
}
