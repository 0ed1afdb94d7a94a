package jobs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/commit"
	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/settings"
)

// compressionRatio is a guess at how much text a compressed byte holds.
const compressionRatio = 4

// jobData is what a submission's paths come to.
type jobData struct {
	// claims start with the output.
	claims []string
	// inputBytes estimates the size of the input once decompressed.
	inputBytes int64
}

// resolveData checks a spec's paths, and replaces them by their canonical forms.
func (s *Service) resolveData(ctx context.Context, spec *mrpb.JobSpec, resume string) (data jobData, err error) {
	ctx, paths, err := s.rulesFor(ctx, spec.Output)
	if err != nil {
		return data, err
	}
	spec.ScratchRoot, spec.RecordCommit = scratchIn(cmp.Or(paths.area, s.store.DataDir())), s.embedded
	for _, in := range spec.Inputs {
		if in.Path, err = paths.input(ctx, in.Path); err != nil {
			return data, err
		}
	}
	if spec.Output, err = paths.output(spec.Output); err != nil {
		return data, err
	}
	data.claims = []string{spec.Output}

	var linked []string
	if resume == "" {
		data.inputBytes, linked, err = s.listInputs(ctx, paths, spec)
	} else if err = s.setResume(ctx, spec, resume); err == nil {
		data.claims = append(data.claims, borrowedScratch(spec)...)
	}
	if err != nil {
		return data, err
	}

	err = commit.Check(ctx, spec.Output, spec.Overwrite, append(jobspec.InputPaths(spec), linked...))
	if errors.Is(err, commit.ErrExists) {
		return data, api.CodeOutputExists.Errorf("%v", err)
	}
	if err != nil {
		return data, api.CodeInvalid.Errorf("%v", err)
	}
	return data, checkWritable(spec.Output)
}

// listInputs checks every file that the job will read, since a directory or a
// glob can hold links that lead anywhere. It returns where those links lead.
func (s *Service) listInputs(ctx context.Context, paths *pathRules, spec *mrpb.JobSpec) (bytes int64, linked []string, err error) {
	files, err := input.List(ctx, jobspec.InputPaths(spec), settings.Merge(s.siteConf, spec.Conf))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil, api.CodeMissingInput.Errorf("%v", err)
	}
	if err != nil {
		return 0, nil, api.CodeInvalid.Errorf("%v", err)
	}
	canonicalDirs := map[string]bool{}
	for _, file := range files {
		target, err := paths.resolveListed(file, canonicalDirs)
		if err != nil {
			return 0, nil, err
		}
		if target != file.Path {
			linked = append(linked, target)
		}
		if compression.ForPath(file.Path) != nil {
			file.Size *= compressionRatio
		}
		bytes += file.Size
	}
	return bytes, linked, nil
}

// setResume makes the job carry on from the last step that a failed one finished.
func (s *Service) setResume(ctx context.Context, spec *mrpb.JobSpec, id string) error {
	refuse := func(reason any) error { return api.CodeInvalid.Errorf("cannot resume %.100s: %v", id, reason) }
	app, err := s.application(ctx, id)
	if missing, ok := errors.AsType[*api.Error](err); ok {
		return refuse(missing)
	}
	if err != nil {
		return err
	}
	if err := s.rm.CheckControl(ctx, app.Application); err != nil {
		return err
	}
	if state := apps.State(app.Application); state != api.Failed {
		return refuse("only a failed pipeline keeps its steps' data, and this job's state is " + string(state))
	}
	stored := files{s.store, app.Application}
	failed, err := stored.spec(ctx)
	if err != nil {
		return err
	}
	if failed.ScratchRoot != spec.ScratchRoot {
		return refuse("both jobs' outputs must be in the same private area, or neither in any")
	}
	if len(spec.Inputs) == 0 {
		spec.Inputs = failed.Inputs
	}
	if !slices.EqualFunc(spec.Inputs, failed.Inputs, func(a, b *mrpb.Input) bool { return a.Name == b.Name && a.Path == b.Path }) {
		return refuse("its finished steps read other inputs: " + strings.Join(jobspec.InputPaths(failed), ", "))
	}
	history, err := stored.history(ctx)
	if err != nil {
		return err
	}
	if spec.Resume, err = history.Resume(failed); err != nil {
		return refuse(err)
	}
	_, err = input.List(ctx, spec.Resume.Inputs, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return refuse("its steps' data is gone, as it is once a resumed job has succeeded")
	}
	return err
}

// borrowedScratch lists the directories of earlier jobs that a resumed one
// reads. It claims them, because it removes them when it succeeds.
func borrowedScratch(spec *mrpb.JobSpec) []string {
	dirs := []string{storage.Join(spec.ScratchRoot, spec.Resume.JobId)}
	for _, id := range spec.Resume.EarlierJobIds {
		dirs = append(dirs, storage.Join(spec.ScratchRoot, id))
	}
	return dirs
}
