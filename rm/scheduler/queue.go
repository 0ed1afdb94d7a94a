package scheduler

import "container/heap"

// queue orders the applications that want something: the least dominant share
// first, and among equals the one served longest ago. It is all that allocate
// knows of fairness.
type queue struct{ apps appHeap }

const notQueued = -1

// first returns nil if the queue is empty.
func (q *queue) first() *application {
	if len(q.apps) == 0 {
		return nil
	}
	return q.apps[0]
}

// put adds an application, or moves one whose share or turn has changed.
func (q *queue) put(a *application) {
	if a.position == notQueued {
		heap.Push(&q.apps, a)
	} else {
		heap.Fix(&q.apps, a.position)
	}
}

func (q *queue) remove(a *application) {
	if a.position != notQueued {
		heap.Remove(&q.apps, a.position)
	}
}

// reorder follows a change to every share.
func (q *queue) reorder() { heap.Init(&q.apps) }

type appHeap []*application

func (h appHeap) Len() int { return len(h) }

func (h appHeap) Less(i, j int) bool {
	if h[i].share != h[j].share {
		return h[i].share < h[j].share
	}
	return h[i].turn < h[j].turn
}

func (h appHeap) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].position, h[j].position = i, j
}

func (h *appHeap) Push(x any) {
	a := x.(*application)
	a.position = len(*h)
	*h = append(*h, a)
}

func (h *appHeap) Pop() any {
	last := len(*h) - 1
	a := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	a.position = notQueued
	return a
}
