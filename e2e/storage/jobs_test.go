//go:build storage

package storage

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/chaos"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/counters"
)

// pastOnePart is enough output for an upload to have begun.
const pastOnePart = 10 << 20

func counter(job api.Job, key counters.Key) int64 { return job.Counters[key.Group][key.Name] }

func TestRunsWithoutAClusterUseTheCallersCredentials(t *testing.T) {
	onBoth(t, func(t *testing.T, s site) {
		first, second := harness.Text(1, 50_000), harness.Text(2, 50_000)
		s.put(s.url("in/first"), first)
		s.put(s.url("in/second"), second)
		in, out := strings.Replace(s.url("in"), "s3:", "s3a:", 1), s.url("out")
		s.Run("run", "wordcount", "-i", in, "-o", out, "-r", "3").Want(0)
		s.WantWordCounts(s.fetch(out), first, second)
		s.Run("run", "wordcount", "-i", in, "-o", out).Want(2, "already exists")
		s.Run("run", "wordcount", "-i", in+"/f*", "-o", out, "-r", "2", "--overwrite", "--local").Want(0)
		s.WantWordCounts(s.fetch(out), first)
		s.Run("run", "wordcount", "-i", s.url("missing"), "-o", s.url("other")).Want(2, s.url("missing"))
		wantNoUploads(t, s.dir)
	})
}

func TestInputOutputAndStoreOnOneServer(t *testing.T) {
	onBoth(t, func(t *testing.T, s site) {
		user, cluster := s.up("--nodes", "2")
		text := harness.Text(3, 400_000)
		user.put(s.url("in"), text)
		job := harness.JSON[api.Job](user.job(append(withKey, "sort", "-i", s.url("in"), "-o", s.url("out"), "-r", "3",
			"-Dmapreduce.input.fileinputformat.split.maxsize=100000")...).Want(0))
		harness.WantLines(t, harness.Lines(user.Parts(user.fetch(s.url("out")))...), harness.Sorted(text))
		var local int64
		if storage.IsHDFS(s.dir) {
			local = int64(job.Maps.Total)
		}
		if job.Uber || job.Maps.Total < 4 || counter(job, counters.DataLocalMaps) != local {
			t.Errorf("want 4 maps or more in containers of their own, %d of them near their data: %+v", local, job)
		}

		// A pipeline keeps its steps' data in the store. Neither that nor weft:/// needs a key.
		user.put("weft:///in", "b a b\nc b a\n")
		user.job(harness.Build(t, "examples/topn"), "-i", "weft:///in", "-o", "weft:///top").Want(0)
		user.Run("fs", "cat", "weft:///top/part-*").WantStdout("b\t3\na\t2\nc\t1\n")
		asDaemon(s.Sandbox).Run("fs", "du", s.store+"/data/_scratch/*").Want(2)

		user.Run("job", "replay", job.ID, "0").WantStdout(harness.Lines(text)[0])
		chatty := user.job("streaming", "-i", "weft:///in", "-o", "weft:///none", "-r", "0", "--mapper", "cat >&2").Want(0).JobID()
		harness.Eventually(t, "the logs to be stored", func() bool {
			return strings.Contains(asDaemon(s.Sandbox).Run("fs", "cat", s.store+"/system/*/logs/*/*/attempt*").Stdout(), "c b a")
		})

		cluster.Stop()
		user, _ = s.up()
		if past := harness.JSON[api.Job](user.Run("job", "status", job.ID, "--json")); past.State != api.Succeeded || past.Maps != job.Maps {
			t.Errorf("after a restart the job is %+v", past)
		}
		user.Run("job", "logs", chatty).WantStdout("c b a")
		s.WantAbsent("cluster/store")
		wantNoUploads(t, s.dir)
		wantNoUploads(t, s.store)
	})
}

// hold is a shell command that waits, once, until a test has removed the file "held".
func (s site) hold() string {
	return fmt.Sprintf(`if mkdir %[1]s.once; then touch %[1]s; while [ -e %[1]s ]; do sleep 0.02; done; fi`, s.Path("held"))
}

