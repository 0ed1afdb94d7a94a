package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobs"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/rm"
	"github.com/weftmr/weft/rm/history"
)

// pageWorkloads time the web UI. Running so many tasks and jobs would take
// hours, so their records are made up, and stored by the code that stores real ones.
func (b *bench) pageWorkloads() []workload {
	tasks, listed := int(max(b.size/10_000, 100)), int(max(b.size/100_000, 10))
	root := filepath.Join(b.dir, "pages-store")
	fill := sync.OnceValue(func() error { return b.fillStore(root, tasks, listed) })
	tiny := dataset{"zipf", 1000, 1, zipfText}
	view := func(name, path, phrase string, earlierViews int) contender {
		timeView := viewer(name, phrase, earlierViews)
		run := b.onCluster([]string{"--", "--store", root}, func(c *cluster, _, _ string) (measurement, error) { return timeView(c, path) })
		return contender{name, tiny, func(input, output string) (measurement, error) {
			if err := fill(); err != nil {
				return measurement{}, err
			}
			return run(input, output)
		}}
	}
	viewRunning := func(name string, earlierViews int) contender {
		timeView := viewer(name, "Attempts by node", earlierViews)
		return contender{name, tiny, b.onCluster(nil, func(c *cluster, input, _ string) (measurement, error) {
			id, err := c.startLargeJob(input, tasks)
			if err != nil {
				return measurement{}, err
			}
			return timeView(c, "/jobs/"+id)
		})}
	}
	finalized := "/jobs/" + madeUpID(0).Job()
	checked := func(_, _ string) (summary, error) { return summary{}, nil } // by view
	return []workload{
		{"job-page", fmt.Sprintf("draw the pages of a job with %d tasks, on a ResourceManager that has just started", tasks), []contender{
			view("finished", finalized, "Attempts by node", 0),
			viewRunning("running", 0),
			viewRunning("running again", 1),
			view("slowest tasks again", finalized+"/tasks?slowest", "succeeded", 1),
		}, checked},
		{"job-list", fmt.Sprintf("draw a list of %d jobs, on a ResourceManager that has just started", listed), []contender{
			view("list", "/jobs", "Submitted", 0),
			view("list again", "/jobs", "Submitted", 1),
			view("search", "/jobs?q=largest", madeUpID(0).Job(), 0),
			view("search again", "/jobs?q=largest", madeUpID(0).Job(), 1),
		}, checked},
	}
}

// viewer returns a function that times a page, after some earlier views of it.
func viewer(name, phrase string, earlierViews int) func(c *cluster, path string) (measurement, error) {
	var sized sync.Once
	return func(c *cluster, path string) (m measurement, err error) {
		var size int
		for range earlierViews + 1 {
			if m.wall, size, err = c.view(path, phrase); err != nil {
				return m, err
			}
		}
		sized.Do(func() { fmt.Printf("The page of %q has %d kB.\n", name, size/1000) })
		return m, nil
	}
}

// startLargeJob returns a job whose real AppMaster has taken over a made-up
// journal, and runs the last map. A first job, with just that map, lends its plan.
func (c *cluster) startLargeJob(input string, tasks int) (id string, err error) {
	ctx := context.Background()
	start := func(name, mapper string) (*api.Job, error) {
		return c.Submit(ctx, client.Request{
			Builtin: settings.StreamingJob, Inputs: []string{input}, Output: filepath.Join(c.dir, "..", "pages-"+name), Overwrite: true,
			Reducers: new(0), Env: map[string]string{"MAPPER": mapper},
			Conf: map[string]string{settings.StreamMapper.Key: `sh -c "$MAPPER"`, "mapreduce.job.ubertask.enable": "false"},
		})
	}
	first, err := start("small", "cat")
	if err != nil {
		return "", err
	}
	_, waitErr := c.Wait(ctx, first.ID)
	plan, planErr := c.Plan(ctx, first.ID, 0)
	next, idErr := api.ParseAppID(first.ID)
	clusterStore, storeErr := store.Open(ctx, filepath.Join(c.dir, "store"))
	if err := errors.Join(waitErr, planErr, idErr, storeErr); err != nil {
		return "", err
	}
	next.Sequence++
	if err := c.bench.writeJournal(ctx, journalFiles{store: clusterStore, app: next.String()}, next, tasks, plan); err != nil {
		return "", err
	}
	// Asking the cluster about the job would have it read the journal.
	started := filepath.Join(c.dir, "..", "pages-started")
	defer os.Remove(started)
	job, err := start("large", fmt.Sprintf("touch '%s'; sleep 3600", started))
	for deadline := time.Now().Add(c.bench.patience); err == nil; time.Sleep(10 * time.Millisecond) {
		if _, missing := os.Stat(started); missing == nil && job.ID == next.Job() {
			return job.ID, nil
		} else if time.Now().After(deadline) {
			status, _ := c.command("job", "status", job.ID).CombinedOutput()
			err = fmt.Errorf("%s never ran its last map:\n%s", next.Job(), status)
		}
	}
	return "", err
}

// view fetches a page, which must hold the phrase.
func (c *cluster) view(path, phrase string) (took time.Duration, size int, err error) {
	request, err := http.NewRequest(http.MethodGet, c.exports[client.ClusterVariable]+path, nil)
	if err != nil {
		return 0, 0, err
	}
	request.Header.Set("Authorization", "Bearer "+c.exports[client.TokenVariable])
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, 0, err
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	took = time.Since(start)
	if err == nil && !strings.Contains(string(page), phrase) {
		err = fmt.Errorf("%s lacks %q: %.500s", path, phrase, page)
	}
	return took, len(page), err
}

