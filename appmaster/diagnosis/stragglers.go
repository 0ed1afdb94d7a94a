package diagnosis

import (
	"fmt"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	slowRatio = 3
	minDelay  = 5 * time.Second
	// minSlowOnNode is how many stragglers a node must have before it is suspect.
	minSlowOnNode = 3
)

var speculation = map[mrpb.TaskType]settings.Setting[bool]{mrpb.TaskType_MAP: settings.MapSpeculative, mrpb.TaskType_REDUCE: settings.ReduceSpeculative}

// worked leaves out the time that a reducer spent waiting for maps.
func (e *exam) worked(stage journal.Stage, run journal.Run) time.Duration {
	return min(run.Took(e.now), max(run.End(e.now).Sub(stage.Ready(e.now)), 0))
}

// norm is what a stage's successful attempts are like.
type norm struct {
	known bool
	took  time.Duration
	bytes int64
}

// hadHeadStart tells the reducers that could copy while maps ran. They are compared only with each other.
func (e *exam) hadHeadStart(stage journal.Stage, run journal.Run) bool {
	return run.Start().Before(stage.Ready(e.now))
}

func (e *exam) normOf(stage journal.Stage, headStart bool) norm {
	var times []time.Duration
	var sizes []int64
	for _, run := range stage.Runs {
		if run.State() == mrpb.AttemptReport_SUCCEEDED && e.hadHeadStart(stage, run) == headStart {
			times, sizes = append(times, e.worked(stage, run)), append(sizes, run.InputBytes())
		}
	}
	if len(times) == 0 {
		return norm{}
	}
	return norm{true, median(times), median(sizes)}
}

// lags allows an attempt more time for more input.
func (n norm) lags(took time.Duration, run journal.Run) bool {
	if !n.known || took < n.took+minDelay {
		return false
	}
	return took.Seconds() >= slowRatio*n.took.Seconds()*max(float64(run.InputBytes())/float64(max(n.bytes, 1)), 1)
}

func (e *exam) stragglers(stage journal.Stage) {
	early, late := e.normOf(stage, true), e.normOf(stage, false)
	normFor := func(run journal.Run) norm {
		if e.hadHeadStart(stage, run) {
			return early
		}
		return late
	}
	var slow []journal.Run
	for _, run := range stage.Runs {
		spare, doubled := run.Spare()
		switch state := run.State(); {
		case e.explained[run.Id] || run.Speculative:
		case doubled && (state == mrpb.AttemptReport_RUNNING || state == mrpb.AttemptReport_KILLED && spare.Stands()),
			(state == mrpb.AttemptReport_RUNNING || state == mrpb.AttemptReport_SUCCEEDED) && normFor(run).lags(e.worked(stage, run), run):
			slow = append(slow, run)
		}
	}
	if len(slow) == 0 {
		return
	}
	worst, onNode := slow[0], map[string]int{}
	for _, run := range slow {
		if onNode[run.NodeId]++; e.worked(stage, run) > e.worked(stage, worst) {
			worst = run
		}
	}
	finding := e.straggler(stage, worst)
	if normal := normFor(worst); normal.known {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("The median %s took %s for %s.",
			nouns[stage.Type], console.Duration(normal.took), console.Bytes(normal.bytes)))
	}
	if len(slow) > 1 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s lagged, %d of them on that node.",
			console.Count(int64(len(slow)), "attempt"), onNode[worst.NodeId]))
	}
	if isSlowNode(stage, worst.NodeId, onNode[worst.NodeId], len(slow)) {
		finding.Kind, finding.Title = api.BadNodeFinding, "Node "+worst.NodeId+" is slow"
		finding.Advice = nodeAdvice("its load, disks and network", worst.NodeId)
	}
	e.find(finding)
}

// isSlowNode needs most of the node's attempts to lag, and most that lag to be the node's.
func isSlowNode(stage journal.Stage, node string, slowThere, slow int) bool {
	there := 0
	for _, run := range stage.Runs {
		if run.NodeId == node {
			there++
		}
	}
	return slowThere >= minSlowOnNode && 2*slowThere > there && 4*slowThere >= 3*slow && there < len(stage.Runs)
}

func (e *exam) straggler(stage journal.Stage, run journal.Run) api.Finding {
	finding := api.Finding{
		Kind: api.StragglerFinding, Attempt: run.Id, Title: capitalize(name(run)) + " is a straggler",
		Evidence: []string{fmt.Sprintf("It ran on node %s for %s, with %s of input.",
			run.NodeId, console.Duration(e.worked(stage, run)), console.Bytes(run.InputBytes()))},
		Advice: "Its input may hold records that are slow to process. Read its log, or profile the job with `-D " + settings.Profile.Key + "=true`.",
	}
	spare, doubled := run.Spare()
	switch setting := speculation[stage.Type]; {
	case doubled && spare.State() == mrpb.AttemptReport_SUCCEEDED:
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("A second attempt, on node %s, finished first, in %s.", spare.NodeId, console.Duration(spare.Took(e.now))))
		finding.Advice = "The input was not the cause. Look in the slow attempt's log for what it waited on, and check its node."
	case doubled:
		finding.Evidence = append(finding.Evidence, "A second attempt was started on node "+spare.NodeId+".")
	case !setting.Get(stage.Plan.Conf):
		finding.Advice = "Set `-D " + setting.Key + "=true`, so that a second attempt can overtake a slow one."
	}
	return finding
}
