package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/engine"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/program"
)

var errDied = errors.New("the AppMaster died")

// cluster is a Placement with one worker, and the ResourceManager behind it.
// Its job has two steps of two maps, and each map writes its step's inputs.
type cluster struct {
	job  api.AppID
	spec *mrpb.JobSpec
	post func(engine.Event)
	// intercept, if set, may run an attempt in place of the job.
	intercept func(*mrpb.Attempt) bool
	adjust    func(*mrpb.Plan)
	ran       []string

	mu       sync.Mutex
	files    map[string][]byte
	decision string
	// fault is called before and after each durable change, and its error kills the AppMaster.
	fault func() error
}

func newCluster(t *testing.T) *cluster {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &cluster{
		job:    api.AppID{Cluster: 1, Sequence: 1},
		spec:   &mrpb.JobSpec{Inputs: []*mrpb.Input{{Path: "/in"}}, Output: dir + "/out", ScratchRoot: dir + "/scratch"},
		files:  map[string][]byte{},
		fault:  func() error { return nil },
		adjust: func(*mrpb.Plan) {},
	}
}

func (c *cluster) run(ctx context.Context, master int32) (*mrpb.Status, error) {
	return Run(ctx, Config{Job: c.job, Master: master, Spec: c.spec, Placement: c, Journal: c, Decide: c.decide})
}

func (c *cluster) Start(post func(engine.Event)) {
	c.post = post
	size := &platformpb.Resources{MemoryMb: 1024, Millicores: 900}
	post(engine.Granted{Resident: true, Container: &platformpb.Container{Id: "w", NodeId: "n", Resources: size}})
}

func (c *cluster) Plan(_ context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	split := new(mrpb.Split)
	for _, input := range request.Inputs {
		split.Ranges = append(split.Ranges, &mrpb.Range{Path: input.Path, FileVersion: "1"})
	}
	plan := &mrpb.Plan{Step: request.Step, StepNames: []string{"a", "b"}, Splits: []*mrpb.Split{split, split}}
	c.adjust(plan)
	return plan, nil
}

func (c *cluster) Launch(_ string, attempt *mrpb.Attempt, _ program.Umbilical) {
	c.ran = append(c.ran, strings.TrimPrefix(attempt.Id, "attempt_1_"))
	if c.intercept != nil && c.intercept(attempt) {
		return
	}
	result := new(mrpb.Result)
	if file, err := writePart(attempt); err != nil {
		result.Failure = &mrpb.Failure{Message: err.Error()}
	} else {
		result.Files = []*mrpb.StagedFile{{Path: file.Path, Size: file.Size, Handle: file.Handle}}
	}
	c.post(engine.Finished{Attempt: attempt.Id, Result: result})
}

func writePart(attempt *mrpb.Attempt) (storage.Staged, error) {
	ctx, fsys := context.Background(), storage.Local{}
	writer, err := fsys.Stage(ctx, storage.Staging{Root: attempt.Output, Owner: attempt.JobId + "/" + attempt.Id}, fmt.Sprint("part-", attempt.Task))
	if err != nil {
		return storage.Staged{}, err
	}
	for _, input := range attempt.Split.Ranges {
		_, missing := os.Stat(input.Path)
		fmt.Fprintln(writer, filepath.Base(input.Path), missing == nil)
	}
	file, err := writer.Finish()
	if err == nil && attempt.Intermediate {
		err = fsys.Publish(ctx, file)
	}
	return file, err
}

func (*cluster) Demand(*platformpb.Demand) {}
func (*cluster) Kill(_, _ string)          {}
func (*cluster) Release(string)            {}

func (c *cluster) durably(change func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.fault(); err != nil {
		return err
	}
	change()
	return c.fault()
}

func (c *cluster) decide(_ context.Context, decision string) error {
	return c.durably(func() {
		if c.decision != "" && c.decision != decision {
			panic("two different decisions")
		}
		c.decision = decision
	})
}

func (c *cluster) Put(_ context.Context, name string, content []byte) error {
	return c.durably(func() { c.files[name] = content })
}

func (c *cluster) Get(_ context.Context, name string) ([]byte, error) { return c.files[name], nil }

func (c *cluster) List(context.Context, string) (names []string, _ error) {
	for name := range c.files {
		names = append(names, name)
	}
	return names, nil
}

func names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (c *cluster) wantSuccess(t *testing.T, master int32) {
	t.Helper()
	status, err := c.run(t.Context(), master)
	if err != nil || status.Progress != 1 {
		t.Fatalf("Run gave %v and %v", status, err)
	}
	content, _ := os.ReadFile(c.spec.Output + "/part-1")
	if got := names(c.spec.Output); !slices.Equal(got, []string{"_SUCCESS", "part-0", "part-1"}) || string(content) != "part-0 true\npart-1 true\n" {
		t.Errorf("the output is %v, with %q", got, content)
	}
	if left := names(c.spec.ScratchRoot); len(left) > 0 {
		t.Errorf("scratch data is left: %v", left)
	}
}

