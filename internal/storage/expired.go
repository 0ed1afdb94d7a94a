package storage

import (
	"context"
	"errors"
	"io/fs"
)

// Expired reports whether the storage has dropped any of these files before it
// was published. Only S3 does so, by a bucket's lifecycle rule.
func Expired(ctx context.Context, fsys FS, files []Staged) (bool, error) {
	s, ok := fsys.(*s3FS)
	if !ok {
		return false, nil
	}
	err := inParallel(ctx, files, func(ctx context.Context, file Staged) error {
		u, err := uploadOf(file)
		if err != nil {
			return err
		}
		_, err = s.parts(ctx, u, file.Size)
		return s.settle(ctx, u, err)
	})
	// With the upload gone, its key is free or holds another object.
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) {
		return true, nil
	}
	return false, err
}
