package web_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/settings"
)

func wantGone(t *testing.T, path string) {
	t.Helper()
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is still there (%v)", path, err)
	}
}

func (c *cluster) log(job, id string) string {
	var log strings.Builder
	check(c.t, c.Log(c.t.Context(), &log, job, id))
	return log.String()
}

func TestReportsOfASucceededJob(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 1), t.Context()
	node := c.addNode()
	request := c.counting("out", "b", "a", "b")
	request.Reducers = new(2)
	var states []api.State
	job := must(c.Watch(ctx, must(c.Submit(ctx, request)).ID, func(job *api.Job) { states = append(states, job.State) }))
	if states = slices.Compact(states); len(states) > 3 {
		t.Errorf("states were %v", states)
	}
	if job.Name != "count" || job.Uber || job.MapProgress != 1 || job.ReduceProgress != 1 || job.Counters["test"]["lines"] != 3 ||
		job.Reduces != (api.TaskCounts{Total: 2, Succeeded: 2}) || len(job.AppMasters) != 1 || job.Finished.Before(job.Started) ||
		job.TrackingURL != c.members[0].url+"/jobs/"+job.ID {
		t.Errorf("the job is %+v", job)
	}
	if output := must(c.Output(ctx, job.ID, 5)); output.Files != 2 || !slices.Equal(output.Lines, []string{"a\t1", "b\t2"}) {
		t.Errorf("the output is %+v", output)
	}
	if plan := must(c.Plan(ctx, job.ID, 0)); plan.Reducers != 2 || plan.Splits[0].Ranges[0].Path != request.Inputs[0] {
		t.Errorf("the plan is %v", plan)
	}
	// Two tasks and an AppMaster share the node's 4096 MB.
	if conf := must(c.Conf(ctx, job.ID, 0)); conf[settings.MapMemoryMB.Key] != "1792" || conf["site"] != "here" {
		t.Errorf("conf is %v", conf)
	}

	tasks := all(c.Tasks(ctx, job.ID, ""))
	if len(tasks) != 3 || tasks[0].Type != api.MapTask || tasks[2].Index != 1 || len(all(c.Tasks(ctx, job.ID, api.ReduceTask))) != 2 {
		t.Fatalf("tasks are %+v", tasks)
	}
	page := c.members[0].send("GET", "/api/v1/jobs/"+job.ID+"/tasks?limit=1&page=1", "").body
	if !strings.Contains(page, tasks[1].ID) || strings.Count(page, `"task_`) != 1 || !strings.Contains(page, `"next": "2"`) {
		t.Errorf("the second page is %s", page)
	}
	attempt := tasks[0].Attempts[0]
	if attempt.State != api.Succeeded || attempt.Node != node.ID() || attempt.Counters["test"]["lines"] != 3 {
		t.Errorf("the attempt is %+v", attempt)
	}

	check(t, node.Close())
	if log := c.log(job.ID, attempt.ID); !strings.Contains(log, "read b\nread a\n") {
		t.Errorf("without its node, the log is %q", log)
	}
	wantRefusal(t, c.Log(ctx, nil, job.ID, "attempt_1_0001_m_000000_0"), api.CodeNotFound, "no log")

	check(t, c.store.Delete(ctx, store.ApplicationFile(must(api.ParseAppID(job.ID)).String(), "summary.v1")))
	if replayed := must(c.Job(ctx, job.ID)); fmt.Sprint(replayed.Counters) != fmt.Sprint(job.Counters) {
		t.Errorf("the journal gives %v, and the summary gave %v", replayed.Counters, job.Counters)
	}
	if after := must(c.Kill(ctx, job.ID)); after.State != api.Succeeded {
		t.Errorf("a late kill made the job %s", after.State)
	}
}

