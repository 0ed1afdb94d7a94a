package engine

import (
	"container/list"
	"fmt"
	"math"
	"slices"

	"github.com/weftmr/weft/api/platformpb"
)

// size is what a task needs or a worker has.
type size struct{ memoryMB, millicores int64 }

func newSize(memoryMB int, vcores float64) size {
	return size{int64(memoryMB), int64(math.Round(vcores * 1000))}
}

func sizeOf(resources *platformpb.Resources) size {
	return size{resources.GetMemoryMb(), resources.GetMillicores()}
}

func (s size) holds(other size) bool {
	return s.memoryMB >= other.memoryMB && s.millicores >= other.millicores
}

func (s size) atLeast(other size) size {
	return size{max(s.memoryMB, other.memoryMB), max(s.millicores, other.millicores)}
}

func (s size) String() string {
	return fmt.Sprintf("%d MB and %g vcores", s.memoryMB, float64(s.millicores)/1000)
}

// queue holds the tasks that wait for a worker, in one line for each size. A
// task's size must not change while it is queued.
type queue struct {
	// Largest first, since fewer workers can take those. Sizes double, so
	// there are only a few.
	lines  []*line
	length int
}

type line struct {
	size  size
	tasks list.List
	near  nearby
}

func (q *queue) line(want size) *line {
	i, found := slices.BinarySearchFunc(q.lines, want, func(l *line, want size) int {
		return int(want.memoryMB - l.size.memoryMB)
	})
	if !found {
		q.lines = slices.Insert(q.lines, i, &line{size: want, near: nearby{}})
	}
	return q.lines[i]
}

func (q *queue) pushBack(t *task) {
	t.queued = q.line(t.size).tasks.PushBack(t)
	q.line(t.size).near.add(t)
	q.length++
}

// pushFront is for retries: a task that will never succeed should say so soon.
func (q *queue) pushFront(t *task) {
	q.remove(t)
	t.queued = q.line(t.size).tasks.PushFront(t)
	q.line(t.size).near.add(t)
	q.length++
}

func (q *queue) remove(t *task) {
	if t.queued != nil {
		q.line(t.size).tasks.Remove(t.queued)
		q.line(t.size).near.remove(t)
		t.queued = nil
		q.length--
	}
}

// next returns the task that a worker should run, or nil if it can run none.
func (q *queue) next(w *worker) *task {
	for _, l := range q.lines {
		first := l.tasks.Front()
		if first == nil || !w.size.holds(l.size) {
			continue
		}
		// A retry comes before locality.
		if near := l.near.first(w); near != nil && first.Value.(*task).launched == 0 {
			return near
		}
		// Leave a task that fared badly on this node to another, if there is
		// something else to do.
		if first.Value.(*task).unlucky == w.node && first.Next() != nil {
			first = first.Next()
		}
		return first.Value.(*task)
	}
	return nil
}

// largest returns a task of the greatest size, or nil.
func (q *queue) largest() *task {
	for _, l := range q.lines {
		if first := l.tasks.Front(); first != nil {
			return first.Value.(*task)
		}
	}
	return nil
}