func madeUpID(sequence int) api.AppID {
	return api.AppID{Cluster: 1_700_000_000_000, Sequence: sequence}
}

// fillStore gives the first job a large journal, and finalizes it.
func (b *bench) fillStore(root string, tasks, listed int) error {
	ctx := context.Background()
	if err := os.RemoveAll(root); err != nil {
		return err
	}
	clusterStore, err := store.Open(ctx, root)
	if err != nil {
		return err
	}
	var writes errgroup.Group
	writes.SetLimit(32)
	for sequence := range listed {
		writes.Go(func() (err error) {
			now := time.Now().UnixMilli()
			app := &platformpb.Application{
				Id: madeUpID(sequence).String(), State: platformpb.Application_FINISHED, Outcome: platformpb.Outcome_KILLED,
				Diagnostics: "killed by ada", SubmittedUnixMs: now - 60_000, FinishedUnixMs: now,
				Attempts: []*platformpb.ApplicationAttempt{{Number: 1}},
				Spec: &platformpb.ApplicationSpec{
					Name: fmt.Sprint("nightly-", sequence), Type: jobs.Type, User: "ada", Queue: "default", Claims: []string{filepath.Join(root, "output")},
				},
			}
			if sequence == 0 {
				app.Spec.Name = "largest"
				err = errors.Join(b.writeJournal(ctx, journalFiles{store: clusterStore, app: app.Id}, madeUpID(0), tasks, nil),
					jobs.Finalizer{Store: clusterStore}.Finalize(ctx, rm.Application{Application: app}))
			}
			_, putErr := history.Archive{Store: clusterStore}.Put(ctx, app)
			return errors.Join(err, putErr)
		})
	}
	return writes.Wait()
}

// journalFiles is only written to.
type journalFiles struct {
	journal.Reader
	store *store.Store
	app   string
}

func (f journalFiles) Put(ctx context.Context, name string, content []byte) error {
	return f.store.Put(ctx, store.ApplicationFile(f.app, name), content)
}

// writeJournal runs a hundredth of the tasks as reducers, on 50 nodes of 8 slots, where one attempt in 200 fails.
// It stops short of the maps in rest, if that is given, for a real AppMaster to carry on.
func (b *bench) writeJournal(ctx context.Context, files journal.Files, job api.AppID, tasks int, rest *mrpb.Plan) error {
	const nodes, slots, master = 50, 400, 0 // real AppMasters count from 1
	random, writer := rand.New(rand.NewPCG(b.seed, 0)), journal.NewWriter(files, master, journal.NewHistory(job))
	plan := &mrpb.Plan{StepNames: []string{"made up"}, Reducers: int32(tasks / 100)}
	if rest != nil {
		plan.Reducers = 0 // or the maps of nodes that do not exist would run again
	}
	for i := range tasks - int(plan.Reducers) {
		plan.Splits = append(plan.Splits, &mrpb.Split{Ranges: []*mrpb.Range{{Path: fmt.Sprintf("/made-up/logs/2026/part-%06d", i), Length: 128 << 20}}})
	}
	if rest != nil {
		plan.Conf, plan.Splits = rest.Conf, append(plan.Splits, rest.Splits...)
	}
	writer.Append(&mrpb.Record{Body: &mrpb.Record_MasterStarted{MasterStarted: master}},
		&mrpb.Record{Body: &mrpb.Record_StepPlanned{StepPlanned: &mrpb.StepPlanned{Plan: plan}}})
	began, busyMS := time.Now().Add(-2*time.Hour).UnixMilli(), [slots]int64{}
	for i := range tasks {
		kind, task, slot := mrpb.TaskType_MAP, int32(i), i%slots
		if i >= len(plan.Splits) {
			kind, task = mrpb.TaskType_REDUCE, int32(i-len(plan.Splits))
		}
		for number, done := int32(0), false; !done; number++ {
			id, from := job.Attempt(0, "mr"[kind], task, number), began+busyMS[slot]
			ended := &mrpb.AttemptEnded{Id: id, State: mrpb.AttemptReport_SUCCEEDED, Result: &mrpb.Result{Counters: madeUpCounters(random)}}
			if done = random.IntN(200) > 0; !done {
				ended.State, ended.Result.Failure = mrpb.AttemptReport_FAILED, &mrpb.Failure{Message: "connection reset"}
			}
			busyMS[slot] += 10_000 + random.Int64N(10_000)
			writer.Append(&mrpb.Record{UnixMs: from, Body: &mrpb.Record_AttemptStarted{AttemptStarted: &mrpb.AttemptStarted{
				Id: id, Type: kind, Task: task, Number: number, MemoryMb: 1024, NodeId: fmt.Sprint("node-", slot%nodes), ContainerId: job.Container(1, 1, slot),
			}}}, &mrpb.Record{UnixMs: began + busyMS[slot], Body: &mrpb.Record_AttemptEnded{AttemptEnded: ended}})
		}
		if slot == slots-1 {
			if err := writer.Flush(ctx); err != nil {
				return err
			}
		}
	}
	return writer.Flush(ctx)
}

func madeUpCounters(random *rand.Rand) []*mrpb.Counter {
	var set counters.Set
	set.Get(counters.Spills).Add(1)
	for _, key := range []counters.Key{
		counters.MapInputRecords, counters.MapOutputRecords, counters.MapOutputBytes, counters.MapOutputMaterializedBytes, counters.SpilledRecords,
		counters.ReduceShuffleBytes, counters.ReduceInputRecords, counters.CPUMilliseconds, counters.PhysicalMemoryBytes, counters.BytesRead,
	} {
		set.Get(key).Add(50_000_000 + random.Int64N(50_000_000))
	}
	return set.Snapshot()
}
