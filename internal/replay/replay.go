// Package replay runs one of a job's map tasks again on this machine. The job's
// binary prints the records that its mapper emits, and writes nothing else.
package replay

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/jobbinary"
	"github.com/weftmr/weft/mrruntime/local"
	"github.com/weftmr/weft/mrruntime/plugin"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/mrruntime/task"
)

// Task is a map task. Both numbers count from 0.
type Task struct {
	Job         api.AppID
	Step, Index int32
}

var taskPattern = lazy.Regexp(`^(?:(?:task|attempt)_\d+_\d+_)?(?:s([1-9]\d{0,8})_)?(?:([mr])_)?(\d{1,9})(?:_\d+)?$`)

// ParseTask reads the ID of a task or attempt of a job, or the end of one: 3,
// m_000003, or s2_m_000003 in a pipeline's second step.
func ParseTask(job api.AppID, text string) (Task, error) {
	match := taskPattern().FindStringSubmatch(text)
	if match == nil {
		return Task{}, fmt.Errorf("%q is not a map's number, or an ID such as %s", text, job.Task(0, 'm', 0))
	}
	if owner, err := api.ParseAppID(text); err == nil && owner != job {
		return Task{}, fmt.Errorf("%s belongs to %s, not to %s", text, owner.Job(), job.Job())
	}
	if match[2] == "r" {
		return Task{}, fmt.Errorf("%s is a reducer, whose input is not kept; only a map can be replayed", text)
	}
	// The pattern admits only numbers that fit.
	step, _ := strconv.ParseInt(match[1], 10, 32)
	index, _ := strconv.ParseInt(match[3], 10, 32)
	return Task{job, int32(max(step-1, 0)), int32(index)}, nil
}

// Command fetches all that a task needs into dir, and returns the command that
// replays it. A program, if named, runs in place of the job's own.
func Command(ctx context.Context, cluster *client.Client, t Task, program, dir string) (*exec.Cmd, error) {
	spec, err := cluster.Spec(ctx, t.Job.Job())
	if err != nil {
		return nil, err
	}
	site := &mrpb.Site{JobDir: dir, WorkDir: filepath.Join(dir, "work"), TempDir: filepath.Join(dir, "temp")}
	attempt, err := t.attempt(ctx, cluster, spec, site)
	if err != nil {
		return nil, err
	}
	orders, err := proto.Marshal(attempt)
	if err != nil {
		return nil, err
	}
	ordersPath := filepath.Join(dir, "attempt")
	if err := errors.Join(os.WriteFile(ordersPath, orders, 0o600), os.Mkdir(site.TempDir, 0o700)); err != nil {
		return nil, err
	}
	from := fetcher{cluster, dir}
	if err := from.sideFiles(ctx, spec, site.WorkDir); err != nil {
		return nil, err
	}
	args := []string{program}
	if program == "" {
		if args, err = from.program(ctx, spec); err != nil {
			return nil, err
		}
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Dir = site.WorkDir
	cmd.Env = cmd.Environ()
	for name, value := range spec.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, task.ReplayVariable+"="+ordersPath)
	return cmd, nil
}

func (t Task) attempt(ctx context.Context, cluster *client.Client, spec *mrpb.JobSpec, site *mrpb.Site) (*mrpb.Attempt, error) {
	plan, err := cluster.Plan(ctx, t.Job.Job(), int(t.Step))
	if err != nil {
		return nil, err
	}
	if int(t.Index) >= len(plan.Splits) {
		return nil, fmt.Errorf("there is no %s: maps are numbered from 0, and the step has %d", t.Job.Task(t.Step, 'm', t.Index), len(plan.Splits))
	}
	if t.Step > 0 {
		job, err := cluster.Job(ctx, t.Job.Job())
		if err != nil {
			return nil, err
		}
		if job.State == api.Succeeded || job.State == api.Killed {
			return nil, errors.New("the data that this step read is gone: only a failed pipeline keeps it")
		}
	}
	return &mrpb.Attempt{
		Id: t.Job.Attempt(t.Step, 'm', t.Index, 0), JobId: t.Job.Job(), Step: t.Step, Task: t.Index,
		Conf: plan.Conf, Split: plan.Splits[t.Index], Maps: int32(len(plan.Splits)), Reducers: plan.Reducers,
		MemoryMb: int64(settings.MapMemoryMB.Get(plan.Conf)), Output: spec.Output, Site: site,
	}, nil
}

// fetcher downloads artifacts into dir.
type fetcher struct {
	cluster *client.Client
	dir     string
}

func (f fetcher) fetch(ctx context.Context, sha string, executable bool) (path string, err error) {
	file, err := os.CreateTemp(f.dir, "artifact")
	if err != nil {
		return "", err
	}
	if err = f.cluster.Download(ctx, file, sha); err == nil && executable {
		err = file.Chmod(0o700)
	}
	return file.Name(), errors.Join(err, file.Close())
}

func (f fetcher) sideFiles(ctx context.Context, spec *mrpb.JobSpec, workDir string) error {
	var files []local.File
	for _, artifact := range spec.Files {
		path, err := f.fetch(ctx, artifact.Sha256, false)
		if err != nil {
			return fmt.Errorf("side file %s: %w", artifact.Name, err)
		}
		files = append(files, local.File{Path: path, Name: artifact.Name, Archive: artifact.Archive})
	}
	return local.PlaceFiles(ctx, workDir, files)
}

// program returns the command line of the job's own binary.
func (f fetcher) program(ctx context.Context, spec *mrpb.JobSpec) ([]string, error) {
	if spec.Builtin != "" {
		weft, err := os.Executable()
		return []string{weft, "plugin", spec.Builtin}, err
	}
	path, err := f.fetch(ctx, spec.ProgramSha256, true)
	if err != nil {
		return nil, fmt.Errorf("the job's binary: %w", err)
	}
	platform, err := plugin.Platform(path)
	if err == nil && platform != jobbinary.ThisMachine {
		err = fmt.Errorf("the job's binary is for %s, and this machine is %s: name its source with --with DIR", platform, jobbinary.ThisMachine)
	}
	return []string{path}, err
}
