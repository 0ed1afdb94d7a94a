package pages

import (
	"fmt"
	"strings"
	"time"

	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/console"
	"github.com/weftmr/weft/rm"
)

// Charts are laid out in percentages, so that they fit any width and their text keeps its size.

// box is a rectangle that tells of itself, and may lead to an attempt.
type box struct {
	X, Y, Width, Height   string
	Class, Title, Attempt string
}

type tick struct{ X, Label string }

func percentOf[T ~int | ~int64](part, all T) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(all, 1)))
}

// ticks divides a length of time into at most six round steps.
func ticks(length time.Duration) (marks []tick) {
	step := 24 * time.Hour * (length/(6*24*time.Hour) + 1)
	for _, round := range []time.Duration{
		12 * time.Hour, 6 * time.Hour, 2 * time.Hour, time.Hour, 30 * time.Minute, 15 * time.Minute, 10 * time.Minute, 5 * time.Minute, 2 * time.Minute, time.Minute,
		30 * time.Second, 10 * time.Second, 5 * time.Second, 2 * time.Second, time.Second,
		500 * time.Millisecond, 200 * time.Millisecond, 100 * time.Millisecond, 50 * time.Millisecond, 20 * time.Millisecond, 10 * time.Millisecond,
	} {
		if 6*round >= length {
			step = round
		}
	}
	// The last label needs room to its right.
	for at := time.Duration(0); at < length*9/10; at += step {
		marks = append(marks, tick{percentOf(at, length), strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(at.String())})
	}
	return marks
}

type timelineChart struct {
	Rows   []timelineRow
	Ticks  []tick
	Hidden int
}

type timelineRow struct {
	Node   string
	Height int
	Bars   []box
}

func drawTimeline(line report.Timeline) timelineChart {
	chart, lanes := timelineChart{Ticks: ticks(line.Length), Hidden: line.Hidden}, 1
	for _, node := range line.Nodes {
		lanes += node.Lanes
	}
	const padding = 5
	pitch := min(max(260/lanes, 7), 22)
	for _, node := range line.Nodes {
		row := timelineRow{Node: node.ID, Height: node.Lanes*pitch + 2*padding}
		for _, bar := range node.Bars {
			drawn := box{
				X: percentOf(bar.From, line.Length), Width: percentOf(max(bar.To-bar.From, line.Length/400), line.Length),
				Y: fmt.Sprint(padding + bar.Lane*pitch + 1), Height: fmt.Sprint(pitch - 2), Class: bar.Kind.String(),
				Title: fmt.Sprintf("%s: %s, %s", shortID(bar.Attempt), bar.Kind, console.Duration(bar.To-bar.From)), Attempt: bar.Attempt,
			}
			if bar.Attempts > 1 {
				drawn.Title = fmt.Sprintf("%s and %d more: %s", shortID(bar.Attempt), bar.Attempts-1, bar.Kind)
			}
			if bar.Running {
				drawn.Class += " running"
			}
			row.Bars = append(row.Bars, drawn)
		}
		chart.Rows = append(chart.Rows, row)
	}
	return chart
}

type reducerChart struct {
	Bars        []box
	Least, Most int64
	Last        int32
}

func drawReducers(bars []report.ReducerBar) *reducerChart {
	if len(bars) < 2 {
		return nil
	}
	chart := &reducerChart{Least: bars[0].Bytes, Last: bars[len(bars)-1].Last}
	for _, bar := range bars {
		chart.Least, chart.Most = min(chart.Least, bar.Bytes), max(chart.Most, bar.Bytes)
	}
	for i, bar := range bars {
		name, height := fmt.Sprint("reducer ", bar.First), max(bar.Bytes, chart.Most/100)
		if bar.Last > bar.First {
			name = fmt.Sprintf("the largest of reducers %d to %d", bar.First, bar.Last)
		}
		chart.Bars = append(chart.Bars, box{
			X: percentOf(10*i+1, 10*len(bars)), Width: percentOf(8, 10*len(bars)),
			Y: percentOf(chart.Most-height, chart.Most), Height: percentOf(height, chart.Most), Class: "reduce", Attempt: bar.Attempt,
			Title: fmt.Sprintf("%s: %s, %s", name, console.Bytes(bar.Bytes), console.Count(bar.Records, "record")),
		})
	}
	return chart
}

// usageChart is drawn in a square of 100 that is stretched to fit.
type usageChart struct {
	Name, Top, Since string
	// Used and Capacity are the points of a line.
	Used, Capacity string
}

func drawUsage(name string, usage []rm.Usage, read func(rm.Usage) (used, capacity int64), spell func(int64) string) usageChart {
	var top int64
	for _, period := range usage {
		_, capacity := read(period)
		top = max(top, capacity)
	}
	end := usage[len(usage)-1].Start.Add(rm.UsagePeriod)
	minutes := max(int(end.Sub(usage[0].Start)/time.Minute)+1, 2)
	minutes = min(minutes, int(time.Hour/time.Minute))
	x := func(at time.Time) float64 { return max(100-100*end.Sub(at).Minutes()/float64(minutes), 0) }
	var used, capacity strings.Builder
	fmt.Fprintf(&used, "%.1f,100", x(usage[0].Start))
	for _, period := range usage {
		part, all := read(period)
		from, to := x(period.Start), x(period.Start.Add(rm.UsagePeriod))
		fmt.Fprintf(&used, " %.1f,%.1f %.1f,%.1[2]f", from, 100-100*share(part, top), to)
		fmt.Fprintf(&capacity, " %.1f,%.1f %.1f,%.1[2]f", from, 100-100*share(all, top), to)
	}
	return usageChart{Name: name, Top: spell(top), Since: fmt.Sprint(minutes, " minutes ago"), Used: used.String() + " 100,100", Capacity: capacity.String()}
}
