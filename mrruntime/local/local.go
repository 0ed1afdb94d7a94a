// Package local runs a job in this process, with a goroutine for each attempt.
// It is the same engine, sort and commit as on a cluster, so it gives the same
// bytes, and a debugger can follow it.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/driver"
	"github.com/weftmr/weft/internal/archive"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/commit"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Options adjusts a local run. The zero Options is fine.
type Options struct {
	// Job is made up if it is zero.
	Job api.AppID
	// Workers is how many attempts run at once, by default one for each core.
	// With 1, tasks run in order.
	Workers int
	// Files are placed in the attempts' working directory.
	Files []File
	// OnStatus is as in driver.Config.
	OnStatus func(*mrpb.Status)
}

// File is a side file, or an archive that becomes a directory.
type File struct {
	Path string
	// Name is one path element.
	Name    string
	Archive bool
}

// RefusedError says that a job was not started, and that nothing was created.
type RefusedError struct{ error }

func (e *RefusedError) Unwrap() error { return e.error }

// Run returns nil once the job's output is committed. A job that fails gives a
// *driver.JobError. It leaves no temporary data, unless storage fails while it
// publishes. The status is nil only if the job never started.
func Run(ctx context.Context, code program.Program, spec *mrpb.JobSpec, options Options) (*mrpb.Status, error) {
	spec = proto.CloneOf(spec)
	if err := admit(ctx, spec); err != nil {
		return nil, &RefusedError{err}
	}
	dir, err := os.MkdirTemp("", "weft-local-")
	if err != nil {
		return nil, err
	}
	defer func() { warnIfLeft(os.RemoveAll(dir)) }()
	spec.ScratchRoot, spec.RecordCommit = filepath.Join(dir, "steps"), true

	placement := newPlacement(ctx, code, dir, cmp.Or(options.Workers, runtime.GOMAXPROCS(0)))
	if err := PlaceFiles(ctx, placement.site.WorkDir, options.Files); err != nil {
		return nil, &RefusedError{err}
	}
	// The process ID keeps apart the stagings of runs that race for one output.
	job := cmp.Or(options.Job, api.AppID{Cluster: time.Now().UnixMilli(), Sequence: os.Getpid()})
	decided := false
	status, err := driver.Run(ctx, driver.Config{
		Job:       job,
		Master:    1,
		Spec:      spec,
		Placement: placement,
		OnStatus:  options.OnStatus,
		Decide: func(ctx context.Context, _ string) error {
			err := context.Cause(ctx)
			decided = err == nil
			return err
		},
	})
	placement.stop()
	if _, failed := errors.AsType[*driver.JobError](err); decided && err != nil && !failed {
		// The staging may by now be all there is of either output.
		return status, fmt.Errorf("every task succeeded, but publishing %s stopped: %w; run the job again once that is mended", spec.Output, err)
	}
	warnIfLeft(commit.Abort(context.WithoutCancel(ctx), spec.Output, job.Job()))
	return status, err
}

// admit checks a job as a cluster would, and makes its output canonical.
func admit(ctx context.Context, spec *mrpb.JobSpec) error {
	if err := settings.Merge(spec.SiteConf, spec.Conf).Check(); err != nil {
		return err
	}
	if spec.Output == "" {
		return errors.New("the job has no output directory")
	}
	var err error
	if spec.Output, err = storage.Canonical(spec.Output); err != nil {
		return fmt.Errorf("output: %w", err)
	}
	var inputs []string
	for _, input := range spec.Inputs {
		inputs = append(inputs, input.Path)
	}
	return commit.Check(ctx, spec.Output, spec.Overwrite, inputs)
}

// PlaceFiles makes dir, as the working directory of attempts that have these files.
func PlaceFiles(ctx context.Context, dir string, files []File) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for _, file := range files {
		if err := file.place(ctx, dir); err != nil {
			return fmt.Errorf("side file %s: %w", file.Path, err)
		}
	}
	return nil
}

func (f File) place(ctx context.Context, dir string) error {
	if !filepath.IsLocal(f.Name) || f.Name != filepath.Base(f.Name) {
		return fmt.Errorf("%q is not a plain file name", f.Name)
	}
	target := filepath.Join(dir, f.Name)
	if _, err := os.Lstat(target); err == nil {
		return fmt.Errorf("another is also named %s", f.Name)
	}
	if info, err := os.Stat(f.Path); err == nil && !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; send a directory as a zip or tar archive")
	}
	if f.Archive {
		_, err := archive.Unpack(ctx, f.Path, target, archive.DefaultLimits)
		return err
	}
	// Through a link, Python would look for a script's modules beside the
	// original, and a task could change it.
	source, err := os.Open(f.Path)
	if err != nil {
		return err
	}
	defer source.Close()
	duplicate, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o500)
	if err != nil {
		return err
	}
	_, err = io.Copy(duplicate, source)
	return errors.Join(err, duplicate.Close())
}

func warnIfLeft(err error) {
	if err != nil {
		slog.Warn("temporary data was left behind", "error", err)
	}
}
