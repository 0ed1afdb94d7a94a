package storage

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// A staged file is an unfinished multipart upload to its final key, so
// publishing copies nothing. S3 does not say whose an upload is, so each has a
// ticket: a small object in its owner's staging directory.
const (
	ticketSuffix  = ".weft-upload"
	ticketVersion = 1
	// markKey is the metadata that says which upload an object came from.
	markKey = "Weft-Upload"
	// settleTries allow for another caller's completion that is under way.
	settleTries = 5
)

type upload struct {
	at address
	// root is that of the staging.
	root address
	id   string
	// mark is the owner and a random name.
	mark string
}

type ticket struct {
	Version  int    `json:"version"`
	Key      string `json:"key"`
	UploadID string `json:"uploadId"`
}

func (u upload) metadata() string { return url.PathEscape(u.mark) }

func (u upload) handle() string { return u.metadata() + " " + url.PathEscape(u.root.key) + " " + u.id }

func uploadOf(file Staged) (u upload, err error) {
	mark, rest, _ := strings.Cut(file.Handle, " ")
	root, id, _ := strings.Cut(rest, " ")
	if u.mark, err = url.PathUnescape(mark); err != nil {
		return u, err
	}
	if root, err = url.PathUnescape(root); err != nil {
		return u, err
	}
	u.at, err = parseURL(file.Path)
	u.root, u.id = u.at.withKey(root), id
	return u, err
}

func (s *s3FS) Stage(ctx context.Context, staging Staging, name string) (Writer, error) {
	return s.newWriter(ctx, staging, name)
}

// begin writes the ticket before any part, so a crash can orphan only an empty upload.
func (s *s3FS) begin(ctx context.Context, u *upload, ticketAt address) (err error) {
	options := minio.PutObjectOptions{UserMetadata: map[string]string{markKey: u.metadata()}}
	if u.id, err = s.client.NewMultipartUpload(ctx, u.at.host, u.at.key, options); err != nil {
		return s.failure("write", u.at, err)
	}
	content, err := json.Marshal(ticket{ticketVersion, u.at.key, u.id})
	if err != nil {
		return err
	}
	return s.putPart(ctx, ticketAt, &part{memory: content, size: int64(len(content))}, minio.PutObjectOptions{})
}

// putPart writes a whole object in one request.
func (s *s3FS) putPart(ctx context.Context, at address, content *part, options minio.PutObjectOptions) error {
	sum, err := content.md5()
	if err == nil {
		options.DisableContentSha256 = true
		_, err = s.client.PutObject(ctx, at.host, at.key, content.reader(), content.size, sum, "", options)
	}
	return s.failure("write", at, err)
}

func writeOptions(replace bool) (options minio.PutObjectOptions) {
	if !replace {
		options.SetMatchETagExcept("*")
	}
	return options
}

// Put takes one request for a file that fits a part.
func (s *s3FS) Put(ctx context.Context, staging Staging, name string, content io.Reader, replace bool) error {
	w, err := s.newWriter(ctx, staging, name)
	if err != nil {
		return err
	}
	defer func() {
		w.Close()
		if w.upload.id != "" {
			_ = s.Abort(context.WithoutCancel(ctx), staging) // the outcome does not depend on it
		}
	}()
	if _, err := io.Copy(w, content); err != nil {
		return err
	}
	if w.parts == 0 {
		options := writeOptions(replace)
		options.UserMetadata = map[string]string{markKey: w.upload.metadata()}
		return s.settle(ctx, w.upload, s.putPart(ctx, w.upload.at, w.filling, options))
	}
	staged, err := w.Finish()
	if err != nil {
		return err
	}
	return s.settle(ctx, w.upload, s.complete(ctx, w.upload, staged.Size, replace))
}

func (s *s3FS) Publish(ctx context.Context, files ...Staged) error {
	return inParallel(ctx, files, func(ctx context.Context, file Staged) error {
		u, err := uploadOf(file)
		if err != nil {
			return err
		}
		// Some servers ignore If-None-Match when they complete an upload.
		if err := s.checkPublished(ctx, u); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if file.FollowsRetired && file.Size == 0 {
			return s.settle(ctx, u, s.completeAfresh(ctx, u))
		}
		return s.settle(ctx, u, s.complete(ctx, u, file.Size, false))
	})
}

