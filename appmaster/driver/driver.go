// Package driver runs a job: it plans each step in turn, feeds the engine its
// events, carries out the engine's actions, keeps the journal, and commits.
package driver

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/appmaster/journal"
)

// lastFlushTimeout bounds the wait for the journal of a job that is being stopped.
const lastFlushTimeout = time.Second

// Config is one AppMaster's attempt at a job.
type Config struct {
	Job api.AppID
	// Master is the attempt's number, from 1.
	Master    int32
	Spec      *mrpb.JobSpec
	Placement Placement
	// Journal is nil for a job that runs in one process, and so has neither
	// successors nor other machines to try.
	Journal journal.Files
	// Decide records the decision to commit, unless the job was killed first.
	// Recording the same decision again must succeed. Its errors and those of
	// Journal are final.
	Decide func(ctx context.Context, decision string) error
	// OnStatus, if set, is given the status when it has changed, one call at a
	// time. It is given the last one before Run returns.
	OnStatus func(*mrpb.Status)
}

// JobError says that the job itself has failed, so no other AppMaster need try.
type JobError struct{ Diagnostics string }

func (e *JobError) Error() string { return e.Diagnostics }

type driver struct {
	Config
	inbox *inbox
	// writer is nil without a Journal.
	writer *journal.Writer
	// changed holds a token while the status may be newer than OnStatus knows.
	changed chan struct{}

	// Only the loop changes these, and it holds mu to do so.
	mu      sync.Mutex
	engine  *engine.Engine
	history *journal.History
	// announced is closed and replaced when there are new map outputs.
	announced chan struct{}
}

// Run carries a job on from where its journal stops, and returns nil once its
// output is committed. The status is never nil.
//
// Run leaves the staging of a job that fails: an AppMaster may have been
// superseded without knowing, and then that staging is its successor's.
func Run(ctx context.Context, config Config) (*mrpb.Status, error) {
	d := &driver{
		Config:    config,
		inbox:     newInbox(),
		changed:   make(chan struct{}, 1),
		engine:    engine.New(engine.Config{Job: config.Job, Master: config.Master, Spec: config.Spec, Local: config.Journal == nil}),
		history:   journal.NewHistory(config.Job),
		announced: make(chan struct{}),
	}
	if d.Journal != nil {
		var err error
		if d.history, err = journal.Load(ctx, d.Journal, d.Job); err != nil {
			return journal.NewHistory(d.Job).Status(), err
		}
		d.writer = journal.NewWriter(d.Journal, d.Master, d.history)
	}

	err := d.runWithHelpers(ctx)
	d.inbox.close()
	d.history.Conclude(time.Now())
	status := d.history.Status()
	if d.OnStatus != nil {
		d.OnStatus(status)
	}
	return status, err
}

// runWithHelpers runs the job while its journal and its status are kept up.
func (d *driver) runWithHelpers(ctx context.Context) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if d.OnStatus != nil {
		helpers.Go(func() { d.pushStatus(ctx) })
	}
	if d.writer == nil {
		return d.run(ctx)
	}

	// The journal outlives ctx a little, so that a killed job has its history.
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastFlushTimeout, stopWriting) })()
	helpers.Go(func() { stop(d.writer.Run(writing)) })
	err := d.run(ctx)
	if err != nil {
		if err := d.writer.Flush(writing); err != nil {
			slog.Warn("the end of the job's history was not stored", "error", err)
		}
	}
	return err
}

func (d *driver) run(ctx context.Context) error {
	d.record(&mrpb.Record{Body: &mrpb.Record_MasterStarted{MasterStarted: d.Master}})
	d.Placement.Start(d.inbox.post)
	for {
		if failure := d.history.Failure(); failure != "" {
			return &JobError{failure}
		}
		var err error
		switch plan, finished := d.history.Step(); {
		case plan != nil && !finished:
			err = d.runStep(ctx, engine.StartStep{Plan: plan, Past: d.history.Past()})
		case plan == nil || int(plan.Step) < len(plan.StepNames)-1:
			err = d.planAndRun(ctx, d.nextRequest(plan))
		case d.history.CommitList() == nil:
			err = d.prepareCommit(ctx)
		default:
			return d.commit(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// fail records that the job has failed, unless the cause is only that this
// AppMaster is being stopped.
func (d *driver) fail(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	diagnostics := cause.Error()
	d.record(&mrpb.Record{Body: &mrpb.Record_JobFailed{JobFailed: &mrpb.JobFailed{Diagnostics: diagnostics}}})
	return &JobError{diagnostics}
}

// record journals something that the driver itself has done.
func (d *driver) record(record *mrpb.Record) {
	record.UnixMs = time.Now().UnixMilli()
	d.mu.Lock()
	d.apply(record)
	d.mu.Unlock()
}

// apply needs mu held.
func (d *driver) apply(records ...*mrpb.Record) {
	d.history.Apply(records...)
	if d.writer != nil {
		d.writer.Append(records...)
	}
	if len(records) > 0 {
		signal(d.changed)
	}
}
