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
	"github.com/weftmr/weft/rm"
	"github.com/weftmr/weft/rm/history"
)

// pageWorkloads time the web UI. Running so many tasks and jobs would take
// hours, so their records are made up, and stored by the code that stores real ones.
func (b *bench) pageWorkloads() []workload {
	tasks, listed := int(max(b.size/10_000, 100)), int(max(b.size/100_000, 10))
	root := filepath.Join(b.dir, "pages-store")
	fill := sync.OnceValue(func() error { return b.fillStore(root, tasks, listed) })
	view := func(name, path, phrase string, earlierViews int) contender {
		var sized sync.Once
		run := b.onCluster([]string{"--", "--store", root}, func(c *cluster, _, _ string) (m measurement, err error) {
			var size int
			for range earlierViews + 1 {
				if m.wall, size, err = c.view(path, phrase); err != nil {
					return m, err
				}
			}
			sized.Do(func() { fmt.Printf("The page of %q has %d kB.\n", name, size/1000) })
			return m, nil
		})
		return contender{name, dataset{"zipf", 1000, 1, zipfText}, func(input, output string) (measurement, error) {
			if err := fill(); err != nil {
				return measurement{}, err
			}
			return run(input, output)
		}}
	}
	finalized, replayed := "/jobs/"+madeUpID(0).Job(), "/jobs/"+madeUpID(1).Job()
	checked := func(_, _ string) (summary, error) { return summary{}, nil } // by view
	return []workload{
		{"job-page", fmt.Sprintf("draw the pages of a job with %d tasks, on a ResourceManager that has just started", tasks), []contender{
			view("finished", finalized, "Attempts by node", 0),
			view("from the journal as if running", replayed, "Attempts by node", 0),
			view("the same again", replayed, "Attempts by node", 1),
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

// fillStore gives the first two jobs a large journal, and finalizes the first.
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
			if sequence < 2 {
				err = b.writeJournal(ctx, journalFiles{store: clusterStore, app: app.Id}, madeUpID(sequence), tasks)
			}
			if sequence == 0 && err == nil {
				app.Spec.Name = "largest"
				err = jobs.Finalizer{Store: clusterStore}.Finalize(ctx, rm.Application{Application: app})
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
func (b *bench) writeJournal(ctx context.Context, files journal.Files, job api.AppID, tasks int) error {
	const nodes, slots = 50, 400
	random, writer := rand.New(rand.NewPCG(b.seed, 0)), journal.NewWriter(files, 1, journal.NewHistory(job))
	plan := &mrpb.Plan{StepNames: []string{"made up"}, Reducers: int32(tasks / 100)}
	for i := range tasks - tasks/100 {
		plan.Splits = append(plan.Splits, &mrpb.Split{Ranges: []*mrpb.Range{{Path: fmt.Sprintf("s3://logs/2026/part-%06d", i), Length: 128 << 20}}})
	}
	writer.Append(&mrpb.Record{Body: &mrpb.Record_MasterStarted{MasterStarted: 1}},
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
