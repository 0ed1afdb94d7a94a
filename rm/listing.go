package rm

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/rm/state"
)

const (
	defaultPageLimit = 100
	// readAhead is how many records of history are fetched together.
	readAhead = 128
)

// Applications lists a page of this cluster's applications and the finished
// ones of any cluster on the same store. next is the following page's After,
// or "". A record that cannot be read is logged and left out.
func (s *Server) Applications(ctx context.Context, page Page) (apps []Application, next string, err error) {
	if page.Limit < 0 {
		return nil, "", invalid("a page cannot hold %d applications", page.Limit)
	}
	after, err := api.ParseAppID(page.After)
	if page.After != "" && err != nil {
		return nil, "", invalid("%v", err)
	}
	l, err := s.leading(ctx)
	if err != nil {
		return nil, "", err
	}
	ids, err := l.newestFirst(ctx, page.Unfinished)
	if err != nil {
		return nil, "", err
	}
	if last := after.String(); page.After != "" {
		ids = slices.DeleteFunc(ids, func(id string) bool { return state.CompareIDs(id, last) >= 0 })
	}
	for record := range l.records(ctx, ids) {
		if !s.mayView(ctx, record) || (page.Match != nil && !page.Match(record)) {
			continue
		}
		if len(apps) == cmp.Or(page.Limit, defaultPageLimit) {
			next = apps[len(apps)-1].Id
			break
		}
		apps = append(apps, Application{Application: record, Revision: finalRevision})
	}
	err = cmp.Or(context.Cause(ctx), l.inspect(ctx, func() {
		for i, app := range apps {
			if a := l.apps[app.Id]; a != nil && app.State != platformpb.Application_FINISHED {
				apps[i] = l.describe(a)
			}
		}
	}))
	if err != nil {
		return nil, "", err
	}
	for i, app := range apps {
		apps[i] = s.shown(ctx, app)
	}
	return apps, next, nil
}

// newestFirst reads Raft first, because an application moves from there to history.
func (l *leader) newestFirst(ctx context.Context, unfinished bool) (ids []string, err error) {
	held := l.server.machine.Applications()
	if !unfinished {
		ids, err = l.index.IDs(ctx)
	}
	for _, record := range held {
		if !unfinished || record.State != platformpb.Application_FINISHED {
			ids = append(ids, record.Id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return state.CompareIDs(b, a) })
	return slices.Compact(ids), err
}

func (l *leader) records(ctx context.Context, ids []string) iter.Seq[*platformpb.Application] {
	held := l.server.machine.Application
	return func(yield func(*platformpb.Application) bool) {
		for batch := range slices.Chunk(ids, readAhead) {
			l.index.Prefetch(ctx, slices.DeleteFunc(slices.Clone(batch), func(id string) bool { return held(id) != nil }))
			for _, id := range batch {
				var err error
				record := held(id)
				if record == nil {
					record, err = l.index.Get(ctx, id)
				}
				switch {
				case ctx.Err() != nil, err == nil && !yield(record):
					return
				case err != nil && !errors.Is(err, ErrNotFound):
					l.config.Log.Error("cannot read an application's history", "application", id, "error", err)
				}
			}
		}
	}
}
