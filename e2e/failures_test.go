//go:build linux

package e2e

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/mrruntime/counters"
)

// placedTest passes its flags to every job that it runs in the sandbox.
type placedTest func(t *testing.T, box *harness.Sandbox, flags ...string)

func onEveryCluster(t *testing.T, test placedTest) {
	t.Parallel()
	t.Run("up", func(t *testing.T) { test(t, harness.New(t).Up().Sandbox, noUber) })
	t.Run("embedded", func(t *testing.T) { test(t, harness.New(t)) })
}

func inEveryPlacement(t *testing.T, test placedTest) {
	onEveryCluster(t, test)
	t.Run("local", func(t *testing.T) { test(t, harness.New(t), "--local") })
}

func TestBadRequestsAreRefusedWithNothingCreated(t *testing.T) {
	inEveryPlacement(t, func(t *testing.T, box *harness.Sandbox, flags ...string) {
		box.Write("in", "a b\n")
		box.Write("taken/precious", "keep")
		must(t, os.Mkdir(box.Path("empty"), 0o777))
		refusals := map[string][]string{
			"wordcount -i in -o empty":                 {"exists"},
			"wordcount -i taken -o in":                 {"exists"},
			"wordcount -i absent -o out":               {box.Path("absent")},
			"wordcount -i in -i *.absent -o out":       {"*.absent"},
			"wordcount -o out":                         {"input"},
			"wordcount -i in -o taken":                 {box.Path("taken"), "exists"},
			"wordcount -i in -o taken --overwrite":     {box.Path("taken")},
			"wordcount -i in -o out --file absent.txt": {"absent.txt"},
			"wordcuont -i in -o out":                   {`no job "wordcuont"`, `did you mean "wordcount"`},
			"./in -i in -o out":                        {"not a Weft job"},
		}
		if !slices.Contains(flags, "--local") {
			refusals["wordcount -i in -o out -Dmapreduce.map.memory.mb=4000000"] = []string{"4000000"}
			refusals["wordcount -i in -o out -Dmapreduce.reduce.cpu.vcores=4000"] = []string{"4000"}
		}
		for args, phrases := range refusals {
			box.Run(slices.Concat([]string{"run"}, strings.Fields(args), flags)...).Want(2, phrases...)
			box.WantAbsent("out")
		}
		if jobs := harness.JSON[[]api.Job](box.Run("job", "list", "--json")); len(jobs) > 0 || !box.Exists("empty") || box.Read("taken/precious") != "keep" {
			t.Errorf("refused requests had an effect: %v", jobs)
		}
	})
}

func TestMistakesOnTheCommandLine(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	for args, phrase := range map[string]string{
		"rnu wordcount -i in":                   `did you mean "run"`,
		"job stauts":                            `did you mean "status"`,
		"wordcount -i in":                       "did you mean `weft run wordcount`",
		"logs job_1_0001":                       "did you mean `weft job logs`",
		"run sort -i a -o out -overwrite":       "-overwrite needs two dashes",
		"job status":                            "JOB_ID is missing",
		"job status 7":                          `"7" is not an ID`,
		"run":                                   "wordcount",
		"run wordcount -i a b -o out":           "quote a glob",
		"run wordcount --into out":              "weft run --help",
		"run wordcount -i a -o out --detach":    "--detach needs a cluster",
		"run sort -i a -o out --local --key k":  "--key needs a cluster",
		"node list":                             "needs a cluster",
		"node list --cluster host":              "not a cluster URL",
		"node list --cluster http://127.0.0.1":  "WEFT_TOKEN",
		"up --nodes 0":                          "from 1 to",
		"up --memory lots":                      "such as 512m",
		"up --listen 8088":                      "HOST:PORT",
		"nodemanager --dir nm":                  "--secret-file is missing",
		"resourcemanager --dir rm --peers a,b":  "give all three",
		"up --listen 127.0.0.1:0 -- --nonsense": "unknown flag: --nonsense",
	} {
		box.Run(strings.Fields(args)...).Want(2, phrase)
	}
}

