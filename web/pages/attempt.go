package pages

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/counters"
)

const (
	logBytesShown = 64 << 10
	logsShown     = 200
	rangesShown   = 20
)

// logTail is the end of a log. Its Bytes are zero if nothing was written.
type logTail struct {
	api.Log
	Job, Text string
	Cut       bool
}

func (s *Site) logTail(r *http.Request, of subject, id string) (*logTail, error) {
	logs, err := s.Apps.Logs(r.Context(), of.ID)
	at := slices.IndexFunc(logs, func(log api.Log) bool { return log.ID == id })
	if at < 0 {
		return &logTail{Log: api.Log{ID: id}}, err
	}
	tail := &logTail{Log: logs[at], Job: of.ID, Cut: logs[at].Bytes > logBytesShown}
	log, err := s.Apps.OpenLog(r.Context(), of.ID, id, max(tail.Bytes-logBytesShown, 0))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	text, err := io.ReadAll(io.LimitReader(log, logBytesShown))
	tail.Text = string(text)
	if _, wholeLines, _ := strings.Cut(tail.Text, "\n"); tail.Cut && wholeLines != "" {
		tail.Text = wholeLines
	}
	return tail, err
}

// Attempt shows one attempt at a task.
func (s *Site) Attempt(r *http.Request) (*View, error) {
	var page struct {
		Of subject
		api.Attempt
		Task       *api.Task
		Groups     []counterGroup
		PeakBytes  int64
		CPU        time.Duration
		Ranges     []*mrpb.Range
		MoreRanges int
		Log        *logTail
	}
	id := mux.Vars(r)["attempt"]
	var err error
	if page.Of, err = s.subject(r, "Tasks"); err != nil {
		return nil, err
	}
	task, split, err := s.Jobs.TaskOf(r.Context(), page.Of.ID, id)
	if err != nil {
		return nil, err
	}
	page.Task, page.Attempt = task, task.Attempts[slices.IndexFunc(task.Attempts, func(a api.Attempt) bool { return a.ID == id })]
	count := func(key counters.Key) int64 { return page.Counters[key.Group][key.Name] }
	page.Groups, page.PeakBytes = byGroup(page.Counters), count(counters.PhysicalMemoryBytes)
	page.CPU = time.Duration(count(counters.CPUMilliseconds)) * time.Millisecond
	if ranges := split.GetRanges(); page.Of.Owner {
		page.Ranges, page.MoreRanges = ranges[:min(len(ranges), rangesShown)], max(len(ranges)-rangesShown, 0)
		page.Log, err = s.logTail(r, page.Of, id)
	}
	return page.Of.view("attempt", page), err
}

// Logs lists an application's logs.
func (s *Site) Logs(r *http.Request) (*View, error) {
	of, err := s.subject(r, "Logs")
	if err != nil {
		return nil, err
	}
	logs, err := s.Apps.Logs(r.Context(), of.ID)
	pager := newPager(r, logsShown, len(logs))
	return of.view("logs", map[string]any{"Of": of, "Logs": logs[pager.First-1 : pager.Last], "Pager": pager}), err
}

// Log follows one log.
func (s *Site) Log(r *http.Request) (*View, error) {
	of, err := s.subject(r, "Logs")
	if err != nil {
		return nil, err
	}
	tail, err := s.logTail(r, of, mux.Vars(r)["log"])
	return of.view("log", map[string]any{"Of": of, "Log": tail}), err
}
