package history

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm/state"
)

const (
	sweptDir = "swept/"
	// abandonedAfter is far longer than any write to the store stands still.
	abandonedAfter = 24 * time.Hour
)

// Retention deletes from a store what nobody needs any more. Other clusters'
// unfinished applications are unknown to it, and may use an old artifact, so
// clusters that share a store at the same time need Exclude.
type Retention struct {
	Archive
	Keep time.Duration
	// Live returns the applications that this cluster holds in Raft.
	Live func() []*platformpb.Application
	// Expire is called before an application's files are deleted.
	Expire func(context.Context, *platformpb.Application) error
	// Submissions is locked while an artifact is found unused and deleted.
	Submissions sync.Locker
	// Exclude, if set, returns nil while another cluster is using the store.
	// Otherwise none can start until its result is closed.
	Exclude func() io.Closer
}

// Period is how often a sweep is due.
func (r *Retention) Period() time.Duration { return min(max(r.Keep/4, time.Millisecond), time.Hour) }

// Sweep does nothing if any cluster has swept in this period. What it cannot
// read or delete is reported and left, with everything that it may refer to.
func (r *Retention) Sweep(ctx context.Context, now time.Time) error {
	marker := sweptDir + strconv.FormatInt(now.Truncate(r.Period()).UnixMilli(), 10)
	if _, err := r.Store.Stat(ctx, marker); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if r.Exclude != nil {
		lock := r.Exclude()
		if lock == nil {
			return nil
		}
		defer lock.Close()
	}
	cutoff := now.Add(-r.Keep)
	kept, err := r.expireRecords(ctx, cutoff)
	if err == nil {
		err = errors.Join(r.expireOrphans(ctx, cutoff, kept), r.expireArtifacts(ctx, cutoff, kept))
	}
	if err := errors.Join(err, r.expireStaging(ctx, now.Add(-abandonedAfter))); err != nil {
		return err
	}
	return errors.Join(r.Store.Delete(ctx, sweptDir), r.Store.Put(ctx, marker, nil))
}

// references is the applications and artifacts that must stay, by ID and by hash.
type references map[string]bool

func (r references) add(apps ...*platformpb.Application) {
	for _, app := range apps {
		r[app.Id] = true
		for _, artifact := range app.Spec.GetMaster().GetArtifacts() {
			r[artifact.Sha256] = true
		}
	}
}

func (r *Retention) expireRecords(ctx context.Context, cutoff time.Time) (references, error) {
	// Raft is read first, because an application moves from there to history.
	kept := references{}
	kept.add(r.Live()...)
	ids, err := r.IDs(ctx)
	errs := []error{err}
	for _, id := range ids {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		switch app, err := r.Get(ctx, id); {
		case errors.Is(err, state.ErrNotFound):
		case err != nil:
			errs = append(errs, err)
		case kept[id] || app.FinishedUnixMs >= cutoff.UnixMilli():
			kept.add(app)
		default:
			errs = append(errs, r.delete(ctx, app))
		}
	}
	return kept, errors.Join(errs...)
}

// delete removes the record last, so that the next sweep completes a broken one.
func (r *Retention) delete(ctx context.Context, app *platformpb.Application) error {
	if err := r.Expire(ctx, app); err != nil {
		return err
	}
	names := []string{store.LogDir(app.Id), store.ApplicationFile(app.Id, "")}
	if key, keyed := state.KeyOf(app.Spec); keyed {
		ids, err := r.list(ctx, keyDir(key))
		if err != nil {
			return err
		}
		if len(ids) == 1 && ids[0] == app.Id {
			names = append(names, keyDir(key))
		} else {
			names = append(names, keyDir(key)+app.Id)
		}
	}
	for _, name := range append(names, recordDir+app.Id) {
		if err := r.Store.Delete(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// expireOrphans deletes the files of applications whose cluster vanished.
func (r *Retention) expireOrphans(ctx context.Context, cutoff time.Time, kept references) error {
	changed, err := r.lastChanges(ctx, store.ApplicationsDir, store.LogsDir)
	errs := []error{err}
	for id, last := range changed {
		if isApplicationID(id) && !kept[id] && last.Before(cutoff) {
			errs = append(errs, r.delete(ctx, &platformpb.Application{Id: id}))
		}
	}
	return errors.Join(errs...)
}

func (r *Retention) expireArtifacts(ctx context.Context, cutoff time.Time, kept references) error {
	changed, err := r.lastChanges(ctx, store.ArtifactDir)
	errs := []error{err}
	r.Submissions.Lock()
	defer r.Submissions.Unlock()
	kept.add(r.Live()...)
	for sha, last := range changed {
		if !kept[sha] && last.Before(cutoff) {
			errs = append(errs, r.Store.Delete(ctx, store.UploadDir(sha)), r.Store.Delete(ctx, store.ArtifactDir+sha))
		}
	}
	return errors.Join(errs...)
}

// expireStaging deletes what writers that crashed left in the store.
func (r *Retention) expireStaging(ctx context.Context, cutoff time.Time) error {
	const dir = storage.StagingDir + "/"
	changed, err := r.lastChanges(ctx, dir)
	errs := []error{err}
	for owner, last := range changed {
		if last.Before(cutoff) {
			errs = append(errs, r.Store.Delete(ctx, dir+owner))
		}
	}
	return errors.Join(errs...)
}

// lastChanges gives, for each name directly in the directories, the time of
// the newest file at or under it.
func (r *Retention) lastChanges(ctx context.Context, dirs ...string) (map[string]time.Time, error) {
	changed := map[string]time.Time{}
	for _, dir := range dirs {
		files, err := r.Store.List(ctx, dir)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if name, _, _ := strings.Cut(file.Path, "/"); file.Modified.After(changed[name]) {
				changed[name] = file.Modified
			}
		}
	}
	return changed, nil
}
