package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/appmaster/journal"
)

const (
	maxNodes = 32
	maxLanes = 64
	// With more attempts than maxBars, neighbours of a kind share a bar, and
	// each kind has about sharedBars of them.
	maxBars    = 1000
	sharedBars = 400
)

// Timeline shows when and where attempts ran.
type Timeline struct {
	Start  time.Time
	Length time.Duration
	Nodes  []TimelineNode
	// Hidden counts the nodes left out, which are those where the least went wrong.
	Hidden int
}

// TimelineNode has a lane for each attempt that ran at the same time, as far as there is room.
type TimelineNode struct {
	ID    string
	Lanes int
	// Bars are in order of kind, so that trouble is drawn on top.
	Bars []Bar
}

// BarKind is what the timeline tells apart.
type BarKind int

// The kinds of bar.
const (
	MapBar BarKind = iota
	ReduceBar
	SpeculativeBar
	KilledBar
	FailedBar
)

func (k BarKind) String() string {
	return [...]string{"map", "reduce", "speculative", "killed", "failed"}[k]
}

// Bar stands for one or more attempts. From and To count from the timeline's start.
type Bar struct {
	Kind     BarKind
	Lane     int
	From, To time.Duration
	Attempts int
	// Attempt is the first of them.
	Attempt string
	Running bool
}

func barKind(run journal.Run) BarKind {
	switch state := run.State(); {
	case state == mrpb.AttemptReport_FAILED || state == mrpb.AttemptReport_OUT_OF_MEMORY:
		return FailedBar
	case state != mrpb.AttemptReport_RUNNING && state != mrpb.AttemptReport_SUCCEEDED:
		return KilledBar
	case run.Speculative:
		return SpeculativeBar
	case run.Type == mrpb.TaskType_MAP:
		return MapBar
	}
	return ReduceBar
}

func timeline(stages []journal.Stage, now time.Time) (line Timeline) {
	if len(stages) == 0 {
		return line
	}
	line.Start = stages[0].Start
	bars, trouble, attempts := map[string][]Bar{}, map[string]int{}, 0
	for _, stage := range stages {
		for _, run := range stage.Runs {
			bar := Bar{
				Kind: barKind(run), From: run.Start().Sub(line.Start), To: run.End(now).Sub(line.Start),
				Attempts: 1, Attempt: run.Id, Running: run.State() == mrpb.AttemptReport_RUNNING,
			}
			bars[run.NodeId], line.Length = append(bars[run.NodeId], bar), max(line.Length, bar.To)
			if attempts++; bar.Kind > ReduceBar {
				trouble[run.NodeId]++
			}
		}
	}
	nodes := slices.SortedFunc(maps.Keys(bars), func(a, b string) int { return cmp.Or(trouble[b]-trouble[a], cmp.Compare(a, b)) })
	line.Hidden = max(len(nodes)-maxNodes, 0)
	nodes = nodes[:len(nodes)-line.Hidden]
	slices.Sort(nodes)

	lanes := 0
	for _, id := range nodes {
		node := TimelineNode{ID: id, Bars: bars[id]}
		node.assignLanes(maxLanes / len(nodes))
		line.Nodes, lanes = append(line.Nodes, node), lanes+node.Lanes
	}
	for i := range line.Nodes {
		node := &line.Nodes[i]
		if attempts > maxBars {
			node.share(line.Length/sharedBars*time.Duration(lanes) + 1)
		}
		slices.SortStableFunc(node.Bars, func(a, b Bar) int { return int(a.Kind - b.Kind) })
	}
	return line
}

// assignLanes puts each bar in the first lane that is free, or else in the one that will be soonest.
func (n *TimelineNode) assignLanes(limit int) {
	slices.SortFunc(n.Bars, func(a, b Bar) int { return cmp.Compare(a.From, b.From) })
	var busyUntil []time.Duration
	for i := range n.Bars {
		bar := &n.Bars[i]
		bar.Lane = slices.IndexFunc(busyUntil, func(until time.Duration) bool { return until <= bar.From })
		if bar.Lane < 0 && len(busyUntil) < limit {
			bar.Lane, busyUntil = len(busyUntil), append(busyUntil, 0)
		} else if bar.Lane < 0 {
			bar.Lane = slices.Index(busyUntil, slices.Min(busyUntil))
		}
		busyUntil[bar.Lane] = max(busyUntil[bar.Lane], bar.To)
	}
	n.Lanes = len(busyUntil)
}

// share joins the bars of one lane and kind that start within a period of the first.
func (n *TimelineNode) share(period time.Duration) {
	var joined []Bar
	// latest holds one more than an index in joined.
	latest := make([][FailedBar + 1]int, n.Lanes)
	for _, bar := range n.Bars {
		at := &latest[bar.Lane][bar.Kind]
		if *at == 0 || bar.From >= joined[*at-1].From+period {
			joined = append(joined, bar)
			*at = len(joined)
			continue
		}
		shared := &joined[*at-1]
		// The time between two brief failures must not look like one long one.
		shared.To += min(max(bar.To-shared.To, 0), bar.To-bar.From)
		shared.Attempts, shared.Running = shared.Attempts+1, shared.Running || bar.Running
	}
	n.Bars = joined
}
