package journal

import (
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

func planned(step int32, maps int) *mrpb.Record {
	plan := &mrpb.Plan{Step: step, StepNames: []string{"a", "b", "c"}, Splits: make([]*mrpb.Split, maps)}
	return &mrpb.Record{Body: &mrpb.Record_StepPlanned{StepPlanned: &mrpb.StepPlanned{Plan: plan}}}
}

func started(id string, task int32) *mrpb.Record {
	return &mrpb.Record{Body: &mrpb.Record_AttemptStarted{AttemptStarted: &mrpb.AttemptStarted{Id: id, Task: task}}}
}

func ended(id string, state mrpb.AttemptReport_State, records int64) *mrpb.Record {
	result := &mrpb.Result{Counters: read(records), Files: []*mrpb.StagedFile{{Path: "/" + id}}}
	return &mrpb.Record{Body: &mrpb.Record_AttemptEnded{AttemptEnded: &mrpb.AttemptEnded{Id: id, State: state, Result: result}}}
}

func finished(step int32) *mrpb.Record {
	return &mrpb.Record{Body: &mrpb.Record_StepFinished{StepFinished: step}}
}

func read(records int64) []*mrpb.Counter {
	return []*mrpb.Counter{{Group: counters.MapInputRecords.Group, Name: counters.MapInputRecords.Name, Value: records}}
}

func TestStatusCountsEachTaskOnce(t *testing.T) {
	h := NewHistory(testJob)
	h.Apply(planned(0, 4),
		started("failed", 0), ended("failed", mrpb.AttemptReport_FAILED, 1000),
		started("revoked", 0), ended("revoked", mrpb.AttemptReport_SUCCEEDED, 2000),
		&mrpb.Record{Body: &mrpb.Record_AttemptRevoked{AttemptRevoked: new(mrpb.AttemptRevoked)}},
		started("winner", 0), ended("winner", mrpb.AttemptReport_SUCCEEDED, 100),
		started("behind", 1), started("ahead", 1))
	h.Progress("behind", &mrpb.Progress{Fraction: 0.25, Counters: read(1)})
	h.Progress("ahead", &mrpb.Progress{Fraction: 0.5, Counters: read(20)})

	status := h.Status()
	want := &mrpb.TaskCounts{Total: 4, Pending: 2, Running: 1, Succeeded: 1, FailedAttempts: 1, Progress: 1.5 / 4,
		Phases: []*mrpb.PhaseProgress{{Name: "map", Progress: 1.5 / 4}}}
	if !proto.Equal(status.Maps, want) || status.Progress != 1.5/4/3 || len(status.Running) != 2 || len(status.RecentFailures) != 1 {
		t.Errorf("the status is %v", status)
	}
	for key, want := range map[counters.Key]int64{counters.MapInputRecords: 120, counters.LaunchedMaps: 5, counters.FailedMaps: 1} {
		if got := counters.Find(status.Counters, key); got != want {
			t.Errorf("%s is %d, want %d", key.Name, got, want)
		}
	}

	h.Conclude(time.Now())
	var states []string
	for task := range h.Tasks(0, mrpb.TaskType_MAP) {
		states = append(states, task.State.String())
	}
	if !slices.Equal(states, []string{"SUCCEEDED", "KILLED", "KILLED", "KILLED"}) {
		t.Errorf("after the job has ended, its tasks are %v", states)
	}
	if got := counters.Find(h.Status().Counters, counters.MapInputRecords); got != 100 {
		t.Errorf("after the job has ended, it has read %d records, want the winner's 100", got)
	}
}

func TestResume(t *testing.T) {
	h := NewHistory(testJob)
	if _, err := h.Resume(new(mrpb.JobSpec)); err == nil {
		t.Error("a job that finished no step can be resumed")
	}
	spec := &mrpb.JobSpec{Resume: &mrpb.Resume{JobId: "older", Step: 1, Inputs: []string{"/old"}}}
	wantResume := func(step int32, inputs ...string) {
		t.Helper()
		want := &mrpb.Resume{JobId: testJob.Job(), Step: step, Inputs: inputs, EarlierJobIds: []string{"older"}}
		if got, err := h.Resume(spec); err != nil || !proto.Equal(got, want) {
			t.Errorf("Resume gave %v and %v, want %v", got, err, want)
		}
	}
	h.Apply(planned(1, 2), started("x", 0), started("y", 1), ended("y", mrpb.AttemptReport_SUCCEEDED, 0))
	wantResume(1, "/old")
	h.Apply(ended("x", mrpb.AttemptReport_SUCCEEDED, 0), finished(1))
	wantResume(2, "/x", "/y")
	h.Apply(planned(2, 0), finished(2))
	wantResume(2, "/x", "/y")
}
