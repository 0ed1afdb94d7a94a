// Package pages draws the web UI. Package web routes to it, and has by then
// found out who is asking and whether they may.
//
// A page is a function from a request to a view. A view that is live is drawn
// again and again for a browser that asks for its address as an event stream.
package pages

import (
	"context"
	"net/http"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/report"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm"
)

// Jobs is what the pages need of appmaster/jobs, which documents it.
type Jobs interface {
	Builtins() []string
	SharedRoots() []string
	Files() fileops.Volume
	Submit(ctx context.Context, user, key, requestID string, submission *api.Submission) (*api.Job, error)
	Resubmission(ctx context.Context, id string) (*api.Submission, error)
	NameOf(ctx context.Context, app *platformpb.Application) string
	Job(ctx context.Context, id string, wait time.Duration, revision string) (*api.Job, error)
	Overview(ctx context.Context, id string) (*api.Job, *report.Overview, error)
	SelectTasks(ctx context.Context, id string, wanted report.Selection) ([]api.Task, int, error)
	TaskOf(ctx context.Context, id, attemptID string) (*api.Task, *mrpb.Split, error)
	Conf(ctx context.Context, id string, step int) (map[string]string, error)
	Output(ctx context.Context, id string, lines int) (*api.Output, error)
}

// Site serves the pages of one ResourceManager.
type Site struct {
	RM    *rm.Server
	Jobs  Jobs
	Apps  *apps.Service
	Store *store.Store
}

// View is a page that is ready to be drawn.
type View struct {
	// Template names a file in templates, and Section the link in the top bar that leads to it.
	Template, Title, Section string
	// Live means that it may yet change.
	Live bool
	Data any
}

// Page makes the view that a request asks for.
type Page func(*http.Request) (*View, error)

func seeOther(w http.ResponseWriter, r *http.Request, path string) error {
	http.Redirect(w, r, path, http.StatusSeeOther)
	return nil
}
