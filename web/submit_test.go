package web_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/settings"
)

func TestRefusalsNameTheCauseAndCreateNothing(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.addNode()
	in, out := c.write("in/a.txt", "a"), c.path("out")
	outside, secret := c.write("../outside/a.txt", "a"), c.write("private/secret", "a")
	old := c.path("old")
	c.write("old/_SUCCESS", "")
	c.write("old/part-r-00000", "a")
	c.write("leaky/0.txt", "a")
	c.link("leaky/a.txt", "../outside/a.txt")
	c.link("derived/a.txt", "old/part-r-00000")
	c.link("dangling/a.txt", "gone")
	check(t, syscall.Mkfifo(c.path("pipe"), 0o666))

	reading := func(input string) client.Request {
		return client.Request{Builtin: "count", Inputs: []string{input}, Output: out}
	}
	writing := func(output string) client.Request {
		return client.Request{Builtin: "count", Inputs: []string{in}, Output: output}
	}
	replacing := func(input, output string) client.Request {
		return client.Request{Builtin: "count", Inputs: []string{input}, Output: output, Overwrite: true}
	}
	setting := func(key, value string) client.Request {
		return client.Request{Builtin: "count", Inputs: []string{in}, Output: out, Conf: map[string]string{key: value}}
	}
	for name, test := range map[string]struct {
		request client.Request
		code    api.Code
		text    string
	}{
		"unknown job":          {client.Request{Builtin: "cuont", Output: out}, api.CodeUnknownJob, "there are count, twice"},
		"no job":               {client.Request{Output: out}, api.CodeInvalid, "give either"},
		"no input":             {client.Request{Builtin: "count", Output: out}, api.CodeMissingInput, "needs an input"},
		"unknown queue":        {client.Request{Builtin: "twice", Output: out, Queue: "fast"}, api.CodeInvalid, `no queue "fast"`},
		"resuming nothing":     {client.Request{Builtin: "twice", Output: out, Resume: "job_1_0001"}, api.CodeInvalid, "cannot resume"},
		"missing input":        {reading(c.path("gone")), api.CodeMissingInput, c.path("gone")},
		"unmatched glob":       {reading(c.path("in/*.csv")), api.CodeMissingInput, "*.csv"},
		"dangling link":        {reading(c.path("dangling")), api.CodeMissingInput, "dangling/a.txt"},
		"pipe":                 {reading(c.path("pipe")), api.CodeInvalid, "not a regular file"},
		"unknown scheme":       {reading("ftp://host/a"), api.CodeInvalid, "ftp://"},
		"two slashes":          {reading("weft://logs"), api.CodeInvalid, "weft:///logs"},
		"outside":              {reading(outside), api.CodeForbiddenPath, c.shared},
		"outside and missing":  {reading(outside + "x"), api.CodeForbiddenPath, "outside"},
		"outside by dots":      {reading(c.shared + "/../outside"), api.CodeForbiddenPath, "is outside"},
		"outside by link":      {reading(c.link("door", "../outside")), api.CodeForbiddenPath, "leads to"},
		"link in a directory":  {reading(c.path("leaky")), api.CodeForbiddenPath, outside},
		"link under a glob":    {reading(c.path("d[o]or/*")), api.CodeForbiddenPath, outside},
		"link in braces":       {reading(c.path("leaky/{0,a}.txt")), api.CodeForbiddenPath, outside},
		"dots after a glob":    {reading(c.shared + "/{..,in}/outside/a.txt"), api.CodeForbiddenPath, outside},
		"link from outside":    {reading(c.link("../outside/back", "in/a.txt")), api.CodeForbiddenPath, "outside"},
		"private":              {reading(secret), api.CodeForbiddenPath, "the cluster's own"},
		"private by glob":      {reading(c.path("priv*")), api.CodeForbiddenPath, "the cluster's own"},
		"system area":          {reading("weft:///../system"), api.CodeForbiddenPath, "the cluster's own"},
		"output outside":       {writing(c.path("door/out")), api.CodeForbiddenPath, "outside"},
		"output in system":     {writing(c.store.SystemDir() + "/out"), api.CodeForbiddenPath, "the cluster's own"},
		"output in scratch":    {writing("weft:///_scratch/out"), api.CodeForbiddenPath, "the cluster's own"},
		"output around store":  {replacing(in, c.store.Root()), api.CodeForbiddenPath, "would hold"},
		"no output":            {writing(""), api.CodeInvalid, "needs an output"},
		"output under a file":  {writing(in + "/out"), api.CodeInvalid, "not a directory"},
		"existing output":      {writing(old), api.CodeOutputExists, "--overwrite"},
		"not a job's output":   {replacing(in, c.path("leaky")), api.CodeOutputExists, "_SUCCESS"},
		"replacing an input":   {replacing(old+"/part-*", old), api.CodeInvalid, "overlaps"},
		"replacing it by link": {replacing(c.path("derived"), old), api.CodeInvalid, "overlaps"},
		"bad setting":          {setting(settings.Reducers.Key, "many"), api.CodeInvalid, settings.Reducers.Key},
		"too much memory":      {setting(settings.MapMemoryMB.Key, "5000"), api.CodeNeverFits, "5000"},
		"too many cores":       {setting(settings.ReduceVCores.Key, "3"), api.CodeNeverFits, "vcores"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.Submit(t.Context(), test.request)
			wantRefusal(t, err, test.code, test.text)
			t.Log(err)
		})
	}
	_, err := os.Lstat(out)
	jobs, artifacts := all(c.Jobs(t.Context())), must(c.store.List(t.Context(), store.ArtifactDir))
	if len(jobs)+len(artifacts) > 0 || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("refusals left jobs %v, artifacts %v and output %v", jobs, artifacts, err)
	}
}

