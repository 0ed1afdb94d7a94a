package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/mrruntime/commit"
	"github.com/weftmr/weft/mrruntime/settings"
)

// nextRequest describes the step after the one that has finished, which is nil
// at the start of a job.
func (d *driver) nextRequest(finished *mrpb.Plan) *mrpb.PlanRequest {
	request := &mrpb.PlanRequest{SiteConf: d.Spec.SiteConf, Conf: d.Spec.Conf}
	switch resume := d.Spec.Resume; {
	case finished != nil:
		request.Step = finished.Step + 1
		for _, file := range d.history.Files() {
			request.Inputs = append(request.Inputs, &mrpb.Input{Path: file.Path})
		}
	case resume != nil:
		request.Step = resume.Step
		for _, path := range resume.Inputs {
			request.Inputs = append(request.Inputs, &mrpb.Input{Path: path})
		}
	default:
		request.Inputs = d.Spec.Inputs
	}
	return request
}

func (d *driver) planAndRun(ctx context.Context, request *mrpb.PlanRequest) error {
	var plan *mrpb.Plan
	var err error
	d.serveWhile(func() {
		if plan, err = d.Placement.Plan(ctx, request); err == nil {
			err = d.checkPlan(ctx, request.Step, plan)
		}
	})
	if err != nil {
		return d.fail(ctx, err)
	}
	return d.runStep(ctx, engine.StartStep{Plan: plan})
}

// serveWhile handles events during slow work between steps, so that late
// grants go back at once.
func (d *driver) serveWhile(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	for {
		select {
		case <-d.inbox.filled:
			d.handle(d.inbox.take()...)
		case <-done:
			return
		}
	}
}

// checkPlan trusts nothing: the plan comes from the job's own binary.
func (d *driver) checkPlan(ctx context.Context, step int32, plan *mrpb.Plan) error {
	switch {
	case plan.Step != step || int(step) >= max(len(plan.StepNames), 1):
		return fmt.Errorf("the job was asked to plan step %d, and planned step %d of %d", step+1, plan.Step+1, len(plan.StepNames))
	case plan.Reducers < 0 || plan.Reducers > settings.MaxReducers:
		return fmt.Errorf("the job wants %d reducers, and may have from 0 to %d", plan.Reducers, settings.MaxReducers)
	case len(plan.StepNames) > 1 && d.Spec.ScratchRoot == "":
		return errors.New("the job has several steps, but no directory for the data between them")
	}
	if err := settings.Conf(plan.Conf).Check(); err != nil || !d.Spec.Overwrite || step > 0 {
		return err
	}
	// Only the files themselves show a link from an input directory into the output.
	var files []string
	for _, split := range plan.Splits {
		for _, part := range split.Ranges {
			if part.FileVersion != "" {
				files = append(files, part.Path)
			}
		}
	}
	return commit.Check(ctx, d.Spec.Output, true, slices.Compact(files))
}
