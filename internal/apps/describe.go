package apps

import (
	"cmp"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm"
)

// Describe returns an application's status.
func Describe(app rm.Application) *api.Application {
	status := &api.Application{
		ID: app.Id, Name: cmp.Or(app.Spec.Name, app.Report.GetName()), Type: app.Spec.Type, Tags: app.Spec.Tags,
		User: app.Spec.User, Queue: app.Spec.Queue, Priority: int(app.Spec.Priority),
		State: State(app.Application), Waiting: app.Waiting, Diagnostics: app.Diagnostics,
		Containers: len(app.Containers), Used: Resources(Held(app)),
		Submitted: moment(app.SubmittedUnixMs), Finished: moment(app.FinishedUnixMs), Revision: revision(app),
	}
	// An AppMaster may report anything, and JSON has no NaN.
	if progress := app.Report.GetProgress(); progress > 0 {
		status.Progress = min(progress, 1)
	}
	if status.State == api.Succeeded {
		status.Progress = 1
	}
	for _, attempt := range app.Attempts {
		status.AppMasters = append(status.AppMasters, api.AppMaster{
			Attempt:     int(attempt.Number),
			Container:   attempt.Container.GetId(),
			Node:        attempt.Container.GetNodeId(),
			Started:     moment(attempt.StartedUnixMs),
			Finished:    moment(attempt.EndedUnixMs),
			Diagnostics: attempt.Diagnostics,
		})
	}
	return status
}

// State never goes back to pending, and shows an outcome only after the finalizer.
func State(app *platformpb.Application) api.State {
	switch {
	case app.State == platformpb.Application_FINISHED:
		return api.State(app.Outcome.String())
	case len(app.Attempts) == 0:
		return api.Pending
	}
	return api.Running
}

// Resources spells an amount as REST does.
func Resources(amount *platformpb.Resources) api.Resources {
	return api.Resources{MemoryMB: amount.GetMemoryMb(), VCores: float64(amount.GetMillicores()) / 1000, Named: amount.GetNamed()}
}

// Held sums up an application's containers.
func Held(app rm.Application) *platformpb.Resources {
	sum := &platformpb.Resources{Named: map[string]int64{}}
	for _, container := range app.Containers {
		sum.MemoryMb += container.Resources.GetMemoryMb()
		sum.Millicores += container.Resources.GetMillicores()
		for name, amount := range container.Resources.GetNamed() {
			sum.Named[name] += amount
		}
	}
	return sum
}

func moment(unixMS int64) time.Time {
	if unixMS == 0 {
		return time.Time{}
	}
	return time.UnixMilli(unixMS).UTC()
}
