// Package apps is applications of any type as a ResourceManager's clients see
// them. It knows nothing of MapReduce, and keeps only a cache.
package apps

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/nm"
	"github.com/weftmr/weft/rm"
)

// Service works on the leading member, for the user of each call's context.
// Its refusals are *api.Error, or rm's errors.
type Service struct {
	rm   *rm.Server
	logs *nm.LogReader

	// lastLogs is the latest listing of logs. It spares a client that reads
	// them all from a listing for each.
	lastLogs atomic.Pointer[map[string]nm.LogFile]
}

// New returns a Service.
func New(server *rm.Server, logs *nm.LogReader) *Service { return &Service{rm: server, logs: logs} }

// Find takes an application's ID, or the same spelled as a job's.
func (s *Service) Find(ctx context.Context, id string) (rm.Application, error) {
	parsed, err := api.ParseAppID(id)
	if err != nil {
		return rm.Application{}, api.CodeNotFound.Errorf("%v", err)
	}
	// Killing a task's ID must not kill its job.
	if id != parsed.Job() && id != parsed.String() {
		return rm.Application{}, api.CodeNotFound.Errorf("%s is not a job's or an application's ID; did you mean %s?", id, parsed.Job())
	}
	app, err := s.rm.Application(ctx, parsed.String())
	if errors.Is(err, rm.ErrNotFound) {
		return app, api.CodeNotFound.Errorf("there is no %s on this cluster or in its history", id)
	}
	return app, err
}

// Await holds on for up to wait, until an application ends or, if a revision
// was seen, until it has another.
func (s *Service) Await(ctx context.Context, app rm.Application, wait time.Duration, seen string) (rm.Application, error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for waiting.Err() == nil && app.State != platformpb.Application_FINISHED && (seen == "" || seen == revision(app)) {
		switch next, err := s.rm.Wait(waiting, app.Id, app.Revision); {
		case err == nil:
			app = next
		case waiting.Err() == nil:
			return app, err
		}
	}
	return app, ctx.Err()
}

// List returns a page of the applications of one type, or with "" of all, newest first.
func (s *Service) List(ctx context.Context, wanted, page string, limit int) (found []rm.Application, next string, err error) {
	if _, err := api.ParseAppID(page); err != nil && page != "" {
		return nil, "", BadPage(page)
	}
	match := func(app *platformpb.Application) bool { return wanted == "" || app.Spec.GetType() == wanted }
	return s.rm.Applications(ctx, rm.Page{After: page, Limit: limit, Match: match})
}

// BadPage refuses a page token.
func BadPage(page string) error {
	return api.CodeInvalid.Errorf(`page is %.100q, but it must be the "next" of the page before`, page)
}

// Kill asks for an application to end. One whose outcome is already fixed keeps it.
func (s *Service) Kill(ctx context.Context, app rm.Application) (rm.Application, error) {
	if _, err := s.rm.Kill(ctx, app.Id, "killed by "+access.FromContext(ctx).User); err != nil && !errors.Is(err, rm.ErrTooLate) {
		return app, err
	}
	return s.rm.Application(ctx, app.Id)
}

func revision(app rm.Application) string { return strconv.FormatUint(app.Revision, 10) }
