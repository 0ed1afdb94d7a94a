package rm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/api/statepb"
	"github.com/weftmr/weft/rm/state"
)

const maxBackupBytes = 256 << 20

// Backup writes what Raft holds. The cluster store is not part of it.
func (s *Server) Backup(ctx context.Context, w io.Writer) error {
	if _, err := s.leading(ctx); err != nil {
		return err
	}
	image, err := s.machine.Export()
	if err != nil {
		return err
	}
	snapshot, err := proto.Marshal(image)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(snapshot)
	data, err := proto.Marshal(&statepb.Backup{
		Version: state.Version, Snapshot: snapshot, SnapshotSha256: sum[:], UnixMs: time.Now().UnixMilli(),
	})
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// restoreAtStart restores Config.Backup, if there is one, and lets retention begin.
func (s *Server) restoreAtStart(ctx context.Context) error {
	if s.config.Backup != nil {
		ids, err := s.Restore(ctx, s.config.Backup)
		if err != nil {
			return fmt.Errorf("restoring the backup: %w", err)
		}
		s.config.Log.Info("restored a backup", "applications", ids)
	}
	close(s.restored)
	return nil
}

// Restore takes over the queues, tokens and applications in the backup of a cluster that is gone
// and used the same store, and returns their IDs. It leaves out those that have
// finished since, and may be repeated. This cluster keeps its own timestamp,
// so it cannot reuse an ID that was given out after the backup.
func (s *Server) Restore(ctx context.Context, r io.Reader) ([]string, error) {
	l, err := s.leading(ctx)
	if err != nil {
		return nil, err
	}
	image, err := s.readBackup(r)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	// The first change brings back which file was configured last, or that file
	// would undo what was changed since. It does nothing if this member has the same.
	for _, configured := range [][]byte{image.QueuesConfigurationSha256, nil} {
		tree := &statepb.ChangeQueues{Put: image.Queues, Replace: true, ConfigurationSha256: configured}
		if err := l.commit(ctx, changeQueues(tree)).Err; err != nil {
			return nil, err
		}
	}
	if err := s.restoreTokens(ctx, image.Tokens); err != nil {
		return nil, err
	}
	var restored []string
	for _, app := range image.Applications {
		if app.State == platformpb.Application_FINISHED {
			continue
		}
		if _, err := s.record(ctx, app.Id); err == nil {
			continue
		} else if !errors.Is(err, ErrNotFound) {
			return restored, err
		}
		if err := l.commit(ctx, &statepb.Entry{Change: &statepb.Entry_Restore{Restore: app}}).Err; err != nil {
			return restored, err
		}
		restored = append(restored, app.Id)
	}
	return restored, nil
}

// restoreTokens learns from the store which have been revoked since the backup.
func (s *Server) restoreTokens(ctx context.Context, tokens []*statepb.Token) error {
	notes, err := s.config.Store.List(ctx, revokedDir)
	if err != nil {
		return err
	}
	revoked := map[string]int64{}
	for _, note := range notes {
		revoked[note.Path] = max(note.Modified.UnixMilli(), 1) // zero means not revoked
	}
	for _, token := range tokens {
		token.RevokedUnixMs = cmp.Or(token.RevokedUnixMs, revoked[token.Id])
		if err := s.changeTokens(ctx, &statepb.Entry{Change: &statepb.Entry_AddToken{AddToken: token}}); err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) readBackup(r io.Reader) (*statepb.Snapshot, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBackupBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBackupBytes {
		return nil, fmt.Errorf("a backup may take up to %d bytes", maxBackupBytes)
	}
	backup, image := new(statepb.Backup), new(statepb.Snapshot)
	if err := state.Decode("the backup", data, backup); err != nil {
		return nil, err
	}
	if sum := sha256.Sum256(backup.Snapshot); !bytes.Equal(sum[:], backup.SnapshotSha256) {
		return nil, errors.New("the backup is corrupt: its checksum does not match")
	}
	if err := state.Decode("the backup", backup.Snapshot, image); err != nil {
		return nil, err
	}
	if image.ClusterTimestamp == s.machine.Timestamp() {
		return nil, errors.New("the backup is of this very cluster; restore it into one founded from empty directories")
	}
	if age := time.Since(time.UnixMilli(backup.UnixMs)); age > s.config.Retention {
		return nil, fmt.Errorf("the backup is %v old and history is kept for %v, so applications that have finished might run again",
			age.Round(time.Second), s.config.Retention)
	}
	for _, app := range image.Applications {
		id, _ := api.ParseAppID(app.Id)
		if id.String() != app.Id || validateSpec(app.Spec) != nil || (app.State == platformpb.Application_RUNNING && len(app.Attempts) == 0) {
			return nil, fmt.Errorf("the backup is corrupt: its record of %q is not valid", app.Id)
		}
	}
	return image, nil
}
