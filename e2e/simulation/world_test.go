package simulation

import (
	"container/heap"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const (
	// Faults fall within stormLength, and every job must end by deadline.
	stormLength = 12 * time.Second
	deadline    = 20 * time.Minute
	nodeTimeout = 4 * time.Second
)

// world owns the clock and the one source of chance.
type world struct {
	t     *testing.T
	seed  uint64
	trace func(string, ...any)
	rand  *rand.Rand

	now    time.Duration
	agenda agenda
	serial int

	rm    *resourceManager
	nodes []*node
	jobs  []*job
	// seen names the kinds of thing that have happened.
	seen map[string]bool
}

func newWorld(t *testing.T, seed uint64, trace func(string, ...any)) *world {
	w := &world{t: t, seed: seed, trace: trace, rand: rand.New(rand.NewPCG(seed, 0)), seen: map[string]bool{}}
	w.rm = newResourceManager(w)
	for i := range 1 + w.rand.IntN(4) {
		n := newNode(w, fmt.Sprint("node", i))
		w.nodes = append(w.nodes, n)
		n.boot()
	}
	for i := range 1 + w.rand.IntN(3) {
		j := newJob(w, i+1)
		w.jobs = append(w.jobs, j)
		w.after(w.upTo(2*time.Second), func() { w.rm.submit(j) })
	}
	for range w.rand.IntN(7) {
		w.after(w.upTo(stormLength), w.fault)
	}
	return w
}

func (w *world) fault() {
	n, m := pick(w, w.nodes), pick(w, w.jobs).master
	switch w.rand.IntN(8) {
	case 0, 1:
		n.crash()
	case 2:
		n.reconnect()
	case 3:
		n.loseMapOutput()
	case 4:
		n.crashContainer()
	case 5:
		w.rm.failOver()
	case 6:
		if m != nil {
			m.reconnect()
		}
	case 7:
		if m != nil {
			m.container.crash()
		}
	}
}

func (w *world) run() {
	defer func() {
		if problem := recover(); problem != nil {
			w.t.Errorf("replay with -seed %d", w.seed)
			panic(problem)
		}
	}()
	for slices.ContainsFunc(w.jobs, func(j *job) bool { return !j.cleanedUp }) {
		w.require(len(w.agenda) > 0 && w.now < deadline, "a job never ends")
		next := heap.Pop(&w.agenda).(appointment)
		w.now = next.at
		next.do()
	}
	for _, n := range w.nodes {
		used, count := w.rm.scheduler.NodeUsage(n.id)
		w.require(count == 0, "%s still has %v granted after every job has ended", n.id, used)
	}
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		w.t.Fatalf("at %v: %s\nreplay with -seed %d", w.now, fmt.Sprintf(format, args...), w.seed)
	}
}

func (w *world) log(format string, args ...any) {
	if w.trace != nil {
		w.trace("%9.3f %s", w.now.Seconds(), fmt.Sprintf(format, args...))
	}
}

func (w *world) clock() time.Time { return time.UnixMilli(1_700_000_000_000).Add(w.now) }

func (w *world) after(delay time.Duration, do func()) {
	w.serial++
	heap.Push(&w.agenda, appointment{w.now + delay, w.serial, do})
}

func (w *world) upTo(limit time.Duration) time.Duration {
	return time.Duration(w.rand.Int64N(int64(limit)))
}

func (w *world) oneIn(n int) bool { return w.rand.IntN(n) == 0 }

// latency is usually short, and now and then long enough to be overtaken.
func (w *world) latency() time.Duration {
	if w.oneIn(30) {
		return w.upTo(time.Second)
	}
	return w.upTo(5 * time.Millisecond)
}

func pick[T any](w *world, from []T) T { return from[w.rand.IntN(len(from))] }

func inOrder[V any](m map[string]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

// stream delivers in order in each direction, and loses what is in flight when
// it breaks.
type stream struct {
	w      *world
	broken bool
	// When the last message in each direction arrives.
	up, down time.Duration
}

func (s *stream) send(last *time.Duration, deliver func()) {
	*last = max(*last, s.w.now+s.w.latency())
	s.w.after(*last-s.w.now, func() {
		if !s.broken {
			deliver()
		}
	})
}

// toRM lets the scheduler act after the message.
func (s *stream) toRM(deliver func()) {
	s.send(&s.up, func() {
		deliver()
		s.w.rm.schedule()
	})
}

func (s *stream) fromRM(deliver func()) { s.send(&s.down, deliver) }

type appointment struct {
	at     time.Duration
	serial int
	do     func()
}

// agenda is a heap.
type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a *agenda) Push(x any)   { *a = append(*a, x.(appointment)) }

func (a agenda) Less(i, j int) bool {
	return a[i].at < a[j].at || a[i].at == a[j].at && a[i].serial < a[j].serial
}

func (a *agenda) Pop() any {
	last := (*a)[len(*a)-1]
	*a = (*a)[:len(*a)-1]
	return last
}
