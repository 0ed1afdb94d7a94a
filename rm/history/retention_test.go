package history

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/store"
)

type fixture struct {
	*testing.T
	Retention
	now     time.Time
	expired []string
}

const old, fresh = 72 * time.Hour, time.Hour

func newFixture(t *testing.T, live ...*platformpb.Application) *fixture {
	f := &fixture{T: t, now: time.Now()}
	s, err := store.Open(t.Context(), t.TempDir())
	f.check(err)
	f.Retention = Retention{
		Archive: Archive{s}, Keep: 48 * time.Hour, Submissions: new(sync.Mutex),
		Live: func() []*platformpb.Application { return live },
		Expire: func(_ context.Context, app *platformpb.Application) error {
			f.expired = append(f.expired, app.Id)
			return nil
		},
	}
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) write(age time.Duration, names ...string) {
	for _, name := range names {
		f.check(f.Store.Put(f.Context(), name, []byte("content")))
		f.check(os.Chtimes(f.Store.Path(name), f.now, f.now.Add(-age)))
	}
}

func (f *fixture) finish(age time.Duration, app *platformpb.Application) {
	app.FinishedUnixMs = f.now.Add(-age).UnixMilli()
	_, err := f.Put(f.Context(), app)
	f.check(err)
}

func (f *fixture) wantFiles(want ...string) {
	f.Helper()
	files, err := f.Store.List(f.Context(), "")
	f.check(err)
	var got []string
	for _, file := range files {
		if !strings.HasPrefix(file.Path, sweptDir) {
			got = append(got, file.Path)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("the store holds (-want +got):\n%s", diff)
	}
}

func using(id, artifact string) *platformpb.Application {
	master := &platformpb.LaunchSpec{Artifacts: []*platformpb.Artifact{{Sha256: artifact}}}
	return &platformpb.Application{Id: id, Spec: &platformpb.ApplicationSpec{Master: master}}
}

func TestSweep(t *testing.T) {
	const expired, recent, live, orphan, elsewhere = "application_1_0001", "application_1_0002", "application_1_0003", "application_2_0001", "application_3_0001"
	f := newFixture(t, using(live, "live"))
	keyed := using(expired, "expired")
	keyed.Spec.Key = "nightly"
	f.finish(old, keyed)
	f.finish(fresh, using(recent, "recent"))
	for _, id := range []string{expired, recent, live, orphan, elsewhere} {
		f.write(old, store.LogDir(id)+"c/log")
	}
	f.write(old, store.ApplicationFile(expired, "plan"), "artifacts/expired", "artifacts/recent", "artifacts/live", "_temporary/crashed/file")
	f.write(fresh, store.ApplicationFile(elsewhere, "journal"), "artifacts/uploaded", "_temporary/writing/file")

	f.check(f.Sweep(t.Context(), f.now))
	f.wantFiles(
		"_temporary/writing/file",
		store.ApplicationFile(elsewhere, "journal"),
		"artifacts/live", "artifacts/recent", "artifacts/uploaded",
		recordDir+recent,
		store.LogDir(recent)+"c/log", store.LogDir(live)+"c/log", store.LogDir(elsewhere)+"c/log",
	)
	if !slices.Equal(f.expired, []string{expired, orphan}) {
		t.Errorf("the hook was called for %v", f.expired)
	}
}

func TestUnreadableRecordIsReportedAndKeepsWhatItMayUse(t *testing.T) {
	const id = "application_1_0001"
	f := newFixture(t)
	names := []string{"artifacts/any", recordDir + id, store.LogDir(id) + "c/log"}
	f.write(old, names...)
	if err := f.Sweep(t.Context(), f.now); err == nil || !strings.Contains(err.Error(), id) {
		t.Errorf("got %v", err)
	}
	f.wantFiles(names...)
}

func TestFirstRecordStands(t *testing.T) {
	f := newFixture(t)
	app := using("application_1_0001", "")
	app.Outcome = platformpb.Outcome_SUCCEEDED
	f.finish(fresh, app)
	app.Outcome = platformpb.Outcome_FAILED
	if stored, err := f.Put(t.Context(), app); stored.GetOutcome() != platformpb.Outcome_SUCCEEDED {
		t.Errorf("got %v and %v", stored, err)
	}
}
