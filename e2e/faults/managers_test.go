//go:build linux

package faults

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

func TestFiveMembersOutliveTwoLeaders(t *testing.T) {
	cluster := up(t, "--rms", "5", "--nodes", "2")
	j := startHeld(t, cluster)
	var gone []harness.Daemon
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		leader := cluster.Leader()
		leader.Signal(signal)
		gone = append(gone, leader)
		// Each member that is left serves clients, and a new job gets its containers.
		var urls []string
		for k, url := range cluster.URLs {
			if !slices.Contains(gone, cluster.RM(k)) {
				urls = append(urls, url)
				cluster.Run("job", "status", j.JobID(), "--cluster", url).WantStdout("RUNNING")
			}
		}
		cluster.Run("run", "wordcount", "-i", "in", "-o", signal.String(), "--cluster", strings.Join(urls, ",")).Want(0)
	}
	gone[1].Signal(syscall.SIGCONT)
	j.release("held")
	j.succeedUndisturbed()
}

func TestAnAcknowledgedJobOutlivesItsLeaderAndRunsOnce(t *testing.T) {
	cluster := up(t, "--rms", "3")
	cluster.Node(0).Kill()
	cluster.Write("in", "a b a\n")
	submit := []string{"run", "wordcount", "-i", "in", "-o", "out", "--key", "once"}
	leader := cluster.Leader()
	id := cluster.Run(append(submit, "--detach")...).Want(0).JobID()
	leader.Kill()
	retries := []*harness.Command{cluster.Start(submit...), cluster.Start(submit...)}
	cluster.Node(0).Start()
	for _, retry := range retries {
		retry.Want(0, id, "same key")
	}
	cluster.WantWordCounts("out", "a b a\n")
	if jobs := harness.JSON[[]api.Job](cluster.Run("job", "list", "--json")); len(jobs) != 1 {
		t.Errorf("the jobs are %+v", jobs)
	}
}

func TestWithoutAQuorumTasksGoOnAndClientsGet503(t *testing.T) {
	cluster := up(t, "--rms", "3")
	j := start(t, cluster, []string{"hold @first", "hold @second"})
	j.awaitFile("first")
	cluster.RM(1).Kill()
	cluster.RM(2).Kill()
	harness.Eventually(t, "a 503", func() bool {
		status, body := cluster.HTTP(http.DefaultClient, http.MethodGet, cluster.URLs[0]+"/api/v1/jobs", cluster.Token, "")
		return status == http.StatusServiceUnavailable && strings.Contains(body, "quorum")
	})
	j.release("first")
	j.awaitFile("second")
	cluster.RM(2).Start()
	j.release("second")
	j.succeedUndisturbed()
}

func TestNodesAndAppMastersFindALeaderThatTheyWereNotToldOf(t *testing.T) {
	cluster := up(t, "--rms", "3")
	j := startHeld(t, cluster)
	// The node knows one member only, and so does a job that starts there.
	known, node := cluster.RM(0), cluster.Node(0)
	if known == cluster.Leader() {
		known = cluster.RM(1)
	}
	node.Kill()
	cluster.Start("nodemanager", "--dir", node.Dir, "--listen", node.Flag("--listen"), "--vcores", "2", "--memory", "8g",
		"--resourcemanagers", known.Flag("--rpc-listen"), "--secret-file", node.Flag("--secret-file"))
	cluster.Run("run", "wordcount", "-i", "in", "-o", "other").Want(0)
	j.release("held")
	j.succeedUndisturbed()
}

func TestEveryMemberIsReplacedUnderARunningJob(t *testing.T) {
	cluster := up(t, "--rms", "3")
	j := startHeld(t, cluster)
	for k := range cluster.URLs {
		old := cluster.RM(k)
		address := old.Flag("--rpc-listen")
		others := slices.DeleteFunc(strings.Split(old.Flag("--peers"), ","), func(peer string) bool { return peer == address })
		args := []string{"resourcemanager", "--dir", old.Dir, "--peers", strings.Join(others, ",")}
		for _, flag := range []string{"--listen", "--rpc-listen", "--store", "--secret-file", "--token-file", "--shared-root"} {
			args = append(args, flag, old.Flag(flag))
		}
		old.Kill()
		must(t, os.RemoveAll(old.Dir))
		cluster.Run("cluster", "remove", address).Want(0)
		empty := cluster.Start(args...)
		empty.Until("it to serve", func() bool { return strings.Contains(empty.Stderr(), "is serving") })
		cluster.Run("cluster", "add", address).Want(0)
	}
	j.release("held")
	j.succeedUndisturbed()
}

func TestARestoredBackupCarriesARunningJobOn(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	cluster := box.Up()
	// Without reducers, finished maps keep their output wherever their node goes.
	j := startHeld(t, cluster, "-r", "0")
	cluster.Run("cluster", "backup", "saved").Want(0)
	cluster.Stop()
	must(t, os.RemoveAll(cluster.RM(0).Dir))
	j.release("held")
	j.Signal(syscall.SIGKILL)

	j.cluster = box.Up("--", "--restore", box.Path("saved"))
	wait := j.cluster.Start("job", "wait", j.JobID())
	wait.Until("the map to hold again", func() bool { return box.Exists("held") })
	j.release("held")
	wait.Want(0)
	if parts, attempts := box.Parts("out"), j.attempts("", ""); len(parts) != 6 || len(attempts) != 7 {
		t.Errorf("%d parts came of %+v", len(parts), attempts)
	}
}
