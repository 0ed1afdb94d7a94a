package console

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/mrruntime/counters"
)

const (
	clearLine = "\r\x1b[K"
	barWidth  = 10
	// A terminal's line is redrawn often. A log gets a new one now and then.
	redrawEvery, logEvery = 100 * time.Millisecond, time.Second
)

// Progress shows how a running job is getting on.
type Progress struct {
	console *Console
	stop    chan struct{}
	drawing sync.WaitGroup

	mu  sync.Mutex
	job *api.Job
	// logged is the last plain line, and noted the notes already shown.
	logged string
	noted  map[string]bool
}

// StartProgress shows the latest status given to Update, until Stop.
func (c *Console) StartProgress() *Progress {
	p := &Progress{console: c, stop: make(chan struct{}), noted: map[string]bool{}}
	interval, draw := logEvery, p.log
	if c.columns() > 0 {
		interval, draw = redrawEvery, p.redraw
	}
	p.drawing.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-ticks:
				p.withJob(draw)
			case <-p.stop:
				p.withJob(p.log)
				return
			}
		}
	})
	return p
}

// Update replaces the status.
func (p *Progress) Update(job *api.Job) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.job = job
	for _, note := range job.Notes {
		if !p.noted[note] {
			p.noted[note] = true
			p.console.Notef("Note: %s", note)
		}
	}
}

// Stop leaves the last status as a plain line.
func (p *Progress) Stop() {
	close(p.stop)
	p.drawing.Wait()
}

func (p *Progress) withJob(draw func(*api.Job)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.job != nil {
		draw(p.job)
	}
}

func (p *Progress) log(job *api.Job) {
	if line := progressLine(job, false); line != p.logged {
		p.logged = line
		p.console.Notef("%s", line)
	}
}

func (p *Progress) redraw(job *api.Job) {
	p.console.drawLive(fmt.Sprintf("%v  %s", Elapsed(job).Round(time.Second), progressLine(job, true)))
}

// drawLive replaces a terminal's last line.
func (c *Console) drawLive(text string) {
	line := []rune(Harmless(oneLine(text)))
	// A line that wrapped could not be drawn over.
	line = line[:min(len(line), max(c.columns()-1, 0))]
	c.mu.Lock()
	defer c.mu.Unlock()
	fmt.Fprint(c.err, clearLine, string(line))
	c.live = true
}

func bar(fraction float64) string {
	filled := min(max(int(fraction*barWidth), 0), barWidth)
	return strings.Repeat("█", filled) + strings.Repeat("░", barWidth-filled)
}

func progressLine(job *api.Job, bars bool) string {
	var parts []string
	if len(job.Steps) > 1 {
		parts = append(parts, fmt.Sprintf("step %d of %d (%s)", job.Step+1, len(job.Steps), job.Steps[job.Step].Name))
	}
	phase := func(name string, fraction float64, tasks api.TaskCounts) {
		if bars {
			name += " " + bar(fraction)
		}
		parts = append(parts, fmt.Sprintf("%s %s (%d/%d)", name, Percent(fraction), tasks.Succeeded, tasks.Total))
	}
	switch {
	case len(job.Steps) > 0:
		phase("map", job.MapProgress, job.Maps)
		if job.Reduces.Total > 0 {
			phase("reduce", job.ReduceProgress, job.Reduces)
		}
	case job.State == api.Running:
		parts = append(parts, "planning")
	default:
		parts = append(parts, "not started")
	}
	if failed := counter(job, counters.FailedMaps) + counter(job, counters.FailedReduces); failed > 0 {
		parts = append(parts, Count(failed, "failed attempt"))
	}
	// A job that is getting on is nearly always waiting for more containers too.
	if job.Waiting != "" && job.Maps.Running+job.Reduces.Running == 0 {
		parts = append(parts, job.Waiting)
	}
	return strings.Join(parts, "  ")
}

func counter(job *api.Job, key counters.Key) int64 { return job.Counters[key.Group][key.Name] }
