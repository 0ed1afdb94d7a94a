//go:build linux

package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

func TestAQueueTakesBackItsGuarantee(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	box.Write("queues.yaml", "queues:\n- {name: adhoc, guaranteePercent: 50}\n- {name: etl, guaranteePercent: 50, grace: 1h}\n")
	c := box.Up("--vcores", "2", "--memory", "8g", "--", "--queues", box.Path("queues.yaml"))
	c.Run("run", "sort", "-i", "queues.yaml", "-o", "nowhere").Want(2, `there is no queue "default"; applications can go to adhoc, etl`)

	// The borrower fills both cores, and would fail if either map failed once.
	first, second := "hold "+c.Path("held-1")+"\n", "hold "+c.Path("held-2")+"\n"
	c.Write("in/1", first)
	c.Write("in/2", second)
	borrower := c.Start("run", puppet(t), "-i", "in", "-o", "borrowed", "--queue", "adhoc", noUber, noSpeculation,
		"-Dmapreduce.map.maxattempts=1", fmt.Sprint("-Dmapreduce.input.fileinputformat.split.maxsize=", len(first)))
	borrower.Until("both maps to hold", func() bool { return c.Exists("held-1") && c.Exists("held-2") })

	owner := c.Start("run", "wordcount", "-i", "in", "-o", "owned", "--queue", "etl", noUber)
	owner.Until("the owner to say why it waits", func() bool {
		job, err := c.Client.Job(t.Context(), owner.JobID())
		return err == nil && strings.Contains(job.Waiting, "preempts borrowers")
	})
	c.Run("job", "status", owner.JobID()).WantStdout("0.1 vcores of its guaranteed 4096 MB and 1 vcores, and preempts borrowers after 1h")
	if list := harness.JSON[[]api.Queue](c.Run("queue", "list", "--json")); list[0].Used.VCores != 1.9 || list[1].Demand.VCores != 0.9 {
		t.Errorf("the queues are %+v", list)
	}
	c.Run("queue", "remove", "adhoc").Want(2, "cannot be removed or divided while")

	c.Run("queue", "set", "etl", "--grace", "1ms").WantStdout("50%")
	owner.Want(0)
	c.WantWordCounts("owned", first+second)

	harness.Eventually(t, "the borrower to end", func() bool {
		_, _ = os.Remove(c.Path("held-1")), os.Remove(c.Path("held-2")) // a map that runs again makes its file again
		return borrower.Ended()
	})
	borrower.Want(0)
	c.WantWordCounts("borrowed", first+second)
	var preempted int
	for _, task := range c.Tasks(borrower.JobID()) {
		for _, attempt := range task.Attempts {
			if attempt.State == api.Killed && strings.Contains(attempt.Failure.Message, "preempted, because queue etl") {
				preempted++
			} else if attempt.State != api.Succeeded {
				t.Errorf("%s is %s: %+v", attempt.ID, attempt.State, attempt.Failure)
			}
		}
	}
	if preempted == 0 {
		t.Error("no attempt was preempted")
	}
}

func TestJobsChooseNodesByLabelAndResource(t *testing.T) {
	t.Parallel()
	c := harness.New(t).Up()
	c.Write("in", "a b a\n")
	run := func(output, setting string) *harness.Command {
		return c.Run("run", "wordcount", "-i", "in", "-o", output, noUber, "-D", setting)
	}
	wants := map[string]string{"labelled": "mapreduce.job.node-label-expression=ssd && !spot", "counted": "mapreduce.map.resource.gpu=1"}
	run("labelled", wants["labelled"]).Want(2, "no node has the labels ssd && !spot")
	run("counted", wants["counted"]).Want(2, "it needs gpu")

	special := c.Start("nodemanager", "--dir", c.Path("special"), "--vcores", "1", "--memory", "4g",
		"--resourcemanagers", c.RM(0).Flag("--rpc-listen"), "--secret-file", c.RM(0).Flag("--secret-file"),
		"--label", "ssd", "--resource", "gpu=1", "--rack", "r7")
	special.Until("the node to join", func() bool { return strings.Contains(c.Run("node", "list").Stdout(), "0 of 1 gpu") })
	c.Run("node", "list").WantStdout("r7", "ssd")
	ordinary := c.Node(0).ID()
	for output, setting := range wants {
		id := run(output, setting).Want(0).JobID()
		c.WantWordCounts(output, "a b a\n")
		for _, task := range c.Tasks(id) {
			if task.Attempts[0].Node == ordinary {
				t.Errorf("with %s, %s ran on the ordinary node", setting, task.ID)
			}
		}
	}
	special.Signal(syscall.SIGINT)
	special.Want(0)
}
