package task

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	maxAutomaticReducers = 10_000
	// compressionRatio is a guess, used only to choose the number of reducers.
	compressionRatio = 4
)

// listing is one of a step's inputs with its files.
type listing struct {
	Input
	files []storage.File
}

// Plan implements program.Program.
func (p *Program) Plan(ctx context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	step, steps, err := p.step(settings.Merge(request.SiteConf, request.Conf), request.Step)
	if err != nil {
		return nil, err
	}
	conf, err := resolve(step, request, len(steps) > 1)
	if err != nil {
		return nil, err
	}
	plan := &mrpb.Plan{JobName: p.Name, Step: request.Step, Conf: conf}
	// A fault in any step is found before the first one runs.
	for _, s := range steps {
		if err := check(s, request, len(steps) > 1); err != nil {
			return nil, err
		}
		plan.StepNames = append(plan.StepNames, s.Name)
	}
	// Planning runs formats and mappers, so it is an attempt of a kind.
	a := newAttempt(ctx, &mrpb.Attempt{
		Step: request.Step, Conf: conf, Site: request.Site,
		MemoryMb: int64(settings.MapMemoryMB.Get(conf)),
	})
	a.rehearsal = true
	if err := a.run(func() error { return a.plan(step, request, plan) }); err != nil {
		return nil, a.explain(err)
	}
	return plan, nil
}

func check(step *Step, request *mrpb.PlanRequest, inPipeline bool) error {
	conf, err := resolve(step, request, inPipeline)
	switch reducers, keys := settings.Reducers.Get(conf), step.Keys; {
	case err != nil || reducers == 0:
		return err
	case step.Unsortable != nil:
		return fmt.Errorf("the job %s cannot run: %w", step.Name, step.Unsortable)
	case reducers != 1 && keys.NewSameGroup != nil && !keys.TotalOrder && !keys.CustomPartitioner:
		return fmt.Errorf("the job %s has GroupWhen and several reducers, so it needs Partition or TotalOrder to keep each group together", step.Name)
	}
	return nil
}

func (a *Attempt) plan(step *Step, request *mrpb.PlanRequest, plan *mrpb.Plan) error {
	inputs, kept := request.Inputs, []string(nil)
	if request.Step > 0 {
		inputs, kept = separateKept(inputs)
	}
	listings, err := a.listInputs(step, inputs)
	if err != nil {
		return err
	}
	plan.Reducers = int32(reducerCount(a.Conf, listings))
	a.Spec.Reducers = plan.Reducers

	share := input.Share{Files: input.FilesPerSplit(fileCount(listings), int(request.Slots))}
	switch total, slots, memory := totalSize(listings), int(request.Slots), a.Spec.MemoryMb<<20; {
	case plan.Reducers == 0:
		share = input.Share{Bytes: input.MapOnlySplitSize(total)}
	case step.Combines:
		share.Bytes = input.AutoSplitSize(total, slots, memory)
	default:
		share.Bytes = input.SortingSplitSize(total, slots, memory)
	}
	if plan.Splits, err = a.split(listings, share, a.Conf); err != nil {
		return err
	}
	input.Locate(a, plan.Splits)
	if step.Keys.TotalOrder && plan.Reducers > 1 {
		if plan.CutPoints, err = a.planCutPoints(step, listings); err != nil {
			return err
		}
	}
	return a.planKept(plan, kept)
}

func (a *Attempt) listInputs(step *Step, inputs []*mrpb.Input) ([]listing, error) {
	paths := map[string][]string{}
	for _, given := range inputs {
		if !slices.ContainsFunc(step.Inputs, func(in Input) bool { return in.Name == given.Name }) {
			return nil, fmt.Errorf("%s was given as %s, but %s", given.Path, inputFlag(given.Name), step.usage())
		}
		paths[given.Name] = append(paths[given.Name], given.Path)
	}
	var listings []listing
	for _, in := range step.Inputs {
		// A step after the first may be left with nothing to read.
		if _, generates := in.Format.(format.Generator); len(paths[in.Name]) == 0 && a.Spec.Step == 0 && !generates {
			return nil, errors.New("an input is missing: " + step.usage())
		}
		files, err := input.List(a, paths[in.Name], a.Conf)
		if err != nil {
			return nil, err
		}
		listings = append(listings, listing{in, files})
	}
	return listings, nil
}

func (s *Step) usage() string {
	var flags []string
	for _, in := range s.Inputs {
		flags = append(flags, inputFlag(in.Name))
	}
	return s.Name + " takes " + strings.Join(flags, " ")
}

func inputFlag(name string) string {
	if name == "" {
		return "-i PATH"
	}
	return "-I " + name + "=PATH"
}

func totalSize(listings []listing) (bytes int64) {
	for _, l := range listings {
		bytes += input.TotalSize(l.files)
	}
	return bytes
}

func fileCount(listings []listing) (count int) {
	for _, l := range listings {
		count += len(l.files)
	}
	return count
}

// reducerCount depends on the input alone, so a job has the same parts wherever it runs.
func reducerCount(conf settings.Conf, listings []listing) int {
	if count := settings.Reducers.Get(conf); count != settings.Automatic {
		return count
	}
	var bytes int64
	for _, l := range listings {
		for _, file := range l.files {
			if (format.Range{Path: file.Path}).Compressed() {
				file.Size *= compressionRatio
			}
			bytes += file.Size
		}
	}
	return int(min(max(bytes-1, 0)/int64(settings.BytesPerReducer.Get(conf))+1, maxAutomaticReducers))
}

func (a *Attempt) split(listings []listing, share input.Share, conf settings.Conf) ([]*mrpb.Split, error) {
	var splits []*mrpb.Split
	for _, l := range listings {
		planned, err := input.Split(a, l.Format, l.files, share, conf)
		if err != nil {
			return nil, err
		}
		for _, ranges := range planned {
			split := new(mrpb.Split)
			for _, r := range ranges {
				split.Ranges = append(split.Ranges, input.ToProto(l.Name, r))
			}
			splits = append(splits, split)
		}
	}
	return splits, nil
}
