package rm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/history"
)

const (
	finalizerPatience = 10 * time.Minute
	firstRetry        = 20 * time.Millisecond
	longestRetry      = 5 * time.Second
)

// finalize takes an application whose containers are gone to FINISHED. The
// record reaches the store first, and whichever leader wrote it there decides.
func (l *leader) finalize(a *liveApp, app Application) {
	a.awaitWrites()
	record := proto.CloneOf(app.Application)
	record.Spec.Secrets, record.Spent = nil, app.SpentSoFar
	record.Spec.Name = cmp.Or(record.Spec.Name, fmt.Sprintf("%.*s", maxNameBytes, app.Report.GetName()))
	if finalizer := l.config.Finalizers[app.Spec.Type]; finalizer != nil {
		// Secrets that cannot be read have kept every container from starting.
		app.Secrets, _ = l.server.Secrets(app.Spec)
		finalize := func(ctx context.Context) error { return finalizer.Finalize(ctx, app) }
		start := time.Now()
		err := l.retry(a, func() error { return l.server.confined(l.ctx, app.Application, finalize) }, func(err error) bool {
			return errors.Is(err, ErrPermanent) || time.Since(start) > finalizerPatience
		})
		if err != nil {
			record.Diagnostics = clip(strings.TrimSpace(record.Diagnostics + "\n" + err.Error()))
			if record.Outcome == platformpb.Outcome_SUCCEEDED {
				record.Outcome = platformpb.Outcome_FAILED
			}
		}
	}
	record.State, record.FinishedUnixMs = platformpb.Application_FINISHED, time.Now().UnixMilli()

	var stored *platformpb.Application
	err := l.retry(a, func() (err error) {
		stored, err = l.server.archive.Put(l.ctx, record)
		return err
	}, func(error) bool { return false })
	if err != nil {
		return // the next leader starts over
	}
	l.index.Add(stored.Id)
	l.server.metrics.finished.WithLabelValues(stored.Outcome.String()).Inc()
	l.config.Log.Info("an application finished", "application", stored.Id, "outcome", stored.Outcome)
	l.propose(&statepb.Entry{ApplicationId: stored.Id, Change: &statepb.Entry_Finish{Finish: stored}})
}

// retry repeats a step, showing why, until it succeeds or is hopeless. It does
// not start one after the term has ended.
func (l *leader) retry(a *liveApp, step func() error, hopeless func(error) bool) error {
	for pause := firstRetry; l.ctx.Err() == nil; pause = min(2*pause, longestRetry) {
		err := step()
		if err == nil || hopeless(err) {
			return err
		}
		l.showObstacle(a, fmt.Sprintf("waiting to retry its last step, which failed: %v", err))
		l.sleep(pause)
	}
	return context.Cause(l.ctx)
}

// showObstacle gives the reason that an application stands still, or with "" withdraws it.
func (l *leader) showObstacle(a *liveApp, obstacle string) {
	l.post(func() {
		if a.obstacle == obstacle {
			return
		}
		if a.obstacle == "" {
			l.config.Log.Warn("an application stands still", "application", a.record.Id, "reason", obstacle)
		}
		a.obstacle = obstacle
		l.refreshWaiting(a)
	})
}

func (l *leader) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-l.ctx.Done():
	}
}

// retain sweeps the store for as long as the term lasts.
func (l *leader) retain() {
	if l.await(l.ctx, l.server.restored) != nil {
		return
	}
	retention := history.Retention{
		Archive:     l.server.archive,
		Keep:        l.config.Retention,
		Live:        l.server.machine.Applications,
		Expire:      l.expire,
		Submissions: &l.server.submissions,
		Exclude:     l.config.ExcludeOthers,
	}
	for ; l.ctx.Err() == nil; l.sleep(retention.Period()) {
		now := time.Now()
		err := l.forgetFinished(now.Add(-retention.Keep).UnixMilli())
		if err == nil {
			err = retention.Sweep(l.ctx, now)
		}
		l.index.Expire()
		if err != nil && l.ctx.Err() == nil {
			l.config.Log.Warn("retention could not finish", "error", err)
		}
	}
}

func (l *leader) forgetFinished(before int64) error {
	expired := func(app *platformpb.Application) bool { return app.FinishedUnixMs != 0 && app.FinishedUnixMs < before }
	if !slices.ContainsFunc(l.server.machine.Applications(), expired) {
		return nil
	}
	return l.commit(l.ctx, &statepb.Entry{Change: &statepb.Entry_Expire{Expire: before}}).Err
}

func (l *leader) expire(ctx context.Context, app *platformpb.Application) error {
	var errs []error
	for _, kind := range slices.Sorted(maps.Keys(l.config.Finalizers)) {
		if app.Spec == nil || app.Spec.Type == kind {
			expire := func(ctx context.Context) error { return l.config.Finalizers[kind].Expire(ctx, app) }
			errs = append(errs, l.server.confined(ctx, app, expire))
		}
	}
	return errors.Join(errs...)
}