func wantJobError(t *testing.T, err error, part string) {
	t.Helper()
	if failure, failed := errors.AsType[*JobError](err); !failed || !strings.Contains(failure.Diagnostics, part) {
		t.Errorf("Run gave %v, want the job to fail with %q", err, part)
	}
}

func TestSuccessorDoesNotRedoFinishedTasks(t *testing.T) {
	c := newCluster(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	c.intercept = func(a *mrpb.Attempt) bool {
		if a.Step == 1 && a.Task == 1 && a.Number == 0 {
			stop()
			return true
		}
		return false
	}
	if _, err := c.run(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Fatalf("the first AppMaster ended with %v", err)
	}
	c.ran = nil
	c.wantSuccess(t, 2)
	if want := []string{"0001_s2_m_000001_1000"}; !slices.Equal(c.ran, want) {
		t.Errorf("the second AppMaster ran %v, want %v", c.ran, want)
	}
}

func TestDyingAtEachStep(t *testing.T) {
	for step := 1; ; step++ {
		c, countdown := newCluster(t), step
		c.spec.Overwrite = true
		if err := errors.Join(os.Mkdir(c.spec.Output, 0o777), os.WriteFile(c.spec.Output+"/_SUCCESS", nil, 0o666),
			os.WriteFile(c.spec.Output+"/part-1", []byte("old"), 0o666)); err != nil {
			t.Fatal(err)
		}
		c.fault = func() error {
			if countdown--; countdown <= 0 {
				return errDied
			}
			return nil
		}
		_, err := c.run(t.Context(), 1)
		if err != nil && !errors.Is(err, errDied) {
			t.Fatalf("step %d: %v", step, err)
		}
		c.fault = func() error { return nil }
		c.wantSuccess(t, 2)
		if err == nil {
			return // that was dying between the commit and saying so
		}
	}
}

func TestASupersededAppMasterStagesNoMarker(t *testing.T) {
	c := newCluster(t)
	// Its last task's win is the first thing that the journal refuses.
	c.intercept = func(a *mrpb.Attempt) bool {
		if a.Step == 1 && a.Task == 1 {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.fault = func() error { return errDied }
		}
		return false
	}
	_, err := c.run(t.Context(), 1)
	if staged, _ := filepath.Glob(c.spec.Output + "/_temporary/*/commit_*"); !errors.Is(err, errDied) || staged != nil {
		t.Errorf("Run gave %v, and staged %v", err, staged)
	}
}

func TestFailedPipelineResumes(t *testing.T) {
	c := newCluster(t)
	c.intercept = func(a *mrpb.Attempt) bool {
		if a.Step == 1 {
			c.post(engine.Finished{Attempt: a.Id, Result: &mrpb.Result{Failure: &mrpb.Failure{Message: "boom"}}})
		}
		return a.Step == 1
	}
	for master := range int32(2) {
		c.ran = nil
		_, err := c.run(t.Context(), master+1)
		wantJobError(t, err, "boom")
	}
	if len(c.ran) > 0 {
		t.Errorf("the successor of a failed job ran %v", c.ran)
	}

	history, err := journal.Load(t.Context(), c, c.job)
	if err != nil {
		t.Fatal(err)
	}
	if c.spec.Resume, err = history.Resume(c.spec); err != nil {
		t.Fatal(err)
	}
	c.job.Sequence, c.intercept, c.files = 2, nil, map[string][]byte{}
	c.wantSuccess(t, 1)
	if len(c.ran) != 2 {
		t.Errorf("the resumed job ran %v, want only its second step", c.ran)
	}
}

func TestBadPlansFailTheJob(t *testing.T) {
	for want, adjust := range map[string]func(*mrpb.Plan){
		"planned step 8":          func(p *mrpb.Plan) { p.Step = 7 },
		"-1 reducers":             func(p *mrpb.Plan) { p.Reducers = -1 },
		"mapreduce.map.memory.mb": func(p *mrpb.Plan) { p.Conf = map[string]string{"mapreduce.map.memory.mb": "lots"} },
	} {
		c := newCluster(t)
		c.adjust = adjust
		_, err := c.run(t.Context(), 1)
		wantJobError(t, err, want)
	}
}

func TestOverwriteSeesALinkIntoTheOutput(t *testing.T) {
	c := newCluster(t)
	link := t.TempDir() + "/link"
	if err := errors.Join(os.Mkdir(c.spec.Output, 0o777), os.WriteFile(c.spec.Output+"/_SUCCESS", nil, 0o666),
		os.Symlink(c.spec.Output+"/_SUCCESS", link)); err != nil {
		t.Fatal(err)
	}
	c.spec.Overwrite, c.spec.Inputs[0].Path = true, link
	_, err := c.run(t.Context(), 1)
	wantJobError(t, err, "never replaces an input")
}

func TestForeignFileFailsTheJob(t *testing.T) {
	c := newCluster(t)
	c.fault = func() error {
		if c.decision == "" {
			return nil
		}
		return os.WriteFile(c.spec.Output+"/part-1", nil, 0o666)
	}
	_, err := c.run(t.Context(), 1)
	wantJobError(t, err, "part-1")
}