// completeAfresh publishes an empty file by a new upload, which a deletion since
// it was staged does not outrank. That is how a marker follows the one retired.
// A plain PUT would do, but Abort could not stop a late caller's.
func (s *s3FS) completeAfresh(ctx context.Context, u upload) error {
	w, err := s.newWriter(ctx, Staging{u.root.String(), path.Dir(u.mark)}, strings.TrimPrefix(u.at.key, u.root.prefix()))
	if err != nil {
		return err
	}
	defer w.Close()
	w.upload.mark = u.mark
	if _, err := w.Finish(); err != nil {
		return err
	}
	// While the first upload stands, an Abort is still to come, and will find the new one.
	if _, err := s.parts(ctx, u, 0); err != nil {
		return cmp.Or(s.abortUpload(ctx, w.upload), s.remove(ctx, w.ticket), err)
	}
	if err := s.complete(ctx, w.upload, 0, false); err != nil {
		return err
	}
	return s.abortUpload(ctx, u)
}

func (s *s3FS) complete(ctx context.Context, u upload, size int64, replace bool) error {
	parts, err := s.parts(ctx, u, size)
	if err != nil {
		return err
	}
	_, err = s.client.CompleteMultipartUpload(ctx, u.at.host, u.at.key, u.id, parts, writeOptions(replace))
	if minio.ToErrorResponse(err).Code == conflictCode {
		err = fs.ErrNotExist // AWS will never complete this upload
	}
	return s.failure("publish", u.at, err)
}

// parts asks the service, which keeps a handle short whatever the file's size.
func (s *s3FS) parts(ctx context.Context, u upload, size int64) ([]minio.CompletePart, error) {
	var parts []minio.CompletePart
	var held int64
	for page := (minio.ListObjectPartsResult{IsTruncated: true}); page.IsTruncated; {
		var err error
		if page, err = s.client.ListObjectParts(ctx, u.at.host, u.at.key, u.id, page.NextPartNumberMarker, 1000); err != nil {
			return nil, s.failure("publish", u.at, err)
		}
		for _, part := range page.ObjectParts {
			// SeaweedFS lists a part as often as it was sent.
			if part.PartNumber > len(parts) {
				parts, held = append(parts, minio.CompletePart{PartNumber: part.PartNumber, ETag: part.ETag}), held+part.Size
			}
		}
	}
	if held != size || len(parts) == 0 {
		return nil, pathError("publish", u.at.String(), fs.ErrNotExist)
	}
	return parts, nil
}

// settle finds out what a refused write means. An upload that is already
// complete is as unknown to S3 as an aborted one, and a request that was sent
// twice finds its own object in the way. Only the object's mark tells.
func (s *s3FS) settle(ctx context.Context, u upload, refusal error) error {
	if refusal == nil || ctx.Err() != nil {
		return refusal
	}
	for try := range settleTries {
		switch err := s.checkPublished(ctx, u); {
		case err == nil:
			return nil
		case errors.Is(refusal, errPrecondition) && errors.Is(err, fs.ErrExist):
			return err
		case !errors.Is(refusal, fs.ErrNotExist):
			return refusal
		case errors.Is(err, fs.ErrExist) && try < settleTries-1: // it may be the object that is being written over
		case !errors.Is(err, fs.ErrNotExist):
			return err
		}
		if err := pause(ctx, 50*time.Millisecond<<try); err != nil {
			return err
		}
	}
	return errGone(u.at.String())
}

// checkPublished gives fs.ErrNotExist if the key is free, and fs.ErrExist if it is another's.
func (s *s3FS) checkPublished(ctx context.Context, u upload) error {
	object, err := s.head(ctx, u.at)
	if err == nil && object.Metadata.Get("X-Amz-Meta-"+markKey) != u.metadata() {
		return pathError("publish", u.at.String(), fs.ErrExist)
	}
	return err
}

func (s *s3FS) Abort(ctx context.Context, staging Staging) error {
	dir, err := parseURL(staging.dir())
	if err != nil {
		return err
	}
	return s.deleteUnder(ctx, dir)
}

func (s *s3FS) abortIfTicket(ctx context.Context, at address) error {
	if !strings.HasSuffix(at.key, ticketSuffix) || !strings.Contains("/"+at.key, "/"+StagingDir+"/") {
		return nil
	}
	body, _, _, err := s.client.GetObject(ctx, at.host, at.key, minio.GetObjectOptions{})
	if err != nil {
		return ignoreMissing(s.failure("abort", at, err))
	}
	defer body.Close()
	var t ticket
	if err := json.NewDecoder(io.LimitReader(body, 1<<20)).Decode(&t); err != nil {
		return fmt.Errorf("%s: %w", at, err)
	}
	if t.Version != ticketVersion {
		return explain(errors.ErrUnsupported, "%s has format version %d, and this weft reads version %d", at, t.Version, ticketVersion)
	}
	return s.abortUpload(ctx, upload{at: at.withKey(t.Key), id: t.UploadID})
}

// abortUpload leaves alone the object of an upload that was completed.
func (s *s3FS) abortUpload(ctx context.Context, u upload) error {
	return ignoreMissing(s.failure("abort", u.at, s.client.AbortMultipartUpload(ctx, u.at.host, u.at.key, u.id)))
}
