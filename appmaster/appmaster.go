// Package appmaster is the MRAppMaster: the process that sees one MapReduce job
// through on a cluster. The job's logic is in the engine, and its loop in the
// driver; this package connects them to the ResourceManager and the task hosts.
package appmaster

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/appclient"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/driver"
	"github.com/weftmr/weft/appmaster/taskhost"
	"github.com/weftmr/weft/internal/storage"
)

// Main runs the job of the container that it is in. It returns nil once the job
// has an outcome or another AppMaster, and an error if this AppMaster cannot go
// on, which leaves the job to its successor.
func Main(ctx context.Context) error {
	env, err := api.ReadContainerEnv()
	if err != nil {
		return err
	}
	client, err := appclient.Connect(env)
	if err != nil {
		return err
	}
	defer client.Close()

	err = runJob(ctx, env, client)
	var failed *driver.JobError
	switch {
	case err == nil:
		return client.Finish(ctx, platformpb.Outcome_SUCCEEDED, "")
	case errors.As(err, &failed):
		return client.Finish(ctx, platformpb.Outcome_FAILED, failed.Diagnostics)
	case errors.Is(err, appclient.ErrSuperseded):
		slog.Info("exiting", "cause", err)
		return nil
	default:
		return err
	}
}

func runJob(ctx context.Context, env *api.ContainerEnv, client *appclient.Client) error {
	id, err := api.ParseAppID(env.ContainerID)
	if err != nil {
		return err
	}
	attempt, err := strconv.ParseInt(env.Attempt, 10, 32)
	if err != nil {
		return fmt.Errorf("the application's attempt: %w", err)
	}
	job, err := taskhost.ReadJob()
	if err != nil {
		return err
	}
	ctx = storage.WithAccess(ctx, storage.ContainerAccess(job.Spec.Env))
	runner, err := taskhost.NewRunner(env, job.Spec)
	if err != nil {
		return err
	}
	defer runner.Close()
	if attempt == 1 {
		runner.StartAhead() // for the plan, while the ResourceManager is reached
	}
	place, err := newPlacement(ctx, env, job, runner, client, attempt == 1)
	if err != nil {
		return err
	}
	defer place.close()

	_, err = driver.Run(place.ctx, driver.Config{
		Job:       id,
		Master:    int32(attempt),
		Spec:      job.Spec,
		Placement: place,
		Journal:   journalFiles{client},
		Decide:    client.Commit,
		OnStatus:  func(status *mrpb.Status) { report(client, status) },
	})
	// What fails because this AppMaster is going is no failure of the job.
	if err != nil && place.ctx.Err() != nil {
		return context.Cause(place.ctx)
	}
	return err
}

func report(client *appclient.Client, status *mrpb.Status) {
	// The counters have no bound across tasks, and the journal keeps them anyway.
	if proto.Size(status) > appclient.MaxDetailBytes {
		status = proto.CloneOf(status)
		status.Counters = nil
	}
	detail, err := proto.Marshal(status)
	if err != nil {
		slog.Warn("the job's status cannot be reported", "error", err)
		return
	}
	client.Report(&platformpb.MasterReport{Name: status.Name, Progress: status.Progress, Detail: detail})
}

// journalFiles keeps the journal through the ResourceManager, which refuses the
// writes of a superseded AppMaster.
type journalFiles struct{ client *appclient.Client }

func (f journalFiles) Put(ctx context.Context, name string, content []byte) error {
	return f.client.PutFile(ctx, name, content)
}

func (f journalFiles) Get(ctx context.Context, name string) ([]byte, error) {
	return f.client.GetFile(ctx, name)
}

func (f journalFiles) List(ctx context.Context, prefix string) ([]string, error) {
	return f.client.ListFiles(ctx, prefix)
}
