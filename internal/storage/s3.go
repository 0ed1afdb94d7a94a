package storage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/s3utils"
	"golang.org/x/sync/errgroup"
)

const (
	// parallelRequests is how many small requests one call has in flight.
	parallelRequests = 32
	// maxConnections is for all the requests of a process to one host.
	maxConnections = 256
	// maxAnswerBytes is above a page of a thousand of the longest keys, escaped.
	maxAnswerBytes = 8 << 20
)

// web is shared by all who use S3 or WebHDFS, so that connections are too.
var web = sync.OnceValue(func() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.MaxConnsPerHost = 0, maxConnections, maxConnections
	// HTTP/2 would put the requests that are meant to run side by side on one connection.
	transport.Protocols = new(http.Protocols)
	transport.Protocols.SetHTTP1(true)
	transport.TLSClientConfig = nil // the clone's offers HTTP/2
	transport.ResponseHeaderTimeout = time.Minute
	// An object stored with Content-Encoding: gzip must arrive as it is stored.
	transport.DisableCompression = true
	return &http.Client{Transport: transport}
})

// wholeAnswers reads an answer to its end, unless it is a range of an object. One
// that breaks off is then a failed request, which the client library repeats.
type wholeAnswers struct{}

func (wholeAnswers) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := web().Transport.RoundTrip(request)
	if err != nil || request.Header.Get("Range") != "" && response.StatusCode < http.StatusMultipleChoices {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	if err != nil {
		return nil, err
	}
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}

// s3FS is an S3 service. A directory is a prefix that some key has. The client
// library repeats a request that meets throttling, a 5xx or a broken connection.
type s3FS struct{ client minio.Core }

func (a *Access) connectS3() (*s3FS, error) {
	variables, err := a.variables()
	if err != nil {
		return nil, err
	}
	endpoint, err := parseEndpoint(variables[EndpointVariable])
	if err != nil {
		return nil, err
	}
	options := &minio.Options{Secure: endpoint.Scheme == "https", Region: variables[RegionVariable], Transport: wholeAnswers{}}
	if options.Creds, err = a.s3Credentials(variables); err != nil {
		return nil, err
	}
	// Only on AWS is it worth a request to learn a bucket's region.
	if !s3utils.IsAmazonEndpoint(*endpoint) {
		options.Region = cmp.Or(options.Region, "us-east-1")
	}
	client, err := minio.New(endpoint.Host, options)
	if err != nil {
		return nil, explain(fs.ErrInvalid, "the S3 endpoint: %v", err)
	}
	return &s3FS{minio.Core{Client: client}}, nil
}

// conflictCode says that a deletion or another write overtook a conditional write.
const conflictCode = "ConditionalRequestConflict"

// errPrecondition means that a conditional request found another object.
var errPrecondition = errors.New("the object has been replaced")

// failure gives an answer its kind. It names the service, which a path does not.
func (s *s3FS) failure(op string, at address, err error) error {
	answer, answered := errors.AsType[minio.ErrorResponse](err)
	switch code, service := answer.Code, s.client.EndpointURL().Host; {
	case !answered:
	case code == minio.NoSuchBucket:
		err = explain(fs.ErrInvalid, "there is no bucket %s at %s", at.host, service)
	case answer.StatusCode == http.StatusNotFound, code == minio.NoSuchUpload:
		err = fs.ErrNotExist
	case answer.StatusCode == http.StatusPreconditionFailed, code == conflictCode:
		err = errPrecondition
	case answer.StatusCode == http.StatusMovedPermanently:
		err = explain(fs.ErrInvalid, "the bucket %s is in another region: set %s to %s", at.host, RegionVariable, cmp.Or(answer.Region, "its own"))
	case answer.StatusCode == http.StatusForbidden, code == "ExpiredToken", code == "InvalidToken":
		err = explain(fs.ErrPermission, "%s refused these credentials (%s): %s", service, code, answer.Message)
	case answer.StatusCode == http.StatusBadRequest && code != "RequestTimeout" && code != "IncompleteBody" && code != "BadDigest":
		err = explain(fs.ErrInvalid, "%s refused the request (%s): %s", service, code, answer.Message)
	}
	return pathError(op, at.String(), err)
}

func describeObject(at address, object minio.ObjectInfo) File {
	return File{Path: at.String(), Size: object.Size, Version: object.ETag, Modified: object.LastModified}
}

func (s *s3FS) head(ctx context.Context, at address) (minio.ObjectInfo, error) {
	if at.key == "" {
		return minio.ObjectInfo{}, pathError("stat", at.String(), fs.ErrNotExist)
	}
	object, err := s.client.StatObject(ctx, at.host, at.key, minio.StatObjectOptions{})
	if err = s.failure("stat", at, err); errors.Is(err, fs.ErrPermission) {
		// S3 says 403 for 404 to whoever may not list the whole bucket.
		if first, listErr := s.firstKey(ctx, at, at.key); listErr == nil && first != at.key {
			err = pathError("stat", at.String(), fs.ErrNotExist)
		}
	}
	return object, err
}

