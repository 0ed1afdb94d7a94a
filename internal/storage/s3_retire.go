package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"
)

// S3 cannot make a deletion depend on another object, and a replacement with
// the same content has the same ETag, so no condition on the request keeps a
// paused caller from deleting it. Time does:
//
//   - Condemn writes a warrant, and Retire removes it when it is done.
//   - A deletion is signed to expire soon, and sent only if the warrant is still
//     there after the signing.
//   - A caller holds a lease while it may send deletions. With the warrant gone,
//     Retire waits until others' leases are too, or all they signed has expired.
//
// So there is a wait only after a caller has crashed or stalled in mid-Retire.
//
// A key that has a replacement is never deleted, but written over. On AWS a
// deletion outranks every upload to that key that began before it.
const (
	deletionLife = 20 * time.Second
	// clockSlack is how far a caller's clock may be ahead of the server's.
	clockSlack = 10 * time.Second
	leasePoll  = 100 * time.Millisecond
)

// retirement names the objects of one staging's Retire.
type retirement struct {
	*s3FS
	root, warrant, leases address
}

func (s *s3FS) retirement(staging Staging) (retirement, error) {
	root, err := parseURL(staging.Root)
	dir := root.join(StagingDir, staging.Owner)
	return retirement{s, root, dir.join("warrant"), dir.join("leases")}, err
}

func (s *s3FS) Condemn(ctx context.Context, staging Staging) error {
	r, err := s.retirement(staging)
	if err != nil {
		return err
	}
	return s.putPart(ctx, r.warrant, new(part), minio.PutObjectOptions{})
}

func (s *s3FS) Retire(ctx context.Context, staging Staging, paths []string, replacements ...Staged) error {
	r, err := s.retirement(staging)
	if err != nil {
		return err
	}
	if _, err = s.head(ctx, r.warrant); err == nil {
		err = r.execute(ctx, paths, replacements)
	} else {
		err = ignoreMissing(err)
	}
	if err != nil {
		return err
	}
	return r.outlastLeases(ctx)
}

// execute keeps its lease after an error, as a request may still be on its way.
func (r retirement) execute(ctx context.Context, paths []string, replacements []Staged) error {
	lease := r.leases.join(rand.Text())
	if err := r.putPart(ctx, lease, new(part), minio.PutObjectOptions{}); err != nil {
		return err
	}
	first, rest, err := r.condemned(ctx, paths)
	if err != nil {
		return err
	}
	staged := map[string]Staged{}
	for _, file := range replacements {
		staged[file.Path] = file
	}
	var writtenOver []Staged
	for _, keys := range [][]string{first, rest} {
		keys = slices.DeleteFunc(keys, func(key string) bool {
			file, replaced := staged[r.root.withKey(key).String()]
			if replaced {
				writtenOver = append(writtenOver, file)
			}
			return replaced
		})
		if err := inParallel(ctx, keys, r.deleteIfWarranted); err != nil {
			return err
		}
	}
	if err := inParallel(ctx, writtenOver, r.writeOver); err != nil {
		return err
	}
	return errors.Join(r.remove(ctx, r.warrant), r.remove(ctx, lease))
}

// writeOver needs no warrant, as an upload can be completed only once.
func (r retirement) writeOver(ctx context.Context, file Staged) error {
	u, err := uploadOf(file)
	if err != nil {
		return err
	}
	return r.settle(ctx, u, r.complete(ctx, u, file.Size, true))
}

// condemned lists the keys at or under the first path, and those of the others.
func (r retirement) condemned(ctx context.Context, paths []string) (first, rest []string, err error) {
	order := map[string]int{}
	for i, name := range paths {
		at, err := parseURL(name)
		if err != nil {
			return nil, nil, err
		}
		order[at.key] = i
	}
	objects, err := r.objects(ctx, r.root, true)
	for _, object := range objects {
		for key := object.Key; key != "." && key != "/"; key = path.Dir(key) {
			if i, named := order[key]; named && i == 0 {
				first = append(first, object.Key)
			} else if named {
				rest = append(rest, object.Key)
			}
		}
	}
	return first, rest, err
}

func (r retirement) deleteIfWarranted(ctx context.Context, key string) (err error) {
	for try := range settleTries {
		if err = r.tryDelete(ctx, key); err == nil || IsPermanent(err) {
			return err
		}
		if err := pause(ctx, 100*time.Millisecond<<try); err != nil {
			return err
		}
	}
	return err
}

func (r retirement) tryDelete(ctx context.Context, key string) error {
	at := r.root.withKey(key)
	signed := time.Now()
	target, err := r.client.Presign(ctx, http.MethodDelete, at.host, key, deletionLife, nil)
	if err != nil {
		return r.failure("delete", at, err)
	}
	if _, err := r.head(ctx, r.warrant); err != nil {
		return ignoreMissing(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, target.String(), nil)
	if err != nil {
		return err
	}
	// Unlike a client's, a transport's errors do not quote the signed URL.
	response, err := web().Transport.RoundTrip(request)
	if err != nil {
		return pathError("delete", at.String(), err)
	}
	response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices || status == http.StatusNotFound:
	case status == http.StatusForbidden && time.Since(signed) < deletionLife-clockSlack:
		err = explain(fs.ErrPermission, "these credentials may not delete it, or this machine's clock is over %v behind S3's", clockSlack)
	default:
		err = fmt.Errorf("S3 answered %s", response.Status)
	}
	return pathError("delete", at.String(), err)
}

func (r retirement) outlastLeases(ctx context.Context) error {
	for since := time.Now(); time.Since(since) < deletionLife+clockSlack; {
		if leases, err := r.objects(ctx, r.leases, true); err != nil || len(leases) == 0 {
			return err
		}
		if err := pause(ctx, leasePoll); err != nil {
			return err
		}
	}
	return r.deleteUnder(ctx, r.leases)
}