func TestWhatASubmissionComesTo(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.write("store/data/logs[1]/a.txt", "a")
	c.write("real/blob", "a")
	c.link("alias", "real")
	c.link("real/a.gz", "real/blob")
	job := must(c.Submit(t.Context(), client.Request{
		Binary:      c.write("job", "not run"),
		Inputs:      []string{"weft:///logs[1]", c.path("alias/a.gz")},
		NamedInputs: []api.Input{{Name: "b", Path: c.path("alias/b*")}},
		Output:      "weft:///a/../out/",
		Conf:        map[string]string{"mapreduce.job.reduce": "2"},
		Archives:    []string{c.write("lib.zip", "not unpacked") + "#lib"},
	}))
	if job.State != api.Pending || job.Waiting == "" || job.User != "admin" || job.Uber || job.Output != c.store.DataDir()+"/out" {
		t.Errorf("with no nodes the job is %+v", job)
	}
	if len(job.Warnings) != 1 || !strings.Contains(job.Warnings[0], "did you mean mapreduce.job.reduces") {
		t.Errorf("warnings are %q", job.Warnings)
	}
	spec := must(c.Spec(t.Context(), job.ID))
	var inputs []string
	for _, input := range spec.Inputs {
		inputs = append(inputs, input.Name+"="+input.Path)
	}
	if want := []string{"=" + c.store.DataDir() + "/logs[1]", "=" + c.path("real/a.gz"), "b=" + c.path("real/b*")}; !slices.Equal(inputs, want) {
		t.Errorf("inputs are %q, want %q", inputs, want)
	}
	if spec.ProgramSha256 == "" || spec.Files[0].Name != "lib" || !spec.Files[0].Archive {
		t.Errorf("the spec is %v", spec)
	}
	if stored := must(os.ReadFile(job.JobFile)); !strings.Contains(string(stored), spec.ProgramSha256) {
		t.Errorf("the job file holds %s", stored)
	}
	conf := must(c.Conf(t.Context(), job.ID, 0))
	if conf["site"] != "here" || conf["mapreduce.job.reduce"] != "2" || conf[settings.Reducers.Key] != "1" {
		t.Errorf("conf is %v", conf)
	}
	_, err := c.Plan(t.Context(), job.ID, 0)
	wantRefusal(t, err, api.CodeNotFound, "has not planned")
	_, err = c.Output(t.Context(), job.ID, 1)
	wantRefusal(t, err, api.CodeConflict, "PENDING")

	if must(c.Submit(t.Context(), client.Request{Builtin: "twice", Output: c.path("made")})).Uber {
		t.Error("a job without input is uber")
	}
}

