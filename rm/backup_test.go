package rm

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm/queues"
)

// lose takes a backup and ends the cluster, and prepares a member that will restore it.
func (r *rig) lose() int {
	backup := new(bytes.Buffer)
	r.check(r.leader().Backup(r.ctx, backup))
	r.stop(r.leaderIndex())
	i := r.prepare()
	r.configs[i].Backup = backup
	return i
}

func TestRestoreKeepsQueuesSecretsAndTokens(t *testing.T) {
	file := queues.Tree{{Name: "a"}}
	for name, atRestore := range map[string]queues.Tree{"with the file": file, "without": nil} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t, 1, func(c *Config) { c.Queues = file })
			r.check(r.leader().PutQueue(r.ctx, &platformpb.Queue{Name: "b"}))
			r.check(r.leader().PutQueueSecret(r.ctx, "b", "KEY", "value"))
			token := must(r.leader().CreateToken(r.ctx, "ada", "user"))

			i := r.lose()
			r.configs[i].Queues = atRestore
			r.start(i)
			r.stop(i)
			r.configs[i].Queues, r.configs[i].Backup = file, nil
			s := r.start(i)
			r.wantQueues("a", "b")
			if secrets := must(s.Secrets(&platformpb.ApplicationSpec{Queue: "b"})); secrets["KEY"] != "value" {
				t.Errorf("the secrets are %v", secrets)
			}
			if user := must(s.Authenticate(r.ctx, token.Token)).User; user != "ada" {
				t.Errorf("the token is that of %q", user)
			}
		})
	}
}

func TestRestoreRevivesNoToken(t *testing.T) {
	r := startRig(t, 1)
	token := must(r.leader().CreateToken(r.ctx, "ada", "user"))
	backup := new(bytes.Buffer)
	r.check(r.leader().Backup(r.ctx, backup))

	// Without the store it is revoked all the same, and the admin is told what is missing.
	inTheWay := strings.TrimSuffix(revokedDir, "/")
	r.check(r.config.Store.Put(r.ctx, inTheWay, nil))
	if err := r.leader().RevokeToken(r.ctx, token.ID); err == nil || !strings.Contains(err.Error(), "revoke it again") {
		t.Errorf("revoking gave %v", err)
	}
	_, err := r.leader().Authenticate(r.ctx, token.Token)
	r.wantError(err, auth.ErrRevoked)
	r.check(r.config.Store.Delete(r.ctx, inTheWay))
	r.check(r.leader().RevokeToken(r.ctx, token.ID))

	i := r.lose()
	r.configs[i].Backup = backup
	_, err = r.start(i).Authenticate(r.ctx, token.Token)
	r.wantError(err, auth.ErrRevoked)
}

func TestRestoreFinishesAnApplicationWhoseQueueIsGone(t *testing.T) {
	r := startRig(t, 1, finalizeWith(func(context.Context, Application) error { return errors.New("not yet") }))
	id := r.submit(newSpec())
	r.check(r.kill(id))
	r.check(r.leader().ReplaceQueues(r.ctx, queues.Tree{{Name: "other"}}))
	i := r.lose()
	r.configs[i].Finalizers = nil
	r.start(i)
	r.awaitOutcome(id, platformpb.Outcome_KILLED)
}

// lateReader gives a sweep that does not wait for the backup time to begin.
type lateReader struct {
	io.Reader
	swept func() bool
}

func (l lateReader) Read(p []byte) (int, error) {
	for start := time.Now(); !l.swept() && time.Since(start) < 100*time.Millisecond; {
		time.Sleep(time.Millisecond)
	}
	return l.Reader.Read(p)
}

func TestRetentionSparesWhatABackupNeeds(t *testing.T) {
	r := startRig(t, 1)
	file := store.ApplicationFile(r.submit(newSpec()), "state")
	r.check(r.config.Store.Put(r.ctx, file, nil))
	long := time.Now().AddDate(0, -1, 0)
	r.check(os.Chtimes(r.config.Store.Path(file), long, long))

	i := r.lose()
	r.check(r.config.Store.Delete(r.ctx, "swept/"))
	swept := func() bool { return len(must(r.config.Store.List(r.ctx, "swept/"))) > 0 }
	r.configs[i].Backup = lateReader{r.configs[i].Backup, swept}
	r.start(i)
	r.until("the store is swept", swept)
	_, err := r.config.Store.Get(r.ctx, file)
	r.check(err)
}
