package pages

import (
	"fmt"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/rm"
)

// subject is the application that a page is about. It heads each of its tabs.
type subject struct {
	row
	Tab string
	// Owner says that the user may kill it, and read its logs, settings and output.
	Owner bool

	app rm.Application
}

func (s *Site) subject(r *http.Request, tab string) (subject, error) {
	app, err := s.Apps.Find(r.Context(), mux.Vars(r)["id"])
	if err != nil {
		return subject{}, err
	}
	return subject{s.row(r.Context(), app), tab, s.RM.CheckControl(r.Context(), app.Application) == nil, app}, nil
}

// view is live if the application was unfinished before the data was read.
func (of subject) view(template string, data any) *View {
	return &View{Template: template, Title: of.Name + " · " + of.ID, Section: "Jobs", Live: !of.State.Finished(), Data: data}
}

// Job is the overview of a job, or of an application of another type.
func (s *Site) Job(r *http.Request) (*View, error) {
	of, err := s.subject(r, "Overview")
	if err != nil {
		return nil, err
	}
	if !of.IsJob {
		return of.view("application", map[string]any{"Of": of, "Containers": of.app.Containers}), nil
	}
	job, overview, err := s.Jobs.Overview(r.Context(), of.ID)
	if err != nil {
		return nil, err
	}
	page := struct {
		Of       subject
		Job      *api.Job
		Findings []api.Finding
		Stages   []stageMeters
		Steps    []step
		Timeline timelineChart
		Reducers *reducerChart
	}{Of: of, Job: job, Findings: overview.Findings, Timeline: drawTimeline(overview.Timeline), Reducers: drawReducers(overview.Reducers)}
	for i, described := range job.Steps {
		page.Steps = append(page.Steps, step{Step: described})
		for _, stage := range overview.Stages {
			if stage.Step == i {
				page.Steps[i].Stages = append(page.Steps[i].Stages, stage)
			}
			if stage.Step == i && i == job.Step {
				page.Stages = append(page.Stages, meter(stage, job))
			}
		}
	}
	return of.view("job", page), nil
}

type step struct {
	api.Step
	Stages []report.Stage
}

type stageMeters struct {
	report.Stage
	Running int
	Meters  []phaseMeter
}

type phaseMeter struct {
	report.Phase
	Work string
}

func meter(stage report.Stage, job *api.Job) stageMeters {
	meters := stageMeters{Stage: stage, Running: job.Maps.Running}
	if stage.Type == api.ReduceTask {
		meters.Running = job.Reduces.Running
	}
	meters.Left = (stage.Left + time.Second - 1).Truncate(time.Second)
	perSecond := func(n int64) int64 { return int64(float64(n) / max(stage.Took, time.Millisecond).Seconds()) }
	for _, phase := range stage.Phases {
		var work string
		switch {
		case phase.Name == program.Sorting.Name && stage.Spills > 0:
			work = console.Count(stage.Spills, "spill")
		case (phase.Name == program.Mapping.Name || phase.Name == program.Copying.Name) && stage.Bytes > 0:
			work = fmt.Sprintf("%s at %s/s", console.Bytes(stage.Bytes), console.Bytes(perSecond(stage.Bytes)))
		case (phase.Name == program.Mapping.Name || phase.Name == program.Reducing.Name) && stage.Records > 0:
			work = fmt.Sprintf("%s at %s/s", console.Count(stage.Records, "record"), humanize.Comma(perSecond(stage.Records)))
		}
		meters.Meters = append(meters.Meters, phaseMeter{phase, work})
	}
	return meters
}

// Kill asks for an application to end, and leads back to its page.
func (s *Site) Kill(w http.ResponseWriter, r *http.Request) error {
	of, err := s.subject(r, "")
	if err == nil {
		_, err = s.Apps.Kill(r.Context(), of.app)
	}
	if err != nil {
		return err
	}
	return seeOther(w, r, "/jobs/"+of.ID)
}
