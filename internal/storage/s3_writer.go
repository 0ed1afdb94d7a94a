package storage

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"os"

	"github.com/minio/minio-go/v7"
	"golang.org/x/sync/errgroup"
)

const (
	// Parts double in size after each thousand, as an upload has at most 10,000.
	firstPartBytes = 8 << 20
	partsInFlight  = 6
	// A larger part waits on disk, so an open file costs a task no more memory than this.
	memoryPartBytes = 256 << 10
)

// s3Writer uploads a file in parts, beginning the upload when it has the first.
type s3Writer struct {
	ctx    context.Context
	cancel context.CancelFunc
	s3     *s3FS
	upload upload
	// ticket is where the upload is noted for Abort.
	ticket address

	filling *part
	parts   int
	written int64
	sending *errgroup.Group
	// failed ends when a part cannot be sent.
	failed context.Context
	closed bool
}

func (s *s3FS) newWriter(ctx context.Context, staging Staging, name string) (*s3Writer, error) {
	root, err := parseURL(staging.Root)
	if err := cmp.Or(err, staging.checkName(name)); err != nil {
		return nil, err
	}
	w := &s3Writer{s3: s, upload: upload{at: root.join(name), root: root, mark: staging.Owner + "/" + rand.Text()}, filling: new(part)}
	w.ticket = root.join(StagingDir, w.upload.mark+ticketSuffix)
	w.ctx, w.cancel = context.WithCancel(ctx)
	w.sending, w.failed = errgroup.WithContext(w.ctx)
	w.sending.SetLimit(partsInFlight)
	return w, nil
}

func (w *s3Writer) Write(p []byte) (n int, err error) {
	for n < len(p) {
		room := int64(firstPartBytes)<<(w.parts/1000) - w.filling.size
		if room == 0 {
			if err := w.send(); err != nil {
				return n, err
			}
			continue
		}
		piece := p[n : n+int(min(room, int64(len(p)-n)))]
		if err := w.filling.add(piece); err != nil {
			return n, err
		}
		n, w.written = n+len(piece), w.written+int64(len(piece))
	}
	return n, nil
}

func (w *s3Writer) send() error {
	if w.failed.Err() != nil {
		return context.Cause(w.failed)
	}
	if w.upload.id == "" {
		if err := w.s3.begin(w.ctx, &w.upload, w.ticket); err != nil {
			return err
		}
	}
	full, number, at := w.filling, w.parts+1, w.upload.at
	w.filling, w.parts = new(part), number
	w.sending.Go(func() error {
		defer full.close()
		sum, err := full.md5()
		if err == nil {
			_, err = w.s3.client.PutObjectPart(w.failed, at.host, at.key, w.upload.id, number, full.reader(), full.size,
				minio.PutObjectPartOptions{Md5Base64: sum, DisableContentSha256: true})
		}
		return w.s3.failure("write", at, err)
	})
	return nil
}

// Finish sends a part even for an empty file, as an upload needs one.
func (w *s3Writer) Finish() (Staged, error) {
	if err := cmp.Or(w.send(), w.sending.Wait()); err != nil {
		return Staged{}, err
	}
	w.closed = true
	w.cancel()
	return Staged{Path: w.upload.at.String(), Size: w.written, Handle: w.upload.handle()}, nil
}

func (w *s3Writer) Close() error {
	if w.closed {
		return nil
	}
	w.closed = true
	w.cancel()
	w.filling.close()
	// A part that lands after the abort would be kept, and billed.
	_ = w.sending.Wait()
	if w.upload.id == "" {
		return nil
	}
	return w.s3.abortUpload(context.WithoutCancel(w.ctx), w.upload)
}

// part is data that may have to be sent more than once.
type part struct {
	memory []byte
	spool  *os.File
	size   int64
}

func (p *part) add(data []byte) (err error) {
	p.size += int64(len(data))
	if p.size <= memoryPartBytes {
		p.memory = append(p.memory, data...)
		return nil
	}
	if p.spool == nil {
		if p.spool, err = os.CreateTemp("", "weft-upload-"); err != nil {
			return err
		}
		_, err = p.spool.Write(p.memory)
		p.memory = nil
		if err := errors.Join(err, os.Remove(p.spool.Name())); err != nil {
			return err
		}
	}
	_, err = p.spool.Write(data)
	return err
}

// reader can seek, without which the library would not send it again.
func (p *part) reader() io.ReadSeeker {
	if p.spool == nil {
		return bytes.NewReader(p.memory)
	}
	return io.NewSectionReader(p.spool, 0, p.size)
}

// md5 lets the server refuse data that was damaged on the way.
func (p *part) md5() (string, error) {
	hash := md5.New()
	_, err := io.Copy(hash, p.reader())
	return base64.StdEncoding.EncodeToString(hash.Sum(nil)), err
}

func (p *part) close() {
	if p.spool != nil {
		p.spool.Close()
	}
}
