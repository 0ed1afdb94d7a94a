package taskhost

import (
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/program"
)

const meterInterval = time.Second

// meter adds to an attempt's reports what its processes have used so far. It
// measures from outside, so that an attempt that hangs or spins shows it too.
type meter struct {
	program.Umbilical

	// mu is held while reporting, which keeps the reports in order.
	mu    sync.Mutex
	last  *mrpb.Progress
	used  container.Usage
	timer *time.Timer
}

func (m *meter) start(pid func() int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.timer = time.AfterFunc(meterInterval, func() { m.note(container.UsageOf(pid())) })
}

// stop returns once no report can follow.
func (m *meter) stop() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer != nil {
		m.timer.Stop()
		m.timer = nil
	}
}

func (m *meter) note(now container.Usage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.timer == nil {
		return
	}
	m.timer.Reset(meterInterval)
	if used := (container.Usage{CPU: max(m.used.CPU, now.CPU), PeakBytes: max(m.used.PeakBytes, now.PeakBytes)}); used != m.used {
		m.used = used
		m.send(true)
	}
}

func (m *meter) Report(progress *mrpb.Progress) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.last = progress
	m.send(false)
}

// send leaves last as it is, since a crashed attempt's result is made from it.
func (m *meter) send(repeated bool) {
	report := proto.CloneOf(m.last)
	report.Repeated = repeated
	if m.used != (container.Usage{}) {
		var all counters.Set
		all.AddAll(report.Counters)
		all.Get(counters.CPUMilliseconds).Add(m.used.CPU.Milliseconds())
		all.Get(counters.PhysicalMemoryBytes).Add(m.used.PeakBytes)
		report.Counters = all.Snapshot()
	}
	m.Umbilical.Report(report)
}
