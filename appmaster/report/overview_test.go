package report

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/mrruntime/counters"
)

const megabyte = 1 << 20

// story is a history that a test makes up. Times are in seconds.
type story struct{ *journal.History }

func newStory(reducers int32, splitBytes ...int64) story {
	plan := &mrpb.Plan{Reducers: reducers, StepNames: []string{"only"}}
	for _, bytes := range splitBytes {
		plan.Splits = append(plan.Splits, &mrpb.Split{Ranges: []*mrpb.Range{{Path: "/in.gz", Length: bytes}}})
	}
	s := story{journal.NewHistory(api.AppID{})}
	s.Apply(&mrpb.Record{Body: &mrpb.Record_StepPlanned{StepPlanned: &mrpb.StepPlanned{Plan: plan}}})
	return s
}

// run leaves the attempt running if that is its state.
func (s story) run(kind mrpb.TaskType, task, node, from, to int, state mrpb.AttemptReport_State, shuffled int64) story {
	started := &mrpb.AttemptStarted{Id: fmt.Sprint(s.Size()), Type: kind, Task: int32(task), NodeId: fmt.Sprint(node), MemoryMb: 1024}
	s.Apply(&mrpb.Record{UnixMs: int64(from) * 1000, Body: &mrpb.Record_AttemptStarted{AttemptStarted: started}})
	if key := counters.ReduceShuffleBytes; state != mrpb.AttemptReport_RUNNING {
		result := &mrpb.Result{Counters: []*mrpb.Counter{{Group: key.Group, Name: key.Name, Value: shuffled}}}
		s.Apply(&mrpb.Record{UnixMs: int64(to) * 1000, Body: &mrpb.Record_AttemptEnded{AttemptEnded: &mrpb.AttemptEnded{Id: started.Id, State: state, Result: result}}})
	}
	return s
}

func (s story) maps(seconds ...int) story {
	for task, took := range seconds {
		s.run(mrpb.TaskType_MAP, task, task, 0, took, mrpb.AttemptReport_SUCCEEDED, 0)
	}
	return s
}

func (s story) reducer(task, from, to int, bytes int64) story {
	return s.run(mrpb.TaskType_REDUCE, task, task, from, to, mrpb.AttemptReport_SUCCEEDED, bytes)
}

func (s story) at(second int64) *Overview {
	return Overlook(&api.Job{State: api.Running}, s.History, time.Unix(second, 0))
}

func TestOnlyWhatMattersIsAFinding(t *testing.T) {
	for name, test := range map[string]struct {
		story story
		want  []api.FindingKind
	}{
		"short maps that differ a lot":       {newStory(0, 9, 9, 9).maps(1, 1, 5), nil},
		"long maps that differ a little":     {newStory(0, 9, 9, 9).maps(100, 100, 250), nil},
		"a map that is slow for its size":    {newStory(0, 9, 9, 9).maps(10, 10, 40), []api.FindingKind{api.StragglerFinding}},
		"a map that is slow by its size":     {newStory(0, 9, 9, 20).maps(10, 10, 40), nil},
		"a file that cannot be split":        {newStory(0, megabyte, megabyte, 50*megabyte).maps(1, 1, 50), []api.FindingKind{api.SkewFinding}},
		"a reducer that waited for the maps": {newStory(2, 9).maps(100).reducer(0, 1, 101, 9).reducer(1, 101, 102, 9), nil},
		"a later reducer with all to copy":   {newStory(3, 9).maps(100).reducer(0, 1, 101, 9).reducer(1, 1, 101, 9).reducer(2, 101, 130, 9), nil},
		"a reducer that lags its wave":       {newStory(2, 9).maps(100).reducer(0, 1, 101, 9).reducer(1, 1, 130, 9), []api.FindingKind{api.StragglerFinding}},
		"tiny reducers that are uneven":      {newStory(2, 9).maps(1).reducer(0, 1, 2, 0).reducer(1, 1, 2, 999), nil},
		"skew, which explains the slowness":  {newStory(2, 9).maps(1).reducer(0, 1, 2, megabyte).reducer(1, 1, 99, 2*3*megabyte), []api.FindingKind{api.SkewFinding}},
		"one reducer for a great deal":       {newStory(1, 9).maps(1).reducer(0, 1, 99, 4096*megabyte), []api.FindingKind{api.SkewFinding}},
	} {
		var got []api.FindingKind
		for _, finding := range test.story.at(1000).Findings {
			got = append(got, finding.Kind)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

func TestTimeLeftFollowsThePace(t *testing.T) {
	stages := newStory(1, 100, 100, 100, 100).maps(10).run(mrpb.TaskType_MAP, 1, 0, 10, 0, mrpb.AttemptReport_RUNNING, 0).at(10).Stages
	if maps := stages[0]; maps.Left != 30*time.Second || maps.Bytes != 100 || stages[1].Left != 0 {
		t.Errorf("got %+v", stages)
	}
}

func TestALargeJobHasASmallOverviewThatHidesNoFailure(t *testing.T) {
	const maps, nodes = 20_000, 50
	s := newStory(1000, make([]int64, maps)...).run(mrpb.TaskType_MAP, 7, nodes-1, 5, 6, mrpb.AttemptReport_FAILED, 0)
	s.run(mrpb.TaskType_MAP, 7, nodes-1, 9, 10, mrpb.AttemptReport_FAILED, 0)
	for task := range maps {
		s.run(mrpb.TaskType_MAP, task, task%nodes, task/200, task/200+1, mrpb.AttemptReport_SUCCEEDED, 0)
	}
	overview := s.reducer(999, 100, 101, 42).at(101)
	var bars, attempts, failed int
	for _, node := range overview.Timeline.Nodes {
		for _, bar := range node.Bars {
			if bars++; bar.Kind == MapBar {
				attempts += bar.Attempts
			} else if bar.Kind == FailedBar {
				failed += int((bar.To - bar.From).Seconds())
			}
		}
	}
	if hidden := overview.Timeline.Hidden; bars > maxBars || failed != 2 || attempts != maps/nodes*maxNodes || hidden == 0 {
		t.Errorf("%d bars stand for %d maps and %d s of failures, with %d nodes hidden", bars, attempts, failed, hidden)
	}
	if last := overview.Reducers[len(overview.Reducers)-1]; len(overview.Reducers) != maxReducerBars || last.Last != 999 || last.Bytes != 42 {
		t.Errorf("the last of %d reducers' bars is %+v", len(overview.Reducers), last)
	}
	tasks, total := Select(s.History, Selection{Retried: true, Limit: 10})
	if total != 1 || tasks[0].Index != 7 {
		t.Errorf("%d tasks were retried: %+v", total, tasks)
	}
}
