//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

func TestARestartedClusterKeepsItsAddressesAndHistory(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	first := box.Up("--nodes", "2")
	for _, daemon := range []harness.Daemon{first.RM(0), first.Node(0), first.Node(1)} {
		if pid := readFile(t, filepath.Join(daemon.Dir, "pid")); pid != fmt.Sprintln(daemon.PID()) {
			t.Errorf("%s/pid holds %q, and the daemon is %d", daemon.Dir, pid, daemon.PID())
		}
	}
	box.Run("up", "--dir", "cluster").Want(2, "in use")
	box.Write("in", "say for the record\n")
	submit := []string{"run", puppet(t), "-i", "in", "-o", "out", "--key", "once", "--detach", noUber}
	id := strings.TrimSuffix(first.Run(submit...).Want(0).Stdout(), "\n")
	first.Run("job", "wait", id).Want(0, "Succeeded")
	first.Stop()
	box.WantNoProcesses()

	box.Run("up", "--dir", "cluster", "--rms", "3").Want(2, "--rms 1")
	second := box.Up()
	if !slices.Equal(first.URLs, second.URLs) || first.Token != second.Token {
		t.Errorf("the cluster moved from %v to %v, or changed its token", first.URLs, second.URLs)
	}
	second.Run("cluster", "status").WantStdout("0 of 2")
	second.Run("job", "list").WantStdout(id, "SUCCEEDED")
	second.Run("job", "logs", second.Tasks(id)[0].ID).WantStdout("for the record")
	second.Run(submit...).Want(0, "same key").WantStdout(id)
	second.Run("run", "wordcount", "-i", "in", "-o", "again", noUber).Want(0)
}

func TestARunningJobSurvivesARestartOfTheWholeCluster(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	cluster := box.Up()
	run := startHeld(t, cluster.Sandbox, noUber)
	cluster.Stop()
	must(t, os.Remove(box.Path("held")))
	box.Up()
	run.Until("the map to hold again", func() bool { return box.Exists("held") })
	run.finish(t)
}

func TestCtrlCEndsDaemonsAndContainersInAnyState(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	cluster := box.Up("--nodes", "2")
	run := startHeld(t, cluster.Sandbox, noUber)
	run.Signal(syscall.SIGKILL)
	run.Wait()

	cluster.RM(0).Kill()
	cluster.Up.Until("the death to be reported", func() bool { return strings.Contains(cluster.Up.Stderr(), "rm-0 has ended") })
	cluster.RM(0).Start()
	cluster.RM(0).Signal(syscall.SIGSTOP)
	cluster.Node(0).Kill()
	cluster.Node(1).Kill()
	if len(box.Containers()) == 0 {
		t.Fatal("the containers did not outlive their NodeManagers")
	}
	cluster.Stop()
	box.WantNoProcesses()
}

func TestUpTakesOverFromOneThatWasKilled(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	killed := box.Up()
	killed.Up.Signal(syscall.SIGKILL)
	killed.Up.Wait()
	box.Up().Run("node", "list").WantStdout("RUNNING")
}

func TestRunRidesOutAFailoverAndARestartedNode(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--rms", "3")
	run := startHeld(t, cluster.Sandbox, noUber)
	cluster.Leader().Kill()
	cluster.Node(0).Kill()
	cluster.Node(0).Start()
	run.finish(t)
	for _, task := range cluster.Tasks(run.JobID()) {
		if len(task.Attempts) != 1 {
			t.Errorf("%s was run again: %+v", task.ID, task.Attempts)
		}
	}
}

func TestASecondInterruptLeavesTheOutcomeUnknown(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up()
	run := startHeld(t, cluster.Sandbox)
	id := run.JobID()
	cluster.RM(0).Kill()
	run.Until("it to give up", func() bool {
		run.Signal(syscall.SIGINT)
		return strings.Contains(run.Stderr(), "may still be running")
	})
	run.Want(3, "weft job status "+id)
}

func TestRunIsRefusedIfNoClusterAnswers(t *testing.T) {
	t.Parallel()
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer stranger.Close()
	box := harness.New(t).With("WEFT_CLUSTER="+stranger.URL, "WEFT_TOKEN=t")
	box.Run("run", "sort", "-i", "in", "-o", "out").Want(2, "no job was submitted")
}