func TestAFailedJobExplainsItself(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.addNode()
	request := c.counting("out", "fine", "panic")
	job, err := c.Run(t.Context(), request)
	if err == nil || job.State != api.Failed || !strings.Contains(err.Error(), "as ordered") || !job.Uber {
		t.Fatalf("got %+v, %v", job, err)
	}
	if f := job.Failure; f == nil || f.Path != request.Inputs[0] || f.Offset != 5 || !strings.Contains(f.Detail, "obey") {
		t.Errorf("the failure is %+v", f)
	}
	if task := all(c.Tasks(t.Context(), job.ID, api.MapTask))[0]; task.State != api.Failed || len(task.Attempts) != 2 {
		t.Errorf("with the site's two attempts, the task is %+v", task)
	}
	wantGone(t, request.Output)

	journal := c.store.Path(store.ApplicationFile(must(api.ParseAppID(job.ID)).String(), ""))
	check(t, filepath.WalkDir(journal, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return os.WriteFile(path, []byte("corrupt"), 0o666)
	}))
	if job = must(c.Job(t.Context(), job.ID)); job.State != api.Failed || len(job.Notes) != 1 {
		t.Errorf("with a corrupt journal the job is %+v", job)
	}
}

func TestARunningJobIsSeenLiveAndKilledCleanly(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 1), t.Context()
	c.addNode()
	request := c.counting("out", "a", "hang")
	request.Reducers = new(0) // so that output is staged by now
	id := must(c.Submit(ctx, request)).ID
	var attempt api.Attempt
	eventually(t, "the attempt's status and log", func() bool {
		for _, task := range all(c.Tasks(ctx, id, api.MapTask)) {
			for _, attempt = range task.Attempts {
				listed := slices.ContainsFunc(must(c.Logs(ctx, id)), func(log api.Log) bool { return log.ID == attempt.ID && log.Live })
				if attempt.Status == "hanging" && listed && strings.Contains(c.log(id, attempt.ID), "read hang") {
					return true
				}
			}
		}
		return false
	})
	whole, rest := c.log(id, attempt.ID), c.members[0].send("GET", "/api/v1/jobs/"+id+"/logs/"+attempt.ID+"?offset=2", "")
	if rest.body != whole[2:] || !strings.HasPrefix(rest.header.Get("Content-Type"), "text/plain") {
		t.Errorf("the log %q from offset 2 is %v", whole, rest)
	}
	if polled := c.members[0].send("GET", "/api/v1/jobs/"+id+"?wait=1ms", ""); !strings.Contains(polled.body, `"state": "RUNNING"`) {
		t.Errorf("a long poll that ran out gave %v", polled)
	}

	if job := c.kill(id); job.Diagnostics != "killed by admin" || job.Maps.Running != 0 {
		t.Errorf("the killed job is %+v", job)
	}
	if task := all(c.Tasks(ctx, id, ""))[0]; task.State != api.Killed || task.Attempts[0].State != api.Killed {
		t.Errorf("its task is %+v", task)
	}
	wantGone(t, request.Output)
}

func TestResumingAPipeline(t *testing.T) {
	t.Parallel()
	c, ctx := newCluster(t, 1), t.Context()
	c.addNode()
	request := c.counting("out", "a", "a")
	request.Builtin, request.Conf = "twice", map[string]string{"broken": "yes"}
	failed, err := c.Run(ctx, request)
	if want := []api.Step{{Name: "count", State: api.Succeeded}, {Name: "double", State: api.Failed}}; failed == nil || !slices.Equal(failed.Steps, want) {
		t.Fatalf("got %+v, %v", failed, err)
	}

	_, err = c.Submit(ctx, client.Request{Builtin: "twice", Inputs: []string{c.write("other", "b")}, Output: request.Output, Resume: failed.ID})
	wantRefusal(t, err, api.CodeInvalid, "other inputs")

	check(t, os.Remove(request.Inputs[0]))
	request.Conf, request.Resume = nil, failed.ID
	resumed := must(c.Run(ctx, request))
	if lines := must(c.Output(ctx, resumed.ID, 5)).Lines; !slices.Equal(lines, []string{"a\t4"}) {
		t.Errorf("the output is %q", lines)
	}
	if tasks := all(c.Tasks(ctx, resumed.ID, "")); tasks[0].Step != 1 {
		t.Errorf("the resumed job ran %+v", tasks)
	}
	wantGone(t, filepath.Join(c.store.DataDir(), "_scratch", failed.ID))

	request.Output += "2"
	_, err = c.Submit(ctx, request)
	wantRefusal(t, err, api.CodeInvalid, "data is gone")
	request.Resume = resumed.ID
	_, err = c.Submit(ctx, request)
	wantRefusal(t, err, api.CodeInvalid, "SUCCEEDED")
}