// firstKey is empty if no key in at's bucket has the prefix.
func (s *s3FS) firstKey(ctx context.Context, at address, prefix string) (string, error) {
	for entry := range s.client.ListObjectsIter(ctx, at.host, minio.ListObjectsOptions{Prefix: prefix, Recursive: true, MaxKeys: 1}) {
		return entry.Key, s.failure("stat", at, entry.Err)
	}
	return "", ctx.Err()
}

// Stat takes a name that is both an object and a prefix for the object.
func (s *s3FS) Stat(ctx context.Context, path string) (File, error) {
	at, err := parseURL(path)
	if err != nil {
		return File{}, err
	}
	object, err := s.head(ctx, at)
	if err == nil || !IsPermanent(err) {
		return describeObject(at, object), err
	}
	// A listing also explains a refusal, which the answer to HEAD has no body for.
	first, listErr := s.firstKey(ctx, at, at.prefix())
	if first != "" || listErr != nil || at.key == "" {
		return File{Path: at.String(), IsDir: listErr == nil}, listErr
	}
	if errors.Is(err, fs.ErrPermission) {
		// It is an object that may not be read, or an empty directory that the caller is confined to.
		if first, _ = s.firstKey(ctx, at, at.key); first != at.key {
			err = pathError("stat", at.String(), fs.ErrNotExist)
		}
	}
	return File{}, err
}

// objects lists a directory page by page. It never passes a part for the whole.
func (s *s3FS) objects(ctx context.Context, dir address, recursive bool) ([]minio.ObjectInfo, error) {
	var objects []minio.ObjectInfo
	for object := range s.client.ListObjectsIter(ctx, dir.host, minio.ListObjectsOptions{Prefix: dir.prefix(), Recursive: recursive}) {
		if object.Err != nil {
			return nil, s.failure("list", dir, object.Err)
		}
		objects = append(objects, object)
	}
	return objects, ctx.Err() // cancelling ends the iterator without a word
}

func (s *s3FS) List(ctx context.Context, path string) ([]File, error) {
	dir, err := parseURL(path)
	if err != nil {
		return nil, err
	}
	objects, err := s.objects(ctx, dir, false)
	if err == nil && !s3utils.IsAmazonEndpoint(*s.client.EndpointURL()) {
		objects, err = s.withoutEmptied(ctx, dir, objects)
	}
	if err != nil {
		return nil, err
	}
	if len(objects) == 0 && dir.key != "" {
		return nil, pathError("list", path, fs.ErrNotExist)
	}
	var files []File
	for _, object := range objects {
		name, isDir := strings.CutSuffix(strings.TrimPrefix(object.Key, dir.prefix()), "/")
		switch {
		case object.Key == dir.prefix(): // how other tools mark an empty directory
		case name == "" || name == "." || name == "..":
			return nil, pathError("list", path, explain(fs.ErrInvalid, "no path can name the key %q; rename it", object.Key))
		case isDir:
			files = append(files, File{Path: dir.join(name).String(), IsDir: true})
		default:
			files = append(files, describeObject(dir.join(name), object))
		}
	}
	slices.SortFunc(files, byPath)
	return files, nil
}

// withoutEmptied drops the directories that hold nothing, which SeaweedFS goes
// on listing for minutes. They would pass for an output that is in the way.
func (s *s3FS) withoutEmptied(ctx context.Context, dir address, objects []minio.ObjectInfo) ([]minio.ObjectInfo, error) {
	var emptied sync.Map
	err := inParallel(ctx, objects, func(ctx context.Context, object minio.ObjectInfo) error {
		if !strings.HasSuffix(object.Key, "/") || object.Key == dir.prefix() {
			return nil
		}
		first, err := s.firstKey(ctx, dir, object.Key)
		emptied.Store(object.Key, first == "")
		return err
	})
	return slices.DeleteFunc(objects, func(object minio.ObjectInfo) bool {
		empty, _ := emptied.Load(object.Key)
		return empty == true
	}), err
}

// Delete also aborts the uploads that the directory holds tickets for.
func (s *s3FS) Delete(ctx context.Context, path string) error {
	at, err := parseURL(path)
	if err != nil {
		return err
	}
	if _, err := s.head(ctx, at); !errors.Is(err, fs.ErrNotExist) {
		if err != nil {
			return err
		}
		return s.remove(ctx, at)
	}
	return s.deleteUnder(ctx, at)
}

func (s *s3FS) remove(ctx context.Context, at address) error {
	return ignoreMissing(s.failure("delete", at, s.client.RemoveObject(ctx, at.host, at.key, minio.RemoveObjectOptions{})))
}

// deleteUnder takes a request for each object, since some services have no
// batches, and SeaweedFS refuses them to a key that is confined to a prefix.
func (s *s3FS) deleteUnder(ctx context.Context, dir address) error {
	objects, err := s.objects(ctx, dir, true)
	if err != nil {
		return err
	}
	return inParallel(ctx, objects, func(ctx context.Context, object minio.ObjectInfo) error {
		at := dir.withKey(object.Key)
		if err := s.abortIfTicket(ctx, at); err != nil {
			return err
		}
		return s.remove(ctx, at)
	})
}

// inParallel stops at the first error.
func inParallel[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for _, item := range items {
		if groupCtx.Err() == nil {
			group.Go(func() error { return do(groupCtx, item) })
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// pause returns an error if the context ends first.
func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}
