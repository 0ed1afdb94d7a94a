package pages

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobs"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/rm"
)

const rowsShown = 50

var states = []api.State{api.Pending, api.Running, api.Succeeded, api.Failed, api.Killed}

// row is an application of any type. A job's ID is spelled as a job's.
type row struct {
	*api.Application
	IsJob bool
}

func (s *Site) row(ctx context.Context, app rm.Application) row {
	described := row{apps.Describe(app), app.Spec.Type == jobs.Type}
	if id, _ := api.ParseAppID(app.Id); described.IsJob {
		described.ID = id.Job()
	}
	if described.Name == "" {
		described.Name = cmp.Or(s.Jobs.NameOf(ctx, app.Application), "unnamed")
	}
	return described
}

func (s *Site) rows(ctx context.Context, page rm.Page) (rows []row, next string, err error) {
	found, next, err := s.RM.Applications(ctx, page)
	for _, app := range found {
		rows = append(rows, s.row(ctx, app))
	}
	return rows, next, err
}

// filter is what the list's form asks for.
type filter struct {
	Search, Queue, Type string
	State               api.State
}

func (s *Site) matcher(ctx context.Context, f filter) func(*platformpb.Application) bool {
	words := strings.Fields(strings.ToLower(f.Search))
	return func(app *platformpb.Application) bool {
		switch spec := app.Spec; {
		case f.State != "" && apps.State(app) != f.State,
			f.Queue != "" && !strings.HasPrefix(spec.Queue+".", f.Queue+"."),
			f.Type != "" && (f.Type == "jobs") != (spec.Type == jobs.Type):
			return false
		case len(words) == 0:
			return true
		default:
			asJob := strings.Replace(app.Id, "application", "job", 1)
			text := strings.ToLower(strings.Join(append([]string{app.Id, asJob, s.Jobs.NameOf(ctx, app), spec.User, spec.Type}, spec.Tags...), " "))
			return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
		}
	}
}

// List searches the jobs and other applications.
func (s *Site) List(r *http.Request) (*View, error) {
	var page struct {
		filter
		Filtered      bool
		States        []api.State
		Queues        []string
		Rows          []row
		Newest, Older string
	}
	query := r.URL.Query()
	page.filter = filter{query.Get("q"), query.Get("queue"), query.Get("type"), api.State(query.Get("state"))}
	page.Filtered, page.States = page.filter != filter{}, states
	for _, queue := range s.RM.QueueTree() {
		page.Queues = append(page.Queues, queue.Name)
	}
	rows, next, err := s.rows(r.Context(), rm.Page{
		After: query.Get("page"), Limit: rowsShown, Match: s.matcher(r.Context(), page.filter),
		Unfinished: page.State == api.Pending || page.State == api.Running,
	})
	if page.Rows = rows; next != "" {
		page.Older = withQuery(r.URL, "page", next)
	}
	if query.Get("page") != "" {
		page.Newest = withQuery(r.URL, "page", "")
	}
	return &View{Template: "list", Title: "Jobs", Section: "Jobs", Live: true, Data: page}, err
}
