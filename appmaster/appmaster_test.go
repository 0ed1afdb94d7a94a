package appmaster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/taskhost"
	"github.com/weftmr/weft/mrruntime/plugin"
	"github.com/weftmr/weft/mrruntime/program"
	"github.com/weftmr/weft/mrruntime/settings"
)

// killedExitCode is what the test's cluster takes for running out of memory.
const killedExitCode = 9

// The test binary stands in for weft: it is the task host and the built-in job.
func TestMain(m *testing.M) {
	switch {
	case plugin.Launched():
		if os.Getenv("HEAVY") != "" {
			runtime.KeepAlive(bytes.Repeat([]byte{1}, 200<<20))
		}
		plugin.Serve(script{})
	case len(os.Args) == 2 && os.Args[1] == "taskhost":
		switch err := taskhost.Main(context.Background()); {
		case errors.Is(err, plugin.ErrKilled):
			os.Exit(killedExitCode)
		case err != nil:
			panic(err)
		}
	default:
		m.Run()
	}
}

// script is a job of two maps and a reducer. Its parameter "trouble" says what
// befalls the first map.
type script struct{}

func (script) Plan(_ context.Context, request *mrpb.PlanRequest) (*mrpb.Plan, error) {
	if request.Conf["trouble"] == "planning" {
		return nil, errors.New("the plan went wrong")
	}
	split := &mrpb.Split{Ranges: []*mrpb.Range{{Path: "in", Length: 1}}}
	return &mrpb.Plan{StepNames: []string{"only"}, Conf: request.Conf, Splits: []*mrpb.Split{split, split}, Reducers: 1}, nil
}

func (script) Run(ctx context.Context, attempt *mrpb.Attempt, umbilical program.Umbilical) *mrpb.Result {
	fmt.Println(os.Environ())
	tempDirs, _ := filepath.Glob(".weft-temp-*")
	fmt.Println("children:", len(tempDirs))
	if err := os.WriteFile(filepath.Join(os.TempDir(), "spill"), nil, 0o600); err != nil {
		panic(err)
	}
	if attempt.Type == mrpb.TaskType_REDUCE {
		for seen := 0; seen < 2; {
			outputs, err := umbilical.NextMapOutputs(ctx)
			if err != nil || outputs[0].NodeUrl != attempt.Site.NodeUrl {
				panic(fmt.Sprint(outputs, err))
			}
			seen += len(outputs)
		}
		return &mrpb.Result{Digest: program.InputDigest([]uint64{0, 0})}
	}
	if attempt.Task > 0 {
		return new(mrpb.Result)
	}
	switch trouble := attempt.Conf["trouble"]; {
	case trouble == "exit":
		os.Exit(3)
	case trouble == "memory" && attempt.MemoryMb <= 1024:
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case trouble == "stopped attempt" && attempt.Number == 0:
		_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	case trouble == "stopped host" && attempt.Number == 0:
		_ = syscall.Kill(os.Getppid(), syscall.SIGSTOP)
	default:
		return new(mrpb.Result)
	}
	select {}
}

func troubled(trouble string) *mrpb.JobSpec {
	return &mrpb.JobSpec{Conf: map[string]string{"trouble": trouble, settings.MapSpeculative.Key: "false"}}
}

// expectSuccess wants at least so many containers granted, or none for zero.
func (c *cluster) expectSuccess(attempt, containers int) {
	c.t.Helper()
	check(c.t, c.runMaster(attempt))
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.committed || c.finish.GetOutcome() != platformpb.Outcome_SUCCEEDED {
		c.t.Fatalf("committed: %v; finish: %v", c.committed, c.finish)
	}
	if c.granted < containers || containers == 0 && c.granted > 0 {
		c.t.Errorf("%d containers were granted, want %d", c.granted, containers)
	}
}

func setPatience(t *testing.T, change func(*patience)) {
	usual := defaultPatience
	t.Cleanup(func() { defaultPatience = usual })
	change(&defaultPatience)
}

