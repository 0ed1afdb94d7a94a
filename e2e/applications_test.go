//go:build linux

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
)

func TestShell(t *testing.T) {
	t.Parallel()
	c := harness.New(t).Up("--nodes", "2")
	lastApplication := func() api.Application { return harness.JSON[[]api.Application](c.Run("app", "list", "--json"))[0] }

	// Instances get their number, files, variables and secrets, and their output comes in order.
	c.Write("greet.sh", `echo "$GREETING $WEFT_INDEX of $WEFT_COUNT, ${#PASSWORD} $1"; echo "in $WEFT_CONTAINER_ID on $WEFT_NODE_ID" >&2`)
	output := c.With("PASSWORD=swordfish").Run("app", "run", "-n", "12", "--file", "greet.sh", "--env", "GREETING=hello", "--secret", "PASSWORD",
		"--key", "once", "sh", "greet.sh", "-n").Want(0, "Succeeded").Stdout()
	var greetings []string
	containers, nodes := map[string]bool{}, map[string]bool{}
	for line := range strings.Lines(output) {
		switch words := strings.Fields(line); {
		case strings.HasPrefix(line, "hello"):
			if want := fmt.Sprintf("hello %d of 12, 9 -n\n", len(greetings)); line != want {
				t.Errorf("got %q, want %q", line, want)
			}
			greetings = append(greetings, line)
		case strings.HasPrefix(line, "in "):
			containers[words[1]], nodes[words[3]] = true, true
		}
	}
	if len(greetings) != 12 || len(containers) != 12 || len(nodes) != 2 {
		t.Errorf("want 12 instances in 12 containers on 2 nodes:\n%s", output)
	}
	first := lastApplication()
	c.Run("app", "status", first.ID).WantStdout("SHELL", "SUCCEEDED", "100%")
	c.Run("app", "logs", first.ID).WantStdout("hello 11 of 12", "an instance starts")
	c.Run("job", "status", first.ID).Want(2, "is not a job")

	// A key names one application, and no job.
	c.Run("app", "run", "--key", "once", "false").Want(0, first.ID+", submitted earlier")
	c.Run("run", "wordcount", "-i", "greet.sh", "-o", "out", "--key", "once").Want(0)
	c.Run("app", "list").WantStdout("wordcount", "MAPREDUCE", first.ID)
	if shells := harness.JSON[[]api.Application](c.Run("app", "list", "--type", "SHELL", "--json")); len(shells) != 1 {
		t.Errorf("got %+v, want the one shell", shells)
	}

	// One failure stops no other instance, and is explained.
	failed := c.Run("app", "run", "-n", "4", "--", "sh", "-c", `echo ran $WEFT_INDEX; exit $((WEFT_INDEX % 2 * 7))`).
		Want(1, "2 of 4 instances", "[1 3]", "instance 1: ", "code 7", "ran 1")
	if got := strings.Count(failed.Stdout(), "ran "); got != 4 {
		t.Errorf("%d instances ran: %s", got, failed)
	}
	c.Run("app", "run", "no-such-program").Want(1, "instance 0: it could not start", "no-such-program")
	c.Run("app", "run", "--timeout", "50ms", "sleep", "600").Want(1, "killed after", "timed out")

	before := lastApplication().ID
	c.Run("app", "run").Want(2, "COMMAND is missing")
	c.Run("app", "run", "-n", "0", "true").Want(2, "from 1 to")
	c.Run("app", "run", "--memory", "1t", "true").Want(2, "1048576")
	c.Run("app", "run", "--queue", "nowhere", "true").Want(2, `no queue "nowhere"`)
	c.Run("app", "run", "--env", "WEFT_LOG_DIR=/", "true").Want(2, "set by Weft")
	c.Run("app", "submit", "--type", "MAPREDUCE", "true").Want(2, "is kept for")
	if after := lastApplication().ID; after != before {
		t.Errorf("a refused submission made %s", after)
	}

	// Both ways to kill leave no process behind.
	for _, kill := range []func(*harness.Command){
		func(run *harness.Command) { run.Signal(syscall.SIGINT) },
		func(*harness.Command) { c.Run("app", "kill", lastApplication().ID).WantStdout("is killed") },
	} {
		run := c.Start("app", "run", "-n", "3", "sleep", "600")
		run.Until("an instance", func() bool {
			return slices.ContainsFunc(c.Containers(), func(p harness.Process) bool { return p.Args[0] == "sleep" })
		})
		kill(run)
		run.Want(1, "killed by admin")
		harness.Eventually(t, "the containers to end", func() bool { return len(c.Containers()) == 0 })
	}
}

