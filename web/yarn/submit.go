package yarn

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/launchspec"
	"github.com/weftmr/weft/internal/store"
)

// submission holds the fields that mean something to Weft.
type submission struct {
	ID           string  `json:"application-id"`
	Name         string  `json:"application-name"`
	Type         string  `json:"application-type"`
	Queue        string  `json:"queue"`
	Priority     integer `json:"priority"`
	MaxAttempts  integer `json:"max-app-attempts"`
	Unmanaged    any     `json:"unmanaged-AM"`
	Labels       string  `json:"app-node-label-expression"`
	MasterLabels string  `json:"am-container-node-label-expression"`
	Tags         struct {
		Tag list[string]
	} `json:"application-tags"`
	Resource struct {
		Memory, VCores integer
	} `json:"resource"`
	Container struct {
		Commands struct {
			Command list[string]
		} `json:"commands"`
		Environment    entries[string]        `json:"environment"`
		LocalResources entries[localResource] `json:"local-resources"`
	} `json:"am-container-spec"`
}

// entries is how Hadoop spells a map.
type entries[T any] struct {
	Entry list[struct {
		Key   string
		Value T
	}]
}

type localResource struct{ Resource, Type string }

func (a *API) newApplication(r *Request) (any, error) {
	cluster, err := a.RM.Cluster(r.Context())
	if err != nil {
		return nil, err
	}
	id, err := a.RM.ReserveID(r.Context(), access.FromContext(r.Context()).User)
	largest := object{"memory": cluster.LargestNode.GetMemoryMb(), "vCores": cluster.LargestNode.GetMillicores() / 1000}
	return object{"application-id": id, "maximum-resource-capability": largest}, err
}

// submit may be repeated, and then changes nothing.
func (a *API) submit(r *Request) (any, error) {
	var given submission
	if err := r.decode(&given); err != nil {
		return nil, err
	}
	translated, err := given.translate()
	if err != nil {
		return nil, api.CodeInvalid.Errorf("%v", err)
	}
	if err := a.RM.CheckSubmit(r.Context(), given.Queue); err != nil {
		return nil, err
	}
	if err := a.localize(r.Context(), given.Container.LocalResources, translated); err != nil {
		return nil, err
	}
	_, err = a.Apps.Submit(r.Context(), apps.Identity{ReservedID: given.ID, RequestID: given.ID}, translated)
	return Accepted{Location: r.Origin + clusterRoot + "/apps/" + given.ID}, err
}

// translate leaves out the local resources.
func (s *submission) translate() (*api.ApplicationSubmission, error) {
	if _, err := api.ParseAppID(s.ID); err != nil {
		return nil, fmt.Errorf("application-id is %.100q, but it must come from POST %s/apps/new-application", s.ID, clusterRoot)
	}
	if s.Unmanaged == true || s.Unmanaged == "true" {
		return nil, errors.New("unmanaged-AM is true, but Weft starts every AppMaster itself")
	}
	env := map[string]string{}
	for _, entry := range s.Container.Environment.Entry {
		env[entry.Key] = entry.Value
	}
	script, err := launchScript(strings.Join(s.Container.Commands.Command, " "), env)
	translated := &api.ApplicationSubmission{
		// A program written for Hadoop's RPC cannot report, so its exit status speaks for it.
		Command: []string{"bash", "-c", script}, Plain: true,
		Resources: api.Resources{MemoryMB: int64(s.Resource.Memory), VCores: float64(cmp.Or(s.Resource.VCores, 1))},
		Name:      s.Name, Type: s.Type, Queue: s.Queue, Labels: cmp.Or(s.MasterLabels, s.Labels),
		Priority: int32(s.Priority), MaxAttempts: int32(max(s.MaxAttempts, 0)),
	}
	for _, tag := range s.Tags.Tag {
		translated.Tags = append(translated.Tags, strings.ToLower(tag))
	}
	return translated, err
}

// localize copies the local resources into the store as they are now.
func (a *API) localize(ctx context.Context, resources entries[localResource], into *api.ApplicationSubmission) error {
	// The names are checked first, so that too many files are refused before any is read.
	files := make([]api.File, len(resources.Entry))
	for i, entry := range resources.Entry {
		if !slices.Contains([]string{"FILE", "ARCHIVE"}, entry.Value.Type) {
			return api.CodeInvalid.Errorf("the local resource %.100q has the type %.100q, but it must be FILE or ARCHIVE", entry.Key, entry.Value.Type)
		}
		files[i] = api.File{Name: entry.Key, Executable: true}
	}
	if err := launchspec.CheckFiles(launchspec.Artifacts(files, nil)); err != nil {
		return api.CodeInvalid.Errorf("%v", err)
	}
	for i, entry := range resources.Entry {
		var err error
		if files[i].SHA256, err = a.importFile(ctx, entry.Value.Resource); err != nil {
			return api.CodeInvalid.Errorf("the local resource %s: %v", entry.Key, err)
		}
		if entry.Value.Type == "ARCHIVE" {
			into.Archives = append(into.Archives, files[i])
		} else {
			into.Files = append(into.Files, files[i])
		}
	}
	return nil
}

// importFile reads only what its user could read through /api/v1/files.
func (a *API) importFile(ctx context.Context, location string) (sha string, err error) {
	if path, isLocal := strings.CutPrefix(location, "file:"); isLocal {
		location = strings.TrimPrefix(path, "//")
	}
	files, hash := a.Jobs.Files(), sha256.New()
	info, err := files.Stat(ctx, location)
	if err != nil {
		return "", err
	}
	if info.Size > store.MaxArtifactBytes {
		return "", fmt.Errorf("it has %d bytes, and the limit is %d", info.Size, store.MaxArtifactBytes)
	}
	if err := files.Read(ctx, location, hash); err != nil {
		return "", err
	}
	sha = hex.EncodeToString(hash.Sum(nil))
	if _, err := a.Store.FindArtifact(ctx, sha); err == nil {
		return sha, nil
	}
	content, sink := io.Pipe()
	defer content.Close()
	go func() { sink.CloseWithError(files.Read(ctx, location, sink)) }()
	return sha, a.Store.UploadArtifact(ctx, sha, content)
}
