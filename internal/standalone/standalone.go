// Package standalone is the command line of a job's own binary: it runs the job
// in this process, and reads and prints as `weft run` does.
package standalone

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/internal/interrupt"
	"github.com/weftmr/weft/internal/jobflags"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/local"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Main runs the job as os.Args asks, and returns the exit code.
func Main(code program.Program) int {
	name, out := filepath.Base(os.Args[0]), console.New()
	set := pflag.NewFlagSet(name, pflag.ContinueOnError)
	flags := jobflags.Register(set)
	set.Usage = func() {
		fmt.Printf("Runs a Weft job in this process. `weft run` runs it on a cluster.\n\nUsage:\n  %s -i INPUT -o OUTPUT [flags]\n\nFlags:\n%s",
			name, set.FlagUsages())
	}
	switch err := cmp.Or(jobflags.CheckDashes(set, os.Args[1:]), set.Parse(os.Args[1:])); {
	case errors.Is(err, pflag.ErrHelp):
		return console.ExitSucceeded
	case err != nil:
		return out.Exit(name, fmt.Errorf("%w\nSee `%s --help`", err, name))
	}
	request, err := flags.Request()
	if err := errors.Join(err, jobflags.NoArguments(set.Args())); err != nil {
		return out.Exit(name, err)
	}
	out.JSON = flags.JSON
	interrupted, abandoned := interrupt.Listen()
	// The job's code may never look at its context.
	context.AfterFunc(abandoned, func() { os.Exit(console.ExitUnknown) })
	return out.Exit(name, run(interrupted, code, request, out))
}

func run(ctx context.Context, code program.Program, request client.Request, out *console.Console) error {
	spec, files, err := admit(request)
	if err != nil {
		return err
	}
	ctx = storage.WithAccess(ctx, storage.OwnAccess())
	if _, err := input.List(ctx, jobspec.InputPaths(spec), spec.Conf); err != nil {
		return err
	}
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, request.Timeout, fmt.Errorf("the job ran past its timeout of %v", request.Timeout))
		defer cancel()
	}

	submitted := time.Now()
	id := api.AppID{Cluster: submitted.UnixMilli(), Sequence: os.Getpid()}
	describe := func(status *mrpb.Status, state api.State) *api.Job {
		job := report.Job(status, state)
		job.ID, job.Name, job.Output, job.Submitted = id.Job(), cmp.Or(spec.Name, job.Name), spec.Output, submitted
		return &job
	}
	out.Notef("Cluster: none, as the job runs in this process\nJob: %s", id.Job())
	out.Warn(settings.Conf(spec.Conf).Warnings())
	progress := out.StartProgress()
	status, err := local.Run(ctx, code, spec, local.Options{
		Job:      id,
		Files:    files,
		OnStatus: func(status *mrpb.Status) { progress.Update(describe(status, api.Running)) },
	})
	progress.Stop()

	var job *api.Job
	var output *api.Output
	switch _, refused := errors.AsType[*local.RefusedError](err); {
	case refused:
		return err
	case err == nil:
		job = describe(status, api.Succeeded)
		if output, err = report.Output(context.WithoutCancel(ctx), spec.Output, console.FirstLines); err != nil {
			out.Warn([]string{"cannot show the output: " + err.Error()})
		}
	case ctx.Err() != nil:
		job = describe(status, api.Killed)
		job.Diagnostics = context.Cause(ctx).Error()
	default:
		job = describe(status, api.Failed)
		job.Diagnostics = err.Error()
	}
	job.Finished = time.Now()
	return out.Result(job, output)
}

// admit refuses what a cluster would refuse at submission, and sets the job's variables.
func admit(request client.Request) (*mrpb.JobSpec, []local.File, error) {
	submission, err := request.Submission()
	if err != nil {
		return nil, nil, err
	}
	if err := jobspec.SeparateCredentials(submission); err != nil {
		return nil, nil, err
	}
	var files []local.File
	add := func(texts []string, archive bool) (named []api.File) {
		for _, text := range texts {
			path, name := client.SplitFileName(text)
			files = append(files, local.File{Path: path, Name: name, Archive: archive})
			named = append(named, api.File{Name: name})
		}
		return named
	}
	submission.Files, submission.Archives = add(request.Files, false), add(request.Archives, true)
	spec, err := jobspec.FromSubmission(submission)
	if err != nil {
		return nil, nil, err
	}
	for _, variables := range []map[string]string{submission.Secrets, spec.Env} {
		for name, value := range variables {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return spec, files, err
}