func TestShellSurvivesItsAppMasterAndTheResourceManager(t *testing.T) {
	t.Parallel()
	c := harness.New(t).Up()
	// The node runs one instance at a time. The third waits to be let go.
	run := c.Start("app", "run", "-n", "4", "--json", "sh", "-c",
		`cd "$0"; echo $WEFT_INDEX >>started; while [ $WEFT_INDEX = 2 ] && [ ! -e go ]; do sleep 0.02; done`, c.Dir)
	started := func(want string) func() bool {
		return func() bool { return c.Exists("started") && c.Read("started") == want }
	}
	run.Until("the third instance", started("0\n1\n2\n"))
	for _, process := range c.Containers() {
		if process.Role() == "shell" {
			process.Signal(syscall.SIGKILL)
		}
	}
	run.Until("the next AppMaster to run it again", started("0\n1\n2\n2\n"))

	// The instance runs on while no ResourceManager does, and its exit is not lost.
	c.RM(0).Kill()
	c.Write("go", "")
	c.RM(0).Start()
	app := harness.JSON[api.Application](run.Want(0))
	if !started("0\n1\n2\n2\n3\n")() || len(app.AppMasters) != 2 {
		t.Errorf("these instances started:\n%s%+v", c.Read("started"), app)
	}
}

func TestShellRunsAgainWhatIsPreemptedOrLost(t *testing.T) {
	t.Parallel()
	c := harness.New(t).Up("--nodes", "2", "--", "--node-timeout", "3s")
	must(t, c.Client.PutQueue(t.Context(), api.QueueDefinition{Name: "urgent", GuaranteePercent: 100, Grace: "10ms"}))
	run := c.Start("app", "run", "-n", "2", "--vcores", "0.8", "sh", "-c",
		`cd "$0"; echo >>started; until [ -e go ]; do sleep 0.02; done`, c.Dir)
	awaitStarts := func(n int) {
		run.Until(fmt.Sprint(n, " starts"), func() bool { return c.Exists("started") && len(c.Read("started")) >= n })
	}
	awaitStarts(2)
	c.Run("app", "run", "--queue", "urgent", "--vcores", "0.8", "true").Want(0)
	awaitStarts(3)

	// The node without the AppMaster goes, with all that runs on it.
	app := harness.JSON[[]api.Application](c.Run("app", "list", "--json"))[1]
	node := c.Node(0)
	if node.ID() == app.AppMasters[0].Node {
		node = c.Node(1)
	}
	nodeID := node.ID()
	node.Kill()
	for _, process := range c.Containers() {
		if process.NodeID == nodeID {
			process.Signal(syscall.SIGKILL)
		}
	}
	c.Write("go", "")
	run.Want(0)
	awaitStarts(4)
}

func TestAnAppMasterOfOnesOwn(t *testing.T) {
	t.Parallel()
	c := harness.New(t).Up()
	c.Run("app", "submit", "--file", harness.Build(t, "api/appclient/example")+"#master", "--type", "CENSUS", "./master").Want(0)
	app := harness.JSON[[]api.Application](c.Run("app", "list", "--type", "CENSUS", "--json"))[0]
	c.Run("app", "logs", app.ID).WantStdout("Linux")
	c.Run("app", "submit", "--attempts", "3", "true").Want(1, "attempt 3, its last", "before finishing")
}
