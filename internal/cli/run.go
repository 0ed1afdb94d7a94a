package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/internal/jobbinary"
	"github.com/weftmr/weft/internal/jobflags"
	"github.com/weftmr/weft/internal/onebox"
	"github.com/weftmr/weft/mrruntime/builtin"
)

// run is one use of `weft run`.
type run struct {
	*cli
	flags         *jobflags.Flags
	key, resume   string
	local, detach bool
	// These are the commands of a Streaming job.
	mapper, combiner, reducer string
	// watch shows a submitted job until it ends.
	watch func(ctx context.Context, cluster *client.Client, id string) error

	// job is a built-in's name, or a path.
	job     string
	request client.Request
	// interrupted ends at the first signal, and abandoned at the second.
	interrupted, abandoned context.Context
}

func (c *cli) runCommand() *cobra.Command {
	r := &run{cli: c, watch: c.follow}
	cmd := &cobra.Command{
		Use:   "run JOB -i INPUT -o OUTPUT",
		Short: "Run a job",
		Long: `Run a job and wait for it. Ctrl-C kills it.

JOB is a Go package's directory, a job's binary, or one of the built-in jobs:
` + builtinSummaries() + `
The job runs on the cluster in --cluster or WEFT_CLUSTER, with WEFT_TOKEN. With
neither, it runs on a cluster that this command starts for it.

Exit codes: 0 succeeded, 1 failed or killed, 2 refused, 3 outcome unknown.`,
		Example: `  weft run wordcount -i README.md -o out
  weft run sort -i 'logs/*.gz' -o sorted -r 8
  weft run streaming -i logs -o out --mapper 'cut -f1' --reducer 'uniq -c'
  weft run ./myjob -i data -o out -D threshold=10 --local
  weft run ./myjob -i data -o out --key nightly-2027-01-02 --detach`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError(cmd, "JOB is missing: "+jobKinds(builtin.Names()))
			}
			return jobflags.NoArguments(args[1:])
		},
		ValidArgsFunction: completeJob,
		RunE:              func(cmd *cobra.Command, args []string) error { return r.execute(cmd, args[0]) },
	}
	flags := cmd.Flags()
	r.flags = jobflags.Register(flags)
	flags.StringVar(&r.mapper, "mapper", "", "streaming: map with this shell `COMMAND`")
	flags.StringVar(&r.combiner, "combiner", "", "streaming: combine with this shell `COMMAND`")
	flags.StringVar(&r.reducer, "reducer", "", "streaming: reduce with this shell `COMMAND`, or aggregate, or NONE")
	flags.BoolVar(&r.local, "local", false, "run in one process, without a cluster")
	flags.BoolVar(&r.detach, "detach", false, "print the job's ID and leave it running")
	flags.StringVar(&r.key, "key", "", "attach to the running or succeeded job with this `KEY`, if there is one")
	flags.StringVar(&r.resume, "resume", "", "skip the steps that this failed pipeline `JOB_ID` finished")
	c.addClusterFlag(cmd)
	return cmd
}

// completeJob offers the built-ins. Where none matches, the shell offers files.
func completeJob(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(builtin.Names(), func(name string) bool {
		return len(args) > 0 || !strings.HasPrefix(name, typed)
	}), cobra.ShellCompDirectiveDefault
}

func builtinSummaries() string {
	var text strings.Builder
	table := console.NewTable(&text)
	for _, name := range builtin.Names() {
		job, _ := builtin.Lookup(name)
		table.Row("", name, job.Summary)
	}
	table.Flush()
	return text.String()
}

func jobKinds(builtins []string) string {
	return "name a Go package's directory, a job's binary, or a built-in job (" + strings.Join(builtins, ", ") + ")"
}

func (r *run) execute(cmd *cobra.Command, job string) (err error) {
	if r.request, err = r.flags.Request(); err != nil {
		return err
	}
	commands, err := jobspec.StreamingConf(job, r.mapper, r.combiner, r.reducer)
	if err != nil {
		return err
	}
	maps.Copy(r.request.Conf, commands)
	r.job, r.request.Key, r.request.Resume, r.console.JSON = job, r.key, r.resume, r.flags.JSON
	r.console.Warn(jobflags.Unsent([]string{r.mapper, r.combiner, r.reducer}, slices.Concat(r.request.Files, r.request.Archives)))
	r.interrupted, r.abandoned = interrupt.Listen()
	if r.local {
		for _, name := range []string{"cluster", "detach", "key", "resume"} {
			if cmd.Flags().Changed(name) {
				return fmt.Errorf("--%s needs a cluster, and --local runs without one", name)
			}
		}
		return r.inJobsOwnProcess(commands)
	}
	return r.onAnyCluster()
}

func (r *run) onAnyCluster() error {
	switch {
	case r.urls() != "":
		return r.onNamedCluster()
	case r.detach:
		return errors.New("--detach needs a cluster that outlives this command: set WEFT_CLUSTER, or start one with `weft up`")
	}
	return r.onEmbeddedCluster()
}