// startHeld starts a job with one map and no reducer, and waits until its mapper holds.
func (s site) startHeld(mapper string) *harness.Command {
	s.t.Helper()
	run := s.job("streaming", "-i", s.url("in"), "-o", s.url("out"), "-r", "0", "--mapper", mapper,
		"-Dmapreduce.input.fileinputformat.split.minsize=1000000000")
	run.Until("the mapper to hold", func() bool { return s.Exists("held") })
	return run
}

func (s site) release() { check(s.t, os.Remove(s.Path("held"))) }

func (s site) wantNoOutput() {
	s.t.Helper()
	s.Run("fs", "ls", s.url("out")).Want(2, "does not exist")
	wantNoUploads(s.t, s.dir)
}

func records(size int) string { return strings.Repeat("key\t"+strings.Repeat("v", 95)+"\n", size/100) }

func TestLosersUploadsAreAborted(t *testing.T) {
	t.Parallel()
	startUploading := func(t *testing.T) (site, *harness.Command) {
		t.Parallel()
		s := newSite(t, s3.Root)
		s.put(s.url("in"), records(pastOnePart))
		run := s.startHeld("cat; " + s.hold())
		run.Until("the upload to have a ticket", func() bool { return strings.Contains(s.Run("fs", "ls", "-r", s.dir).Stdout(), ".weft-upload") })
		if keys := uploads(t, s.dir); len(keys) != 1 {
			t.Fatalf("the uploads are %q", keys)
		}
		return s, run
	}
	t.Run("of a crashed attempt", func(t *testing.T) {
		s, run := startUploading(t)
		for _, attempt := range s.InRole("plugin") {
			attempt.Signal(syscall.SIGKILL)
		}
		s.release()
		if job := harness.JSON[api.Job](run.Want(0)); counter(job, counters.LaunchedMaps) != 2 {
			t.Errorf("want two attempts: %+v", job)
		}
		if !slices.Equal(s.Parts(s.fetch(s.url("out"))), []string{records(pastOnePart)}) {
			t.Error("the output is not the input")
		}
		wantNoUploads(t, s.dir)
	})
	t.Run("of a killed job", func(t *testing.T) {
		s, run := startUploading(t)
		run.Signal(syscall.SIGINT)
		run.Want(1)
		s.wantNoOutput()
	})
}

func TestAnInputReplacedInMidReadFailsTheJobByName(t *testing.T) {
	onBoth(t, func(t *testing.T, s site) {
		s.put(s.url("in"), records(pastOnePart))
		run := s.startHeld("read -r first; " + s.hold() + "; cat")
		s.put(s.url("in"), strings.ToUpper(records(pastOnePart)))
		s.release()
		job := harness.JSON[api.Job](run.Want(1))
		if !strings.Contains(job.Diagnostics, "input changed after the job started: "+s.url("in")) || counter(job, counters.LaunchedMaps) != 1 {
			t.Errorf("got %+v", job)
		}
		s.wantNoOutput()
	})
}

// It runs by itself, and leaves the other tests a service whose first name node is on standby.
func TestAJobRidesOutANameNodeFailover(t *testing.T) {
	user, _ := newSite(t, hdfs.Root).up()
	// The output gains a block before the failover, and another after it.
	user.put(user.url("in"), records(pastOnePart))
	run := user.startHeld("cat >copy; cat copy; " + user.hold() + "; cat copy")
	check(t, hdfs.FailOver())
	user.release()
	if job := harness.JSON[api.Job](run.Want(0)); counter(job, counters.LaunchedMaps) != 1 {
		t.Errorf("the failover cost an attempt: %+v", job)
	}
	if !slices.Equal(user.Parts(user.fetch(user.url("out"))), []string{strings.Repeat(records(pastOnePart), 2)}) {
		t.Error("the output is not the input twice")
	}
}

func TestChaosWithOutputAndStoreOnS3(t *testing.T) {
	t.Parallel()
	for seed := range uint64(2) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, s3.Root)
			result := chaos.Run(t, chaos.Options{Seed: seed, Store: s.store, Output: s.url("out"), JobFlags: []string{
				"-Dfs.s3a.access.key=" + s3.UserEnv[storage.AccessKeyVariable], "-Dfs.s3a.secret.key=" + s3.UserEnv[storage.SecretKeyVariable],
			}})
			if len(result.Landed) == 0 {
				t.Error("no fault landed")
			}
			wantNoUploads(t, s.dir)
		})
	}
}