func TestAMistypedSettingGetsAWarning(t *testing.T) {
	inEveryPlacement(t, func(_ *testing.T, box *harness.Sandbox, flags ...string) {
		box.Write("in", "a\n")
		box.Run(append([]string{"run", "wordcount", "-i", "in", "-o", "out", "-Dmapreduce.job.reduce=2"}, flags...)...).
			Want(0, "did you mean mapreduce.job.reduces?")
	})
}

func TestAPanicNamesItsStackFileAndOffset(t *testing.T) {
	inEveryPlacement(t, func(t *testing.T, box *harness.Sandbox, flags ...string) {
		box.Write("in/fine", "all is well\n")
		box.Write("in/fatal", "twelve bytes\npanic\n")
		run := box.Run(append([]string{"run", puppet(t), "-i", "in", "-o", "out", "--json"}, flags...)...)
		run.Want(1, "the input said so", "main.obey", "puppet/main.go:", box.Path("in/fatal"), "offset 13")
		if stacks := strings.Count(run.Stderr(), "main.obey"); stacks != 1 {
			t.Errorf("the stack is shown %d times: %s", stacks, run)
		}
		job := harness.JSON[api.Job](run)
		if job.State != api.Failed || job.Failure == nil || job.Failure.Path != box.Path("in/fatal") || job.Failure.Offset != 13 {
			t.Errorf("the job is %s with the failure %+v", job.State, job.Failure)
		}
		box.WantAbsent("out")
	})
}

func TestAFailedAttemptIsRetried(t *testing.T) {
	inEveryPlacement(t, func(t *testing.T, box *harness.Sandbox, flags ...string) {
		input := "counted once\nflake " + box.Path("tried") + "\n"
		box.Write("in", input)
		run := box.Run(append([]string{"run", puppet(t), "-i", "in", "-o", "out", "--json"}, flags...)...)
		job := harness.JSON[api.Job](run.Want(0, "1 failed attempt"))
		if failed, read := counter(job, counters.FailedMaps), counter(job, counters.MapInputRecords); failed != 1 || read != 2 {
			t.Errorf("counted %d failed maps and %d records", failed, read)
		}
		box.WantWordCounts("out", input)
	})
}

func TestASignalKillsTheJobAndLeavesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			inEveryPlacement(t, func(t *testing.T, box *harness.Sandbox, flags ...string) {
				run := startHeld(t, box, append(flags, "-r", "0")...)
				run.Signal(signal)
				wantKilled(t, box, run.Command)
			})
		})
	}
}

func TestJobKill(t *testing.T) {
	onEveryCluster(t, func(t *testing.T, box *harness.Sandbox, flags ...string) {
		run := startHeld(t, box, flags...)
		box.Run("job", "kill", run.JobID()).WantStdout("is killed")
		wantKilled(t, box, run.Command)
		box.Run("job", "wait", run.JobID()).Want(1, "Killed")
		box.Run("job", "logs", run.JobID()).WantStdout("holding on")
		box.Run("run", "wordcount", "-i", "in", "-o", "out").Want(0)
	})
}

func wantKilled(t *testing.T, box *harness.Sandbox, run *harness.Command) {
	t.Helper()
	run.Want(1, "Killed")
	box.WantAbsent("out")
	if left := box.Containers(); len(left) > 0 {
		t.Errorf("containers outlive their job: %v", left)
	}
}

func TestTimeout(t *testing.T) {
	inEveryPlacement(t, func(t *testing.T, box *harness.Sandbox, flags ...string) {
		box.Write("in", "hold "+box.Path("held")+"\n")
		box.Run(append([]string{"run", puppet(t), "-i", "in", "-o", "out", "--timeout", "300ms"}, flags...)...).Want(1, "300ms")
		box.WantAbsent("out")
	})
}
