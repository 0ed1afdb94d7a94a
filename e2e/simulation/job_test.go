package simulation

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	masterMB = 256
	taskMB   = 1024
	// maxAttempts is more than the faults of one run can use up.
	maxAttempts = 12
	doomedCause = "this task never works"
)

// tasksDone is counted once by every attempt.
var tasksDone = counters.Key{Group: "simulation", Name: "TASKS"}

// job is a job's definition, and the truth about what its attempts did.
type job struct {
	w           *world
	id          api.AppID
	appID       string
	application *platformpb.ApplicationSpec
	plans       []*mrpb.Plan
	// Its maps give different output each time, or its last map always fails,
	// or its first map needs twice the memory.
	fickle, doomed, hungry bool
	// mishaps is how many more of its attempts may go wrong by chance.
	mishaps int

	journal     memoryFiles
	attempts    int32
	masterGrant *platformpb.Container
	master      *master
	ended       bool
	cleanedUp   bool

	launched map[string]bool
	// read holds the map digests that each finished reducer attempt read.
	read map[string][]uint64
}

func newJob(w *world, sequence int) *job {
	id := api.AppID{Cluster: 1, Sequence: sequence}
	j := &job{
		w: w, id: id, appID: id.String(),
		application: &platformpb.ApplicationSpec{
			MasterResources:  &platformpb.Resources{MemoryMb: masterMB, Millicores: 100},
			LargestContainer: &platformpb.Resources{MemoryMb: taskMB, Millicores: 900},
		},
		fickle: w.oneIn(3), doomed: w.oneIn(15), hungry: w.oneIn(6), mishaps: w.rand.IntN(5),
		journal: memoryFiles{}, launched: map[string]bool{}, read: map[string][]uint64{},
	}
	names := []string{"first", "second"}[:pick(w, []int{1, 1, 1, 2})]
	for step := range names {
		plan := &mrpb.Plan{Step: int32(step), StepNames: names, Reducers: int32(w.rand.IntN(5)), Conf: map[string]string{
			settings.MapMaxAttempts.Key:    strconv.Itoa(maxAttempts),
			settings.ReduceMaxAttempts.Key: strconv.Itoa(maxAttempts),
			settings.TaskTimeoutMS.Key:     "9000",
			settings.SlowStart.Key:         pick(w, []string{"0", "0.05", "0.5", "1"}),
			settings.MapSpeculative.Key:    strconv.FormatBool(!w.oneIn(4)),
			settings.ReduceMemoryMB.Key:    pick(w, []string{"512", "1024"}),
			settings.NodeMaxFailures.Key:   pick(w, []string{"1", "3"}),
		}}
		for range w.rand.IntN(9) {
			plan.Splits = append(plan.Splits, new(mrpb.Split))
		}
		j.plans = append(j.plans, plan)
	}
	j.doomed = j.doomed && len(j.plans[0].Splits) > 0
	return j
}

func (j *job) load() *journal.History {
	history, err := journal.Load(context.Background(), j.journal, j.id)
	j.w.require(err == nil, "loading the journal: %v", err)
	return history
}

// checkOutcome holds a job to what it is about to publish or report.
func (j *job) checkOutcome(m *master) {
	w, history := j.w, j.load()
	status := history.Status()
	w.require(proto.Equal(status, m.history.Status()), "the journal says\n%v\nbut the AppMaster says\n%v", status, m.history.Status())
	if failure := status.Diagnostics; failure != "" {
		w.seen["job failed"] = true
		w.require(j.doomed && strings.Contains(failure, fmt.Sprintf("failed %d times", maxAttempts)) ||
			j.fickle && strings.Contains(failure, "make the map deterministic"),
			"%s failed without good reason: %s", j.appID, failure)
		return
	}
	w.seen["job succeeded"] = true
	w.require(!j.doomed, "%s succeeded, though one of its tasks cannot", j.appID)
	w.require(status.Progress == 1 && len(status.Running) == 0, "a finished job has the status %v", status)

	tasks := 0
	for _, plan := range j.plans {
		tasks += len(plan.Splits) + int(plan.Reducers)
		var written []uint64
		for task := range history.Tasks(plan.Step, mrpb.TaskType_MAP) {
			written = append(written, j.winner(task).Digest)
		}
		for task := range history.Tasks(plan.Step, mrpb.TaskType_REDUCE) {
			read := j.read[j.winner(task).Id]
			w.require(slices.Equal(read, written), "%s read %v, but the winning maps wrote %v", task.Id, read, written)
		}
	}
	counted := counters.Find(status.Counters, tasksDone)
	w.require(counted == int64(tasks), "the counters cover %d attempts of %d tasks", counted, tasks)
}

func (j *job) winner(task *mrpb.TaskReport) *mrpb.AttemptReport {
	winners := slices.DeleteFunc(task.Attempts, func(a *mrpb.AttemptReport) bool { return a.State != mrpb.AttemptReport_SUCCEEDED })
	j.w.require(len(winners) == 1 && winners[0].Id == task.Winner, "%s has the winners %v", task.Id, winners)
	return winners[0]
}

type memoryFiles map[string][]byte

func (f memoryFiles) Put(_ context.Context, name string, content []byte) error {
	if f[name] != nil {
		return fmt.Errorf("%s was written twice", name)
	}
	f[name] = content
	return nil
}

func (f memoryFiles) Get(_ context.Context, name string) ([]byte, error) { return f[name], nil }

func (f memoryFiles) List(context.Context, string) (names []string, _ error) {
	for name := range f {
		names = append(names, name)
	}
	return names, nil
}
