package client

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
)

// longPoll is how long the cluster may hold a request while nothing changes.
const longPoll = 5 * time.Second

func jobPath(id string) string { return "/jobs/" + url.PathEscape(id) }

// Job returns a job's status.
func (c *Client) Job(ctx context.Context, id string) (*api.Job, error) {
	return get[api.Job](ctx, c, jobPath(id), nil)
}

// Wait returns a job's final status, with a *JobError unless it succeeded.
// Ending ctx ends the wait, not the job.
func (c *Client) Wait(ctx context.Context, id string) (*api.Job, error) {
	return c.Watch(ctx, id, nil)
}

// Watch is Wait that calls changed with the status now, and again as it changes.
func (c *Client) Watch(ctx context.Context, id string, changed func(*api.Job)) (*api.Job, error) {
	return c.watch(ctx, id, changed, false)
}

func (c *Client) watch(ctx context.Context, id string, changed func(*api.Job), seen bool) (*api.Job, error) {
	where := func(job *api.Job) (api.State, string) { return job.State, job.Revision }
	job, err := awaitEnd(ctx, c, jobPath(id), where, changed, seen)
	if err == nil && job.State != api.Succeeded {
		err = &JobError{job}
	}
	return job, err
}

// awaitEnd follows the job or application at a path. It never reports a refusal
// once that has been seen, since it may have run.
func awaitEnd[Status any](
	ctx context.Context, c *Client, resource string,
	where func(*Status) (state api.State, revision string), changed func(*Status), seen bool,
) (*Status, error) {
	query := url.Values{}
	if changed == nil {
		query.Set("wait", longPoll.String())
	}
	for ; ; seen = true {
		status, err := get[Status](ctx, c, resource, query)
		if seen && errors.Is(err, ErrRefused) {
			return nil, unknown(fmt.Errorf("lost sight of %s: %s", path.Base(resource), err.Error()))
		}
		if err != nil {
			return nil, err
		}
		state, revision := where(status)
		if changed != nil && (revision != query.Get("revision") || state.Finished()) {
			query = url.Values{"wait": {longPoll.String()}, "revision": {revision}}
			changed(status)
		}
		if state.Finished() {
			return status, nil
		}
	}
}

// Kill asks for a job to end, and returns its status without waiting for that.
// A job that has ended, or has begun to publish its output, keeps its outcome.
func (c *Client) Kill(ctx context.Context, id string) (*api.Job, error) {
	return exchange[api.Job](ctx, c, &call{method: http.MethodPost, path: jobPath(id) + "/kill"})
}

// Jobs yields the cluster's jobs, newest first, without their counters.
func (c *Client) Jobs(ctx context.Context) iter.Seq2[api.Job, error] {
	return paged(ctx, c, "/jobs", nil, func(page *api.JobPage) ([]api.Job, string) { return page.Jobs, page.Next })
}

// Tasks yields a job's tasks of one type, or with "" of both.
func (c *Client) Tasks(ctx context.Context, id string, taskType api.TaskType) iter.Seq2[api.Task, error] {
	query := url.Values{"type": {string(taskType)}, "limit": {"1000"}}
	return paged(ctx, c, jobPath(id)+"/tasks", query, func(page *api.TaskPage) ([]api.Task, string) { return page.Tasks, page.Next })
}

func paged[Page, Item any](ctx context.Context, c *Client, path string, first url.Values, open func(*Page) ([]Item, string)) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		query := url.Values{}
		maps.Copy(query, first)
		for {
			page, err := get[Page](ctx, c, path, query)
			if err != nil {
				yield(*new(Item), err)
				return
			}
			items, next := open(page)
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if next == "" {
				return
			}
			query.Set("page", next)
		}
	}
}

// Conf returns every setting and parameter that a step, counted from 0, runs with.
func (c *Client) Conf(ctx context.Context, id string, step int) (map[string]string, error) {
	conf, err := get[map[string]string](ctx, c, jobPath(id)+"/conf", number("step", step))
	if err != nil {
		return nil, err
	}
	return *conf, nil
}

// Spec returns a job's definition, as it was fixed at submission.
func (c *Client) Spec(ctx context.Context, id string) (*mrpb.JobSpec, error) {
	spec := new(mrpb.JobSpec)
	return spec, c.getProto(ctx, jobPath(id)+"/spec", nil, spec)
}

// Plan returns the splits and settings of a step, counted from 0.
func (c *Client) Plan(ctx context.Context, id string, step int) (*mrpb.Plan, error) {
	plan := new(mrpb.Plan)
	return plan, c.getProto(ctx, jobPath(id)+"/plan", number("step", step), plan)
}

// getProto asks for the binary form, since JSON cannot hold every file name.
func (c *Client) getProto(ctx context.Context, path string, query url.Values, message proto.Message) error {
	return c.do(ctx, &call{
		method:  http.MethodGet,
		path:    path,
		query:   query,
		header:  http.Header{"Accept": {api.ProtobufType}},
		receive: decodeWith(func(content []byte) error { return proto.Unmarshal(content, message) }),
	})
}

// Output describes a succeeded job's output, with up to this many of its first lines.
func (c *Client) Output(ctx context.Context, id string, lines int) (*api.Output, error) {
	return get[api.Output](ctx, c, jobPath(id)+"/output", number("lines", lines))
}

func number(name string, value int) url.Values { return url.Values{name: {strconv.Itoa(value)}} }