func TestAttemptsGetALogAnEnvironmentAndATempDir(t *testing.T) {
	for containers, placement := range []string{"uber", "cluster"} {
		t.Run(placement, func(t *testing.T) {
			c := newCluster(t, &mrpb.JobSpec{Uber: placement == "uber", Env: map[string]string{"COLOUR": "teal"}})
			c.expectSuccess(1, containers)
			logs, _ := filepath.Glob(c.env.LogDir + "/attempt_*.log")
			if len(logs) != 3 {
				t.Fatalf("logs: %q", logs)
			}
			for _, path := range logs {
				log, err := os.ReadFile(path)
				check(t, err)
				if !strings.Contains(string(log), "COLOUR=teal") || strings.Contains(string(log), "=secret-") {
					t.Errorf("environment: %s", log)
				}
			}
			if left, _ := filepath.Glob("*"); len(left) != 1 {
				t.Errorf("the working directory holds %q", left)
			}
		})
	}
}

func TestOnlyALightUberJobStartsItsNextChildEarly(t *testing.T) {
	for heavy, want := range map[string]string{"": "221", "yes": "111"} {
		t.Run("heavy="+heavy, func(t *testing.T) {
			c := newCluster(t, &mrpb.JobSpec{Uber: true, Env: map[string]string{"HEAVY": heavy}})
			c.expectSuccess(1, 0)
			logs, _ := filepath.Glob(c.env.LogDir + "/a*.log")
			var got string
			for _, path := range logs {
				log, err := os.ReadFile(path)
				check(t, err)
				_, count, _ := strings.Cut(string(log), "children: ")
				got += strings.TrimSpace(count)
			}
			if got != want {
				t.Errorf("the attempts in %q ran among %s children, want %s", logs, got, want)
			}
		})
	}
}

func TestFailuresFinishTheJobWithTheirCause(t *testing.T) {
	for trouble, want := range map[string]string{"planning": "the plan went wrong", "exit": "exit status 3"} {
		t.Run(trouble, func(t *testing.T) {
			c := newCluster(t, troubled(trouble))
			check(t, c.runMaster(1))
			if c.finish.GetOutcome() != platformpb.Outcome_FAILED || !strings.Contains(c.finish.Diagnostics, want) {
				t.Errorf("finish: %v", c.finish)
			}
		})
	}
}

func TestSuccessorOfAnUberMasterFindsMoreMemory(t *testing.T) {
	spec := troubled("memory")
	spec.Uber = true
	c := newCluster(t, spec)
	if err := c.runMaster(1); !errors.Is(err, plugin.ErrKilled) || c.finish != nil {
		t.Fatalf("the first AppMaster returned %v after finishing with %v", err, c.finish)
	}
	c.expectSuccess(2, 2)
}

func TestSuccessorStaysUberWhereNothingFitsBesideIt(t *testing.T) {
	c := newCluster(t, &mrpb.JobSpec{Uber: true})
	c.capacity.Millicores = 100
	c.expectSuccess(2, 0)
}

func TestStoppedAttemptTimesOut(t *testing.T) {
	for containers, placement := range map[int]string{0: "uber", 2: "cluster"} {
		t.Run(placement, func(t *testing.T) {
			spec := troubled("stopped attempt")
			spec.Uber = placement == "uber"
			spec.Conf[settings.TaskTimeoutMS.Key] = "1000"
			newCluster(t, spec).expectSuccess(1, containers)
		})
	}
}

func TestSilentHostIsReplacedAtNoCost(t *testing.T) {
	setPatience(t, func(p *patience) { p.silence, p.exit = 300*time.Millisecond, 300*time.Millisecond })
	spec := troubled("stopped host")
	spec.Conf[settings.MapMaxAttempts.Key] = "1"
	newCluster(t, spec).expectSuccess(1, 2)
}

func TestHostThatNeverConnectsIsReplaced(t *testing.T) {
	setPatience(t, func(p *patience) { p.launch = time.Second })
	c := newCluster(t, troubled(""))
	c.ignoredLaunches = 1
	c.expectSuccess(1, 2)
}

func TestSupersededMasterTouchesNothing(t *testing.T) {
	spec := troubled("")
	c := newCluster(t, spec)
	c.superseded = true
	check(t, c.runMaster(1))
	if _, err := os.Stat(filepath.Join(spec.Output, "_SUCCESS")); err == nil || c.finish != nil {
		t.Errorf("_SUCCESS: %v; finish: %v", err, c.finish)
	}
}
