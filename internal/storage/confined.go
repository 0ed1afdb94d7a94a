package storage

import (
	"context"
	"io"
)

// Confiner runs work where the kernel limits which files it reaches.
type Confiner func(work func() error) error

type confinerKey struct{}

// WithConfiner has run do all that For's file systems do with local files under
// ctx. A path that was checked can then not be swapped for a link to a secret.
func WithConfiner(ctx context.Context, run Confiner) context.Context {
	return context.WithValue(ctx, confinerKey{}, run)
}

func local(ctx context.Context) FS {
	if run, ok := ctx.Value(confinerKey{}).(Confiner); ok {
		return confined{run}
	}
	return Local{}
}

// confined is Local behind a Confiner. Files that it has opened need none.
type confined struct{ run Confiner }

func confinedResult[T any](c confined, work func() (T, error)) (result T, err error) {
	err = c.run(func() (err error) {
		result, err = work()
		return err
	})
	return result, err
}

// Stat is not confined, as the kernel would not limit it anyway.
func (confined) Stat(ctx context.Context, path string) (File, error) { return Local{}.Stat(ctx, path) }

func (c confined) List(ctx context.Context, dir string) ([]File, error) {
	return confinedResult(c, func() ([]File, error) { return Local{}.List(ctx, dir) })
}

func (c confined) Open(ctx context.Context, path string) (Reader, error) {
	return confinedResult(c, func() (Reader, error) { return Local{}.Open(ctx, path) })
}

func (c confined) Stage(ctx context.Context, staging Staging, name string) (Writer, error) {
	return confinedResult(c, func() (Writer, error) { return Local{}.Stage(ctx, staging, name) })
}

func (c confined) Delete(ctx context.Context, path string) error {
	return c.run(func() error { return Local{}.Delete(ctx, path) })
}

func (c confined) Put(ctx context.Context, staging Staging, name string, content io.Reader, replace bool) error {
	return c.run(func() error { return Local{}.Put(ctx, staging, name, content, replace) })
}

func (c confined) Publish(ctx context.Context, files ...Staged) error {
	return c.run(func() error { return Local{}.Publish(ctx, files...) })
}

func (c confined) Abort(ctx context.Context, staging Staging) error {
	return c.run(func() error { return Local{}.Abort(ctx, staging) })
}

func (c confined) Condemn(ctx context.Context, staging Staging) error {
	return c.run(func() error { return Local{}.Condemn(ctx, staging) })
}

func (c confined) Retire(ctx context.Context, staging Staging, paths []string, replacements ...Staged) error {
	return c.run(func() error { return Local{}.Retire(ctx, staging, paths, replacements...) })
}
