package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/settings"
)

func TestDiagnosticsGiveTheFirstFailure(t *testing.T) {
	h := start(t, 1, 1, nil)
	h.grant("a")
	h.finish("m0_0", &mrpb.Result{Failure: &mrpb.Failure{
		Message: "panic: boom", Detail: "main.go:12", Position: &mrpb.Position{Path: "/in", Offset: 42},
	}})
	h.fail("m0_1", "later")
	h.fail("m0_2", "later")
	h.grant("b")
	h.fail("m0_3", "later")
	h.wantFailure("task_1_0001_m_000000 failed 4 times: panic: boom", "/in at offset 42", "main.go:12")
}

func TestReducersHaveTheirOwnMaximum(t *testing.T) {
	h := start(t, 1, 1, settings.Conf{settings.ReduceMaxAttempts.Key: "1"})
	h.grant("a")
	h.fail("m0_0", "forgiven")
	h.succeed("m0_1")
	h.fail("r0_0", "fatal")
	h.wantFailure("fatal")
}

func TestPermanentFailureEndsTheJob(t *testing.T) {
	h := start(t, 2, 0, nil)
	h.grant("a", "b")
	h.finish("m0_0", &mrpb.Result{Failure: &mrpb.Failure{Message: "/in has changed", Permanent: true}})
	h.wantFailure("/in has changed")
}

func TestLossesHaveTheirOwnAllowance(t *testing.T) {
	h := start(t, 1, 0, settings.Conf{settings.MapMaxAttempts.Key: "1"})
	for i := range maxLosses {
		h.grant("a")
		h.exit(fmt.Sprint("m0_", i), platformpb.ContainerExit_LOST)
	}
	h.wantFailure(fmt.Sprintf("was lost %d times", maxLosses))
}

func TestANodeThatCannotReachTheAppMasterIsAvoidedAtNoCost(t *testing.T) {
	h := start(t, 1, 0, settings.Conf{settings.MapMaxAttempts.Key: "1", settings.NodeMaxFailures.Key: "1"})
	h.grant("a")
	h.send(Unreachable{&platformpb.ContainerExit{ContainerId: h.launch("m0_0").Worker}})
	if avoided := h.demand.AvoidNodes; !slices.Equal(avoided, []string{"a"}) {
		t.Errorf("avoiding %v, want a", avoided)
	}
	h.grant("b")
	h.succeed("m0_1")
	h.wantFinished()
}

func TestAnAppMasterCutOffFromAllOtherNodesAvoidsThemAll(t *testing.T) {
	h := start(t, 1, 0, settings.Conf{settings.NodeMaxFailures.Key: "1"})
	h.send(ClusterChanged{&platformpb.ClusterView{Nodes: 3, LargestNode: &platformpb.Resources{MemoryMb: 8192, Millicores: 4000}}})
	for i, node := range []string{"a", "b"} {
		h.grant(node)
		h.send(Unreachable{&platformpb.ContainerExit{ContainerId: h.launch(fmt.Sprint("m0_", i)).Worker}})
	}
	if avoided := h.demand.AvoidNodes; !slices.Equal(avoided, []string{"a", "b"}) {
		t.Errorf("avoiding %v, want a and b", avoided)
	}
}

func TestOutOfMemoryGrows(t *testing.T) {
	for largestMB, want := range map[int64][]string{
		8192: {"1x2048", "1x4096", "raise mapreduce.map.memory.mb"},
		3000: {"1x2048", "1x3000", "no node has room"},
	} {
		h := start(t, 1, 0, settings.Conf{settings.MapMaxAttempts.Key: "1"})
		h.cluster(4, largestMB)
		for i := range 3 {
			h.grant("a")
			h.exit(fmt.Sprint("m0_", i), platformpb.ContainerExit_OUT_OF_MEMORY)
			if i < 2 {
				h.wantAsks(want[i])
			}
		}
		h.wantFailure("out of memory", want[2])
		if notes := h.history.Status().Notes; len(notes) != 2 || !strings.Contains(notes[0], "retried with 2048 MB") {
			t.Errorf("the notes are %q", notes)
		}
	}
}

func TestGrowthIsTakenBackWhenTheClusterShrinks(t *testing.T) {
	h := start(t, 1, 0, nil)
	h.grant("a")
	h.exit("m0_0", platformpb.ContainerExit_OUT_OF_MEMORY)
	h.cluster(3, 1500)
	h.wait(2 * relentAfter)
	h.wantAsks("1x1500")
}

func TestBlacklistSparesHalfTheCluster(t *testing.T) {
	h := start(t, 3, 0, settings.Conf{settings.NodeMaxFailures.Key: "1"})
	h.grant("a", "b", "c")
	h.fail("m0_0", "x")
	h.fail("m1_0", "x")
	h.fail("m2_0", "x")
	if avoided := h.demand.AvoidNodes; !slices.Equal(avoided, []string{"a", "b"}) {
		t.Errorf("avoiding %v, want a and b", avoided)
	}
	h.exit(h.runningNames()[0], platformpb.ContainerExit_LOST)
	h.wait(2 * relentAfter)
	if avoided := h.demand.AvoidNodes; len(avoided) > 0 {
		t.Errorf("avoiding %v, though the other nodes give nothing", avoided)
	}
}

func TestTimeoutSparesAWaitingReducer(t *testing.T) {
	h := start(t, 2, 1, settings.Conf{
		settings.TaskTimeoutMS.Key: "2000", settings.ReduceMaxAttempts.Key: "1", settings.MapSpeculative.Key: "false",
	})
	h.grant("a", "b")
	h.succeed("m0_0")
	h.wait(time.Minute, func() { h.report("m1_0", "map", 0.5) })
	h.succeed("m1_0")
	h.wait(2 * time.Second)
	h.wantRunning("r0_0")
	h.wait(TickInterval)
	h.wantFailure("no progress for 2s", settings.TaskTimeoutMS.Key)
}

func TestARepeatedReportIsNoSignOfLife(t *testing.T) {
	h := start(t, 1, 0, settings.Conf{settings.TaskTimeoutMS.Key: "2000", settings.MapMaxAttempts.Key: "1", settings.MapSpeculative.Key: "false"})
	h.grant("a")
	h.report("m0_0", "map", 0.5)
	h.wait(2*time.Second, func() { h.send(Progressed{h.id("m0_0"), &mrpb.Progress{Phase: "map", Fraction: 0.5, Repeated: true}}) })
	h.wait(TickInterval)
	h.wantFailure("no progress for 2s")
}

func TestOwnPauseIsNotHeldAgainstAttempts(t *testing.T) {
	h := start(t, 1, 0, nil)
	h.grant("a")
	h.wait(time.Second)
	h.now = h.now.Add(time.Hour)
	h.wait(time.Second)
	h.wantRunning("m0_0")
	h.wantAsks("1x1024")
}

func TestBadRecordsAddUpOverWinners(t *testing.T) {
	skipped := func(n int64) *mrpb.Result {
		return &mrpb.Result{Counters: []*mrpb.Counter{{Group: counters.BadRecords.Group, Name: counters.BadRecords.Name, Value: n}}}
	}
	h := start(t, 3, 1, settings.Conf{settings.MaxBadRecords.Key: "5"})
	h.grant("a", "b", "b")
	h.finish("m0_0", skipped(3))
	h.send(NodeLost{"a"})
	h.grant("b")
	h.finish("m0_1", skipped(3))
	h.finish("m1_0", skipped(2))
	h.finish("m2_0", skipped(1))
	h.wantFailure("at least 6 bad records", "allows 5")
}
