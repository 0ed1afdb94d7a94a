package pages

import (
	"errors"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	tasksShown = 100
	linesShown = 50
	filesShown = 200
)

// pager leads through a list by position.
type pager struct {
	First, Last, Total int
	Previous, Next     string
}

// position reads a query's parameter that counts from 0.
func position(r *http.Request, name string) int {
	n, _ := strconv.ParseUint(r.URL.Query().Get(name), 10, 31) // nonsense leads to the start
	return int(n)
}

func newPager(r *http.Request, size, total int) pager {
	first := min(position(r, "page"), total)
	p := pager{First: first + 1, Last: min(first+size, total), Total: total}
	if first > 0 {
		p.Previous = withQuery(r.URL, "page", strconv.Itoa(max(first-size, 0)))
	}
	if p.Last < total {
		p.Next = withQuery(r.URL, "page", strconv.Itoa(p.Last))
	}
	return p
}

// Tasks lists a job's tasks with their attempts.
func (s *Site) Tasks(r *http.Request) (*View, error) {
	of, err := s.subject(r, "Tasks")
	if err != nil {
		return nil, err
	}
	query := r.URL.Query()
	wanted := report.Selection{
		Type: api.TaskType(query.Get("type")), State: api.State(query.Get("state")),
		Retried: query.Has("retried"), Slowest: query.Has("slowest"), First: position(r, "page"), Limit: tasksShown,
	}
	tasks, total, err := s.Jobs.SelectTasks(r.Context(), of.ID, wanted)
	return of.view("tasks", map[string]any{
		"Of": of, "Wanted": wanted, "States": states, "Tasks": tasks, "Pager": newPager(r, tasksShown, total),
	}), err
}

type counterGroup struct {
	Name     string
	Counters map[string]int64
}

// byGroup puts the job's own counters before the framework's, whose groups lose their Java packages.
func byGroup(all api.Counters) []counterGroup {
	var own, framework []counterGroup
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if strings.HasPrefix(name, "org.apache.hadoop.") {
			framework = append(framework, counterGroup{strings.TrimPrefix(path.Ext(name), "."), all[name]})
		} else {
			own = append(own, counterGroup{name, all[name]})
		}
	}
	return append(own, framework...)
}

// Counters shows a job's counters.
func (s *Site) Counters(r *http.Request) (*View, error) {
	of, err := s.subject(r, "Counters")
	if err != nil {
		return nil, err
	}
	job, err := s.Jobs.Job(r.Context(), of.ID, 0, "")
	if err != nil {
		return nil, err
	}
	return of.view("counters", map[string]any{"Of": of, "Groups": byGroup(job.Counters)}), nil
}

type setting struct{ Key, Value, Doc string }

// Configuration shows what a job was submitted with, and the settings of one of its steps.
func (s *Site) Configuration(r *http.Request) (*View, error) {
	var page struct {
		Of             subject
		Submission     *api.Submission
		Steps          []api.Step
		Step           int
		Warnings       []string
		Set, Defaulted []setting
	}
	var err error
	if page.Of, err = s.subject(r, "Configuration"); err != nil {
		return nil, err
	}
	job, err := s.Jobs.Job(r.Context(), page.Of.ID, 0, "")
	if err != nil {
		return nil, err
	}
	if page.Steps, page.Step = job.Steps, job.Step; r.URL.Query().Has("step") {
		page.Step = position(r, "step")
	}
	conf, confErr := s.Jobs.Conf(r.Context(), page.Of.ID, page.Step)
	if page.Submission, err = s.Jobs.Resubmission(r.Context(), page.Of.ID); err != nil || confErr != nil {
		return nil, errors.Join(err, confErr)
	}
	page.Warnings = settings.Conf(page.Submission.Conf).Warnings()
	known := map[string]settings.Row{}
	for _, row := range settings.Table() {
		known[row.Key] = row
	}
	for _, key := range slices.Sorted(maps.Keys(conf)) {
		list := &page.Set
		if row, isSetting := known[key]; isSetting && row.Default == conf[key] {
			list = &page.Defaulted
		}
		*list = append(*list, setting{key, quote(conf[key]), known[key].Doc})
	}
	return page.Of.view("configuration", page), nil
}

// Output shows the first lines of a job's output, and its files.
func (s *Site) Output(r *http.Request) (*View, error) {
	type file struct {
		api.FileInfo
		Name string
	}
	var page struct {
		Of     subject
		Output *api.Output
		// Missing says why there is no output, and Unlisted why its files cannot be had here.
		Missing, Unlisted string
		Files             []file
		Pager             pager
	}
	var err error
	if page.Of, err = s.subject(r, "Output"); err != nil {
		return nil, err
	}
	if page.Of.State != api.Succeeded {
		return page.Of.view("output", page), nil
	}
	if page.Output, err = s.Jobs.Output(r.Context(), page.Of.ID, linesShown); err != nil {
		page.Missing = err.Error()
		return page.Of.view("output", page), nil
	}
	err = fileops.Files{Volume: s.Jobs.Files()}.Walk(r.Context(), page.Output.Path, func(found api.FileInfo) error {
		if name := strings.TrimPrefix(found.Path, page.Output.Path+"/"); !found.IsDir && name != "_SUCCESS" {
			page.Files = append(page.Files, file{found, name})
		}
		return nil
	})
	if err != nil {
		page.Unlisted = err.Error()
	}
	page.Pager = newPager(r, filesShown, len(page.Files))
	page.Files = page.Files[page.Pager.First-1 : page.Pager.Last]
	return page.Of.view("output", page), nil
}
