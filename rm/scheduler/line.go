package scheduler

import "container/heap"

// claim is the standing of an application in its queue, or of a queue among
// its siblings: by tier, then by the least share, then by the earliest turn.
type claim struct {
	tier  int32
	share float64
	turn  uint64
	// position counts from 1, and is 0 outside the line.
	position int
	// One of these is set.
	app   *application
	queue *queue
}

func (c *claim) before(o *claim) bool {
	switch {
	case c.tier != o.tier:
		return c.tier > o.tier
	case c.share != o.share:
		return c.share < o.share
	}
	return c.turn < o.turn
}

// line is a heap of the claims that want something.
type line []*claim

// set adds a claim, moves it or takes it out.
func (l *line) set(c *claim, waits bool) {
	switch {
	case waits && c.position == 0:
		heap.Push(l, c)
	case waits:
		heap.Fix(l, c.position-1)
	case c.position != 0:
		heap.Remove(l, c.position-1)
	}
}

func (l line) Len() int           { return len(l) }
func (l line) Less(i, j int) bool { return l[i].before(l[j]) }

func (l line) Swap(i, j int) {
	l[i], l[j] = l[j], l[i]
	l[i].position, l[j].position = i+1, j+1
}

func (l *line) Push(x any) {
	c := x.(*claim)
	*l = append(*l, c)
	c.position = len(*l)
}

func (l *line) Pop() any {
	last := len(*l) - 1
	c := (*l)[last]
	(*l)[last], *l = nil, (*l)[:last]
	c.position = 0
	return c
}
