package task

import (
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/program"
)

const (
	reportInterval = 100 * time.Millisecond
	maxStatusBytes = 512
)

// progress is what the attempt's goroutines leave for its reporter.
type progress struct {
	mu       sync.Mutex
	phase    string
	fraction float64
	status   string
	position *mrpb.Position
	heavy    []*mrpb.HeavyKey
	// alive shows work that changed nothing above.
	alive bool
	// wake asks for a report ahead of the next tick.
	wake chan struct{}
}

// setPhase says how much of a phase is done. It may be called from any goroutine.
func (a *Attempt) setPhase(phase program.Phase, fraction float64) {
	p := &a.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.phase != phase.Name {
		select {
		case p.wake <- struct{}{}:
		default:
		}
	}
	p.phase, p.fraction, p.alive = phase.Name, phase.Overall(fraction), true
}

func (a *Attempt) notePosition() {
	a.progress.mu.Lock()
	defer a.progress.mu.Unlock()
	a.progress.position = a.position()
}

func (a *Attempt) noteHeavyKeys(keys []*mrpb.HeavyKey) {
	a.progress.mu.Lock()
	defer a.progress.mu.Unlock()
	a.progress.heavy = keys
}

// SetStatus may be called from any goroutine, and counts as progress.
func (a *Attempt) SetStatus(status string) {
	a.progress.mu.Lock()
	defer a.progress.mu.Unlock()
	a.progress.status, a.progress.alive = clip(status, maxStatusBytes), true
}

// KeepAlive counts as progress. It may be called from any goroutine.
func (a *Attempt) KeepAlive() {
	a.progress.mu.Lock()
	defer a.progress.mu.Unlock()
	a.progress.alive = true
}

// reportTo reports whenever something has changed, so that silence means a hang.
func (a *Attempt) reportTo(umbilical program.Umbilical) (stop func()) {
	a.progress.wake = make(chan struct{}, 1)
	var reporter sync.WaitGroup
	reporter.Go(func() {
		ticker := time.NewTicker(reportInterval)
		defer ticker.Stop()
		var last *mrpb.Progress
		for {
			select {
			case <-a.Done():
				return
			case <-ticker.C:
				a.due.Store(true)
				a.heap.sample()
			case <-a.progress.wake:
			}
			if report, alive := a.takeReport(); alive || !proto.Equal(report, last) {
				last = report
				umbilical.Report(proto.CloneOf(report))
			}
		}
	})
	return reporter.Wait
}

func (a *Attempt) takeReport() (report *mrpb.Progress, alive bool) {
	p := &a.progress
	p.mu.Lock()
	defer p.mu.Unlock()
	alive, p.alive = p.alive, false
	return &mrpb.Progress{
		Phase: p.phase, Fraction: p.fraction, Status: p.status, Position: p.position, Counters: a.Counters.Snapshot(),
		HeavyKeys: p.heavy,
	}, alive
}
