package web

import (
	"cmp"
	"context"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/web/pages"
)

// Jobs is the MapReduce side of the API, which appmaster/jobs implements and documents.
type Jobs interface {
	pages.Jobs
	Kill(ctx context.Context, id string) (*api.Job, error)
	List(ctx context.Context, page string, limit int) (*api.JobPage, error)
	Spec(ctx context.Context, id string) (*mrpb.JobSpec, error)
	Plan(ctx context.Context, id string, step int) (*mrpb.Plan, error)
	Tasks(ctx context.Context, id string, taskType api.TaskType, page string, limit int) (*api.TaskPage, error)
}

func pathID(r *http.Request) string { return mux.Vars(r)["id"] }

// track points a job's tracking URL at the member that the client knows.
func track(r *http.Request, job *api.Job) *api.Job {
	if job != nil {
		job.TrackingURL = origin(r) + "/jobs/" + job.ID
	}
	return job
}

// origin is the scheme and host that the client used, even if a member or proxy passed the request on.
func origin(r *http.Request) string {
	scheme := "http://"
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" {
		scheme = "https://"
	}
	return scheme + cmp.Or(r.Header.Get("X-Forwarded-Host"), r.Host)
}

func jobPath(job *api.Job) string { return "/api/v1/jobs/" + job.ID }

func (s *server) submitJob(w http.ResponseWriter, r *http.Request) error {
	submission := new(api.Submission)
	identity, err := readSubmission(w, r, submission)
	if err != nil {
		return err
	}
	job, err := s.Jobs.Submit(r.Context(), user(r), identity.Key, identity.RequestID, submission)
	if err != nil {
		return err
	}
	return writeSubmitted(w, jobPath(job), job.Attached, track(r, job))
}

func (s *server) listJobs(r *http.Request) (*api.JobPage, error) {
	limit, err := limitParameter.read(r)
	if err != nil {
		return nil, err
	}
	page, err := s.Jobs.List(r.Context(), r.URL.Query().Get("page"), limit)
	if err != nil {
		return nil, err
	}
	for i := range page.Jobs {
		track(r, &page.Jobs[i])
	}
	return page, nil
}

func (s *server) getJob(r *http.Request) (*api.Job, error) {
	wait, err := readWait(r)
	if err != nil {
		return nil, err
	}
	job, err := s.Jobs.Job(r.Context(), pathID(r), wait, r.URL.Query().Get("revision"))
	return track(r, job), err
}

func (s *server) killJob(r *http.Request) (*api.Job, error) {
	job, err := s.Jobs.Kill(r.Context(), pathID(r))
	return track(r, job), err
}

func (s *server) getCounters(r *http.Request) (api.Counters, error) {
	job, err := s.Jobs.Job(r.Context(), pathID(r), 0, "")
	if err != nil {
		return nil, err
	}
	return job.Counters, nil
}

func (s *server) getDiagnosis(r *http.Request) (*api.Diagnosis, error) {
	_, overview, err := s.Jobs.Overview(r.Context(), pathID(r))
	if err != nil {
		return nil, err
	}
	return &api.Diagnosis{Findings: overview.Findings}, nil
}

func (s *server) getConf(r *http.Request) (map[string]string, error) {
	step, err := stepParameter.read(r)
	if err != nil {
		return nil, err
	}
	return s.Jobs.Conf(r.Context(), pathID(r), step)
}

func (s *server) getSpec(r *http.Request) (*mrpb.JobSpec, error) {
	return s.Jobs.Spec(r.Context(), pathID(r))
}

func (s *server) getPlan(r *http.Request) (*mrpb.Plan, error) {
	step, err := stepParameter.read(r)
	if err != nil {
		return nil, err
	}
	return s.Jobs.Plan(r.Context(), pathID(r), step)
}

func (s *server) listTasks(r *http.Request) (*api.TaskPage, error) {
	taskType := api.TaskType(r.URL.Query().Get("type"))
	if taskType != "" && taskType != api.MapTask && taskType != api.ReduceTask {
		return nil, api.CodeInvalid.Errorf("type is %q, but it must be map or reduce", taskType)
	}
	limit, err := limitParameter.read(r)
	if err != nil {
		return nil, err
	}
	return s.Jobs.Tasks(r.Context(), pathID(r), taskType, r.URL.Query().Get("page"), limit)
}

func (s *server) getOutput(r *http.Request) (*api.Output, error) {
	lines, err := linesParameter.read(r)
	if err != nil {
		return nil, err
	}
	return s.Jobs.Output(r.Context(), pathID(r), lines)
}