func TestADrainedNodeExits(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--nodes", "3")
	cluster.Run("node", "drain", "nonesuch").Want(2, "nonesuch")
	cluster.Run("node", "drain", cluster.Node(0).ID()).Want(0)
	cluster.Node(1).Signal(syscall.SIGTERM)
	cluster.Up.Until("both to exit", func() bool { return strings.Count(cluster.Up.Stderr(), "exit status 0") == 2 })
	cluster.Write("in", "a\n")
	cluster.Run("run", "wordcount", "-i", "in", "-o", "out", noUber).Want(0)
}

func TestOutputInTheStoreIsShownByTheNameThatReachesIt(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up()
	cluster.Write("in", "a\n")
	cluster.Run("fs", "cp", "in", "weft:///in").Want(0)
	id := cluster.Run("run", "wordcount", "-i", "weft:///in", "-o", "weft:///out").WantStdout("Output is in weft:///out (").JobID()
	_, page := cluster.HTTP(http.DefaultClient, http.MethodGet, cluster.URLs[0]+"/jobs/"+id+"/output", cluster.Token, "")
	if !strings.Contains(page, `download="part-r-00000"`) {
		t.Errorf("the page offers no part:\n%s", page)
	}
}

func TestTheCheckSaysWhatItWaitsFor(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up()
	cluster.Run("cluster", "check").WantStdout("counted 500 words correctly")
	cluster.Run("node", "drain", cluster.Node(0).ID()).Want(0)
	cluster.Up.Until("it to exit", func() bool { return strings.Contains(cluster.Up.Stderr(), "exit status 0") })
	check := cluster.Start("cluster", "check")
	check.Until("its reason", func() bool { return strings.Contains(check.Stderr(), "the cluster has no nodes") })
	check.Signal(syscall.SIGINT)
	check.Want(1, "killed by admin")
	if left := cluster.Run("fs", "ls").Want(0).Stdout(); strings.Contains(left, "check-") {
		t.Errorf("the check left its files:\n%s", left)
	}
}

func TestRemovingAndAddingAMember(t *testing.T) {
	t.Parallel()
	cluster := harness.New(t).Up("--rms", "3")
	members := func(args ...string) int {
		return len(harness.JSON[[]api.Member](cluster.Run(append(args, "--json")...).Want(0)))
	}
	leaving := cluster.RM(0)
	if leaving == cluster.Leader() {
		leaving = cluster.RM(1)
	}
	address := leaving.Flag("--rpc-listen")
	leaving.Kill()
	cluster.Run("cluster", "members").WantStdout(address + "  follower  yes    no\n")
	if before, after := members("cluster", "members"), members("cluster", "remove", address); before != 3 || after != 2 {
		t.Fatalf("removal took the members from %d to %d", before, after)
	}
	newcomer := cluster.Start("resourcemanager", "--dir", cluster.Path("newcomer"), "--listen", "127.0.0.1:0", "--rpc-listen", address,
		"--peers", cluster.Leader().Flag("--rpc-listen"), "--store", leaving.Flag("--store"),
		"--secret-file", leaving.Flag("--secret-file"), "--token-file", leaving.Flag("--token-file"))
	newcomer.Until("it to serve", func() bool { return strings.Contains(newcomer.Stderr(), "is serving") })
	if got := members("cluster", "add", address); got != 3 {
		t.Errorf("there are %d members after adding one", got)
	}
	newcomer.Signal(syscall.SIGTERM)
	newcomer.Want(0)
}

func TestABackupCarriesAJobOverTheLossOfAllResourceManagers(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	cluster := box.Up()
	cluster.Node(0).Kill()
	box.Write("in", "a b a\n")
	id := cluster.Run("run", "wordcount", "-i", "in", "-o", "out", "--detach").Want(0).JobID()
	cluster.Run("cluster", "backup", "saved").WantStdout("saved")
	cluster.Stop()

	must(t, os.RemoveAll(cluster.RM(0).Dir))
	box.Up("--", "--restore", box.Path("saved")).Run("job", "wait", id).Want(0)
	box.WantWordCounts("out", "a b a\n")
}
