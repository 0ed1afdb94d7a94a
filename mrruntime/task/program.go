package task

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Program implements program.Program.
type Program struct {
	Name string
	// Define returns the job's steps, which may depend on its settings.
	Define func(settings.Conf) ([]*Step, error)
	// OwnsProcess lets an attempt fit the garbage collector to its container.
	OwnsProcess bool
}

// Run implements program.Program.
func (p *Program) Run(ctx context.Context, spec *mrpb.Attempt, umbilical program.Umbilical) *mrpb.Result {
	a := newAttempt(ctx, spec)
	if p.OwnsProcess {
		// Collect seldom while there is room, and harder as the limit nears.
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(a.memory().heap)
	}
	result := new(mrpb.Result)
	stopReporting := a.reportTo(umbilical)
	err := a.run(func() (err error) {
		step, _, err := p.step(spec.Conf, spec.Step)
		if err != nil {
			return err
		}
		saveProfiles := a.startProfiles()
		if spec.Type == mrpb.TaskType_MAP {
			result.Digest, err = a.runMap(step)
		} else {
			result.Digest, err = a.runReduce(step, umbilical)
		}
		if err = a.firstError(err); err != nil {
			return err
		}
		if err := saveProfiles(); err != nil {
			return err
		}
		result.Files, err = a.finishFiles()
		return err
	})
	stopReporting()
	if err != nil {
		a.dropFiles()
		result = &mrpb.Result{Failure: a.describe(err)}
	}
	a.heap.sample()
	result.Counters, result.HeavyKeys, result.GarbageBytes = a.Counters.Snapshot(), a.progress.heavy, a.heap.garbage()
	last, _ := a.takeReport()
	result.Status = last.Status
	return result
}

// step returns one of the job's steps, and all of them.
func (p *Program) step(conf settings.Conf, index int32) (_ *Step, steps []*Step, err error) {
	defer func() {
		if value := recover(); value != nil {
			err = panicError(value)
		}
	}()
	if steps, err = p.Define(conf); err != nil {
		return nil, nil, Permanent(err)
	}
	if index < 0 || int(index) >= len(steps) {
		return nil, nil, Permanent(fmt.Errorf("the job %s has %d steps, and no step %d", p.Name, len(steps), index+1))
	}
	return steps[index], steps, nil
}

// resolve lays a step's settings over the site's, and the user's over those.
func resolve(step *Step, request *mrpb.PlanRequest, inPipeline bool) (settings.Conf, error) {
	conf := settings.Merge(request.SiteConf, step.Conf, request.Conf)
	if inPipeline {
		// One -r serves all of a pipeline, so it leaves alone a step that names its count.
		if settings.Reducers.IsSet(step.Conf) && settings.Reducers.Get(step.Conf) != settings.Automatic {
			conf[settings.Reducers.Key] = step.Conf[settings.Reducers.Key]
		} else if conf.Check() == nil && settings.Reducers.Get(conf) == 0 {
			return nil, fmt.Errorf("the step %s cannot run without reducers: the steps of a pipeline depend on what each emits", step.Name)
		}
	}
	return conf, conf.Check()
}
