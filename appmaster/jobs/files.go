package jobs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/appmaster/journal"
	"github.com/weftmr/weft/internal/store"
)

// summaryFile holds a finished job's last Status. It only saves replaying the
// journal, so a weft that wants another version finds none, and replays.
const summaryFile = "summary.v1"

// files reads and writes what the cluster store holds of one job.
type files struct {
	store *store.Store
	app   *platformpb.Application
}

// appID parses an ID that the ResourceManager made.
func appID(app *platformpb.Application) api.AppID {
	id, _ := api.ParseAppID(app.Id)
	return id
}

// Get implements journal.Reader.
func (f files) Get(ctx context.Context, name string) ([]byte, error) {
	return f.store.Get(ctx, store.ApplicationFile(f.app.Id, name))
}

// List implements journal.Reader.
func (f files) List(ctx context.Context, prefix string) ([]string, error) {
	dir, _ := path.Split(prefix)
	found, err := f.store.List(ctx, store.ApplicationFile(f.app.Id, dir))
	var names []string
	for _, file := range found {
		if name := dir + file.Path; strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names, err
}

// history replays the journal. Once the job has ended, no attempt in it still runs.
func (f files) history(ctx context.Context) (*journal.History, error) {
	history, err := journal.Load(ctx, f, appID(f.app))
	if err == nil && f.app.Outcome != platformpb.Outcome_UNDECIDED {
		history.Conclude(endTime(f.app))
	}
	return history, err
}

func (f files) putSummary(ctx context.Context, status *mrpb.Status) error {
	content, err := proto.Marshal(status)
	if err != nil {
		return err
	}
	return f.store.Put(ctx, store.ApplicationFile(f.app.Id, summaryFile), content)
}

func (f files) specSHA256() string {
	for _, artifact := range f.app.Spec.GetMaster().GetArtifacts() {
		if artifact.Name == jobspec.SpecFile {
			return artifact.Sha256
		}
	}
	return ""
}

func (f files) spec(ctx context.Context) (*mrpb.JobSpec, error) {
	var content bytes.Buffer
	if err := f.store.CopyArtifact(ctx, &content, f.specSHA256()); err != nil {
		return nil, err
	}
	return jobspec.Decode(content.Bytes())
}

// putSpec stores a spec as an artifact, and returns its hash.
func putSpec(ctx context.Context, clusterStore *store.Store, spec *mrpb.JobSpec) (string, error) {
	content, err := jobspec.Encode(spec)
	if err != nil {
		return "", api.CodeInvalid.Errorf("a path leads through a link to a name that is not UTF-8: %v", err)
	}
	digest := sha256.Sum256(content)
	sha := hex.EncodeToString(digest[:])
	return sha, clusterStore.UploadArtifact(ctx, sha, bytes.NewReader(content))
}
