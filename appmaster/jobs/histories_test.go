package jobs

import (
	"context"
	"errors"
	"os"
	"testing"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm"
)

type writableFiles struct{ files }

func (f writableFiles) Put(ctx context.Context, name string, content []byte) error {
	return f.store.Put(ctx, store.ApplicationFile(f.app.Id, name), content)
}

func TestARunningJobsStatusReadsOnlyNewSegments(t *testing.T) {
	ctx := t.Context()
	clusterStore, err := store.Open(ctx, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	s := &Service{store: clusterStore, replays: newCache[*replay](keptHistories)}
	app := &platformpb.Application{Id: "application_1_0001", State: platformpb.Application_RUNNING, Attempts: []*platformpb.ApplicationAttempt{{Number: 1}}}
	writer := journal.NewWriter(writableFiles{files{clusterStore, app}}, 1, journal.NewHistory(appID(app)))
	writer.Append(&mrpb.Record{Body: &mrpb.Record_MasterStarted{MasterStarted: 1}})
	for notes := 1; notes <= 3; notes++ {
		writer.Append(&mrpb.Record{Body: &mrpb.Record_Note{Note: "a note"}})
		flushErr := writer.Flush(ctx)
		status, err := s.storedStatus(ctx, rm.Application{Application: app})
		// What has been read is then taken away.
		err = errors.Join(flushErr, err, os.RemoveAll(clusterStore.Path(store.ApplicationFile(app.Id, ""))))
		if err != nil || len(status.Notes) != notes {
			t.Fatalf("with %d notes, the status is %v: %v", notes, status, err)
		}
	}
}
