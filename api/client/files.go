package client

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"sync/atomic"

	"github.com/weftmr/weft/api"
)

// Files reaches the cluster's data area (weft:///) and shared roots through its
// REST port. Errors match fs.ErrNotExist and fs.ErrExist where those apply.
type Files struct{ client *Client }

// Files returns the cluster's files.
func (c *Client) Files() Files { return Files{c} }

// Stat describes a file or directory.
func (f Files) Stat(ctx context.Context, path string) (api.FileInfo, error) {
	info, err := get[api.FileInfo](ctx, f.client, "/files", url.Values{"path": {path}})
	if err != nil {
		return api.FileInfo{}, fileError(err)
	}
	return *info, nil
}

// List returns what is directly in a directory.
func (f Files) List(ctx context.Context, dir string) ([]api.FileInfo, error) {
	list, err := get[api.FileList](ctx, f.client, "/files/list", url.Values{"path": {dir}})
	if err != nil {
		return nil, fileError(err)
	}
	return list.Files, nil
}

// Read copies a file to w.
func (f Files) Read(ctx context.Context, path string, w io.Writer) error {
	return fileError(f.client.download(ctx, w, "/files/content?path="+url.QueryEscape(path), false))
}

// Write stores a file, which appears whole or not at all. It is not tried
// again once some of the content has been read.
func (f Files) Write(ctx context.Context, path string, content io.Reader, overwrite bool) error {
	return fileError(f.client.do(ctx, &call{
		method: http.MethodPut,
		path:   "/files/content",
		query:  url.Values{"path": {path}, "overwrite": {strconv.FormatBool(overwrite)}},
		header: http.Header{"Expect": {"100-continue"}},
		once:   &onceBody{content: content},
	}))
}

// Remove deletes a file or, if recursive, a directory.
func (f Files) Remove(ctx context.Context, path string, recursive bool) error {
	query := url.Values{"path": {path}, "recursive": {strconv.FormatBool(recursive)}}
	return fileError(f.client.do(ctx, &call{method: http.MethodDelete, path: "/files", query: query}))
}

func fileError(err error) error {
	switch answer, _ := errors.AsType[*api.Error](err); {
	case answer == nil:
	case answer.Code == api.CodeNotFound:
		return kindError{fs.ErrNotExist, err}
	case answer.Code == api.CodeFileExists:
		return kindError{fs.ErrExist, err}
	}
	return err
}

// onceBody is a request's body that cannot be rewound.
type onceBody struct {
	content io.Reader
	started atomic.Bool
}

func (b *onceBody) Read(p []byte) (int, error) {
	b.started.Store(true)
	return b.content.Read(p)
}
