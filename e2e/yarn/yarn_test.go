//go:build yarn

package yarn

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/hadoop"
	"github.com/weftmr/weft/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func python(t *testing.T, box *harness.Sandbox, script string, args ...string) *harness.Command {
	t.Helper()
	path := harness.Checkout(t) + "/e2e/yarn/testdata/" + script
	return box.With("no_proxy=*").StartProgram("python3", append([]string{path}, args...)...)
}

// startDaemon returns a function that waits for the daemon's URL.
func startDaemon(t *testing.T, box *harness.Sandbox, class string) func() string {
	classes, err := hadoop.Compile(os.DirFS("testdata"))
	must(t, err)
	java, err := hadoop.JVM{Classes: []string{classes}, Flags: hadoop.QuickStart}.Command(t.Context(), class, box.Path(class))
	must(t, err)
	daemon := box.StartProgram(java.Path, java.Args[1:]...)
	t.Cleanup(func() {
		daemon.Signal(syscall.SIGKILL)
		daemon.Wait()
	})
	return func() string {
		daemon.Until("its URL", func() bool { return strings.HasSuffix(daemon.Stdout(), "\n") })
		return strings.TrimSpace(daemon.Stdout())
	}
}

// relied lists the fields that clients and monitors are known to read.
var relied = map[string]string{
	"clusterInfo": "id startedOn state haState resourceManagerVersion hadoopVersion",
	"clusterMetrics": `appsSubmitted appsCompleted appsPending appsRunning appsFailed appsKilled
		reservedMB availableMB allocatedMB totalMB reservedVirtualCores availableVirtualCores allocatedVirtualCores totalVirtualCores
		containersAllocated containersReserved containersPending
		totalNodes activeNodes lostNodes unhealthyNodes decommissioningNodes decommissionedNodes rebootedNodes shutdownNodes`,
	"scheduler.schedulerInfo":              "type queueName capacity usedCapacity maxCapacity",
	"scheduler.schedulerInfo.queues.queue": "type queueName capacity usedCapacity maxCapacity state numApplications resourcesUsed.memory resourcesUsed.vCores",
	"app": `id user name queue state finalStatus progress trackingUI trackingUrl diagnostics clusterId applicationType applicationTags
		startedTime finishedTime elapsedTime amContainerLogs amHostHttpAddress allocatedMB allocatedVCores runningContainers memorySeconds vcoreSeconds`,
	"appAttempts.appAttempt": "id startTime containerId nodeId nodeHttpAddress logsLink",
	"node": `id rack state nodeHostName nodeHTTPAddress lastHealthUpdate healthReport version numContainers
		usedMemoryMB availMemoryMB usedVirtualCores availableVirtualCores`,
	"maximum-resource-capability":      "memory vCores",
	"RemoteException":                  "exception message javaClassName",
	"beans":                            "NumActiveNMs NumLostNMs NumUnhealthyNMs",
	"jobCounters.counterGroup.counter": "name mapCounterValue reduceCounterValue totalCounterValue",
}

func TestWeftAnswersAsHadoopDoes(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	manager, history := startDaemon(t, box, "Yarn"), startDaemon(t, box, "History")

	// The member that is asked is not always the one that leads.
	weft := harness.New(t).Up("--rms", "3", "--vcores", "2")
	must(t, weft.Client.ReplaceQueues(t.Context(), []api.QueueDefinition{
		{Name: "default", GuaranteePercent: 60},
		{Name: "etl", GuaranteePercent: 40, MaximumPercent: 80},
		{Name: "etl.daily", GuaranteePercent: 10, MaximumPercent: 40},
		{Name: "etl.hourly", GuaranteePercent: 30},
	}))
	weft.Write("in", "one record\n")
	weft.Run("run", "wordcount", "-i", "in", "-o", "out", "-r", "1", "-Dmapreduce.job.ubertask.enable=false").Want(0)
	ours := shapeOf(t, python(t, weft.Sandbox, "tour.py", weft.URLs[0], weft.URLs[1], weft.Token, weft.Dir))
	theirs := shapeOf(t, python(t, box, "tour.py", manager(), history(), "", box.Dir))

	for _, path := range slices.Sorted(maps.Keys(ours)) {
		// Go writes 100 where Java writes 100.0.
		if ours[path] != theirs[path] && (ours[path] != "integer" || theirs[path] != "fraction") {
			t.Errorf("%s is %q here and %q in Hadoop", path, ours[path], theirs[path])
		}
	}
	for parent, fields := range relied {
		for field := range strings.FieldsSeq(fields) {
			if ours[parent+"."+field] == "" {
				t.Errorf("%s lacks %s", parent, field)
			}
		}
	}
	t.Logf("compared %d of Hadoop's %d fields", len(ours), len(theirs))
}

// shape has the JSON type of each path in some answers.
type shape map[string]string

func shapeOf(t *testing.T, tour *harness.Command) shape {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(tour.Want(0).Stdout()))
	decoder.UseNumber()
	var answers []map[string]any
	must(t, decoder.Decode(&answers))
	found := shape{}
	for _, answer := range answers {
		found.addFields("", answer)
	}
	return found
}

func (s shape) addFields(prefix string, object map[string]any) {
	for name, value := range object {
		// A number that was once a fraction stays one.
		if kind := s.describe(prefix+name, value); s[prefix+name] != "fraction" {
			s[prefix+name] = kind
		}
	}
}

func (s shape) describe(path string, value any) string {
	switch value := value.(type) {
	case map[string]any:
		s.addFields(path+".", value)
		return "object"
	case []any:
		for _, item := range value {
			s.describe(path, item)
		}
		return "array"
	case json.Number:
		if _, err := value.Int64(); err == nil {
			return "integer"
		}
		return "fraction"
	}
	return fmt.Sprintf("%T", value)
}

func TestARunningJobThroughItsAppMastersAPI(t *testing.T) {
	t.Parallel()
	weft := harness.New(t).Up()
	weft.Write("in", "one record\n")
	run := weft.Start("run", "streaming", "-i", "in", "-o", "out", "-r", "1", "-Dmapreduce.job.ubertask.enable=false", "-Dmapreduce.map.maxattempts=1",
		"--mapper", "until [ -e "+weft.Path("go")+" ]; do sleep 0.02; done; cat")
	python(t, weft.Sandbox, "live.py", weft.URLs[0], weft.Token, run.JobID()).Want(0)
	weft.Write("go", "")
	run.Want(0)
}