// inJobsOwnProcess replaces this process, so signals and the exit code need no relay.
func (r *run) inJobsOwnProcess(commands map[string]string) error {
	release, err := r.resolveJob(builtin.Names(), jobbinary.ThisMachine)
	if err != nil {
		return err
	}
	defer release()
	program, args := r.request.Binary, []string{"weft"}
	if r.request.Builtin != "" {
		args = append(args, "plugin", r.request.Builtin)
		job, _ := builtin.Lookup(r.job)
		if err := job.Check(r.request.Conf); err != nil {
			return err
		}
		if program, err = os.Executable(); err != nil {
			return err
		}
	}
	args = append(args, r.flags.Args()...)
	for key, command := range commands {
		args = append(args, "--define="+key+"="+command)
	}
	return &fs.PathError{Op: "exec", Path: program, Err: syscall.Exec(program, args, os.Environ())}
}

func (r *run) onNamedCluster() error {
	cluster, err := r.connect()
	if err != nil {
		return err
	}
	r.console.Notef("Cluster: %s", r.urls())
	about, err := cluster.Cluster(r.interrupted)
	if r.interrupted.Err() != nil {
		return context.Cause(r.interrupted)
	}
	if errors.Is(err, client.ErrOutcomeUnknown) {
		return errors.New("no job was submitted: " + err.Error()) // so the outcome is known
	}
	if err != nil {
		return err
	}
	release, err := r.resolveJob(about.Builtins, about.Platform)
	if err != nil {
		return err
	}
	return r.submit(cluster, release)
}

func (r *run) onEmbeddedCluster() error {
	r.console.Notef("Cluster: embedded, as WEFT_CLUSTER is not set")
	release, err := r.resolveJob(builtin.Names(), jobbinary.ThisMachine)
	if err != nil {
		return err
	}
	if err := onebox.LendAccess(r.interrupted, &r.request); err != nil {
		return err
	}
	submission, err := r.request.Submission()
	if err != nil {
		return err
	}
	embedded, err := onebox.StartEmbedded(r.interrupted, submission.Output)
	if err != nil {
		return err
	}
	err = r.submit(embedded.Client, release)
	if err := embedded.Close(); err != nil {
		r.console.Warn([]string{"stopping the embedded cluster: " + err.Error()})
	}
	return err
}

// resolveJob puts the job in the request. A binary stays as it is until release is called.
func (r *run) resolveJob(builtins []string, platform string) (release func(), err error) {
	if slices.Contains(builtins, r.job) {
		if job, _ := builtin.Lookup(r.job); job.NeedsInput && len(r.request.Inputs)+len(r.request.NamedInputs) == 0 {
			return nil, fmt.Errorf("%s needs an input: add -i PATH", r.job)
		}
		r.request.Builtin = r.job
		return func() {}, nil
	}
	info, err := os.Stat(r.job)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no job %q%s\nFor JOB, %s", r.job, suggest(r.job, builtins), jobKinds(builtins))
	}
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		r.console.Notef("Building %s for %s", r.job, platform)
	}
	home, err := onebox.FindHome()
	if err != nil {
		return nil, err
	}
	binary, err := jobbinary.Open(r.interrupted, r.job, platform, home.Builds())
	if err != nil {
		return nil, err
	}
	r.request.Binary = binary.Path
	return func() { binary.Close() }, nil
}

func (r *run) submit(cluster *client.Client, submitted func()) error {
	return r.attend(attendance{"Job", r.detach, r.interrupted, r.abandoned, r.watch}, cluster, func(ctx context.Context) (receipt, error) {
		defer submitted()
		job, err := cluster.Submit(ctx, r.request)
		if err != nil {
			return receipt{}, err
		}
		return receipt{job.ID, job.Attached, job.Warnings, job}, nil
	})
}

// follow shows a job's progress until it ends, and then its result.
func (c *cli) follow(ctx context.Context, cluster *client.Client, id string) error {
	progress := c.console.StartProgress()
	job, err := cluster.Watch(ctx, id, progress.Update)
	progress.Stop()
	if errors.Is(err, client.ErrOutcomeUnknown) {
		return fmt.Errorf("%w\nThe job may still be running: see `weft job status %s`", err, id)
	}
	if job == nil {
		return err
	}
	var output *api.Output
	if job.State == api.Succeeded && !c.console.JSON {
		if output, err = cluster.Output(ctx, id, console.FirstLines); err != nil {
			c.console.Warn([]string{"cannot show the output: " + err.Error()})
		}
	}
	err = c.console.Result(job, output)
	if job.State == api.Failed {
		c.console.Notef("\nSee also `weft job tasks %s` and `weft job logs %[1]s`", job.ID)
		if job.Step > 0 {
			c.console.Notef("To skip the steps that finished, run it again with --resume %s", job.ID)
		}
	}
	return err
}
