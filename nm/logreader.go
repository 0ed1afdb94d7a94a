package nm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/store"
)

// How long a node may take to answer before the store is asked instead.
const logNodeTimeout = 2 * time.Second

// LogFile is one file from a container's log directory. Empty files are left out.
type LogFile struct {
	Container string `json:"container"`
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	// NodeURL is the node that had the file when it was listed, or empty if
	// only the store had it.
	NodeURL string `json:"-"`
}

// LogReader reads containers' logs wherever they are. A node drops a log only
// once the store has it, so asking the node first and the store second never
// misses one.
type LogReader struct {
	client *http.Client
	store  *store.Store
}

// NewLogReader returns a reader for a holder of the cluster's secret.
func NewLogReader(authority *auth.Authority, clusterStore *store.Store) *LogReader {
	return &LogReader{store: clusterStore, client: &http.Client{Transport: &http.Transport{
		TLSClientConfig:       authority.PeerTLS(),
		DialContext:           (&net.Dialer{Timeout: logNodeTimeout}).DialContext,
		TLSHandshakeTimeout:   logNodeTimeout,
		ResponseHeaderTimeout: logNodeTimeout,
		IdleConnTimeout:       time.Minute,
	}}}
}

// List returns an application's logs on the given nodes and in the store,
// ordered by container and name. A node that does not answer is passed over.
func (r *LogReader) List(ctx context.Context, applicationID string, nodeURLs []string) ([]LogFile, error) {
	live := make([][]LogFile, len(nodeURLs))
	var nodes errgroup.Group
	nodes.SetLimit(64)
	for i, nodeURL := range nodeURLs {
		nodes.Go(func() (err error) {
			live[i], err = r.listNode(ctx, nodeURL, applicationID)
			return err
		})
	}
	_ = nodes.Wait() // a lost node must not hide the other logs
	files := slices.Concat(live...)

	stored, err := r.store.List(ctx, store.LogDir(applicationID))
	if err != nil {
		return nil, err
	}
	for _, file := range stored {
		containerID, name, _ := strings.Cut(file.Path, "/")
		files = append(files, LogFile{Container: containerID, Name: name, Size: file.Size})
	}
	order := func(a, b LogFile) int {
		return cmp.Or(cmp.Compare(a.Container, b.Container), cmp.Compare(a.Name, b.Name))
	}
	slices.SortStableFunc(files, order)
	return slices.CompactFunc(files, func(a, b LogFile) bool { return order(a, b) == 0 }), nil
}

func (r *LogReader) listNode(ctx context.Context, nodeURL, applicationID string) ([]LogFile, error) {
	body, err := r.get(ctx, nodeURL+"/logs?"+url.Values{"application": {applicationID}}.Encode())
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var files []LogFile
	if err := json.NewDecoder(body).Decode(&files); err != nil {
		return nil, err
	}
	for i := range files {
		files[i].NodeURL = nodeURL
	}
	return files, nil
}

// Open reads a log from offset to its present end. Offsets count the bytes that
// are kept, so a log stops growing at its cap. A log that is nowhere gives an
// error that matches fs.ErrNotExist.
func (r *LogReader) Open(ctx context.Context, file LogFile, offset int64) (io.ReadCloser, error) {
	application, err := api.ParseAppID(file.Container)
	if err != nil || !fs.ValidPath(file.Name) {
		return nil, fmt.Errorf("log %q of %q: %w", file.Name, file.Container, fs.ErrNotExist)
	}
	var nodeErr error
	if file.NodeURL != "" {
		query := url.Values{"container": {file.Container}, "name": {file.Name}, "offset": {fmt.Sprint(offset)}}
		var body io.ReadCloser
		if body, nodeErr = r.get(ctx, file.NodeURL+"/log?"+query.Encode()); nodeErr == nil {
			return body, nil
		}
	}
	stream, err := r.store.Stream(ctx, storedLog(application.String(), file.Container, file.Name))
	if err != nil {
		return nil, errors.Join(nodeErr, err)
	}
	if _, err := stream.Seek(offset, io.SeekStart); err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return stream, nil
}

func (r *LogReader) get(ctx context.Context, address string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("node %s answered %s", request.URL.Host, response.Status)
	}
	return response.Body, nil
}

func storedLog(applicationID, containerID, name string) string {
	return store.LogDir(applicationID) + containerID + "/" + name
}