func TestATinyJobMayTakeAWholeNode(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	c.addNode()
	request := c.counting("out", "a")
	request.Conf = map[string]string{settings.MapMemoryMB.Key: "4096"}
	must(c.Run(t.Context(), request))

	request.Output, request.Reducers = c.path("more"), new(2)
	_, err := c.Submit(t.Context(), request)
	wantRefusal(t, err, api.CodeNeverFits, "AppMaster")
}

func (c *cluster) kill(id string) *api.Job {
	c.t.Helper()
	must(c.Kill(c.t.Context(), id))
	job, err := c.Wait(c.t.Context(), id)
	if _, ok := errors.AsType[*client.JobError](err); !ok || job.State != api.Killed {
		c.t.Fatalf("after a kill: %+v, %v", job, err)
	}
	return job
}

func TestKeysAndClaims(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	request := c.counting("out", "a")
	request.Key = "nightly"
	racers := make([]*api.Job, 8)
	var race sync.WaitGroup
	for i := range racers {
		race.Go(func() { racers[i] = must(c.Submit(t.Context(), request)) })
	}
	race.Wait()
	first := all(c.Jobs(t.Context()))[0]
	if created := slices.DeleteFunc(racers, func(job *api.Job) bool { return job.Attached && job.ID == first.ID }); len(created) != 1 {
		t.Errorf("%d submissions with one key did not attach", len(created))
	}
	if job := must(c.Submit(t.Context(), client.Request{Builtin: "unchecked", Key: request.Key})); job.ID != first.ID {
		t.Errorf("the key gave %s, not %s", job.ID, first.ID)
	}
	_, err := c.Submit(t.Context(), client.Request{Builtin: "twice", Output: request.Output + "/below"})
	wantRefusal(t, err, api.CodeOutputClaimed, request.Output)

	c.kill(first.ID)
	if job := must(c.Submit(t.Context(), request)); job.Attached || job.ID == first.ID {
		t.Errorf("a killed job kept its key or its output: %+v", job)
	}
}

func TestARetryFindsItsJobEvenIfThatHasEnded(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	post := func(requestID string) answer {
		body := fmt.Sprintf(`{"job":"twice","output":%q}`, c.path("out"))
		return c.members[0].send("POST", "/api/v1/jobs", body, api.KeyHeader, "key", api.RequestIDHeader, requestID)
	}
	first := post("one")
	if other := post("two"); first.status != http.StatusCreated || other.status != http.StatusOK {
		t.Fatalf("got %v, then %v", first, other)
	}
	c.kill(all(c.Jobs(t.Context()))[0].ID)
	if retry := post("one"); retry.status != http.StatusCreated || retry.header.Get("Location") != first.header.Get("Location") {
		t.Errorf("got %v after %v", retry, first)
	}
}

func TestJobsArePagedNewestFirst(t *testing.T) {
	t.Parallel()
	c := newCluster(t, 1)
	var want, got []string
	for i := range 103 {
		job := must(c.Submit(t.Context(), client.Request{Builtin: "twice", Output: c.path(fmt.Sprint("out", i))}))
		want = slices.Insert(want, 0, job.ID)
	}
	c.kill(want[99])
	for _, job := range all(c.Jobs(t.Context())) {
		got = append(got, job.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
