package jobs

import (
	"context"
	"io"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/internal/storage"
)

// Files are those that users reach through the REST port. The daemon reads and
// writes them with its own credentials, so they are only what the cluster
// offers: the data area, the user's private one and the shared roots.
func (s *Service) Files() fileops.Volume { return volume{s} }

// volume gives each call the rules that its path calls for.
type volume struct{ service *Service }

func (v volume) at(ctx context.Context, name string, call func(context.Context, fileops.Direct) error) error {
	ctx, rules, err := v.service.rulesFor(ctx, name)
	if err != nil {
		return err
	}
	return call(ctx, fileops.Direct{Access: v.service.store.Access(), Rules: rules})
}

func (v volume) Stat(ctx context.Context, name string) (info api.FileInfo, err error) {
	err = v.at(ctx, name, func(ctx context.Context, files fileops.Direct) error {
		info, err = files.Stat(ctx, name)
		return err
	})
	return info, err
}

func (v volume) List(ctx context.Context, dir string) (entries []api.FileInfo, err error) {
	err = v.at(ctx, dir, func(ctx context.Context, files fileops.Direct) error {
		entries, err = files.List(ctx, dir)
		return err
	})
	// A task can make a weft:///~ of its own, by which a glob would enter the caller's area.
	_, inArea := api.CutPrivateArea(dir)
	return slices.DeleteFunc(entries, func(entry api.FileInfo) bool {
		_, private := api.CutPrivateArea(entry.Path)
		return private && !inArea
	}), err
}

func (v volume) Read(ctx context.Context, name string, w io.Writer) error {
	return v.at(ctx, name, func(ctx context.Context, files fileops.Direct) error { return files.Read(ctx, name, w) })
}

func (v volume) Write(ctx context.Context, name string, content io.Reader, overwrite bool) error {
	return v.at(ctx, name, func(ctx context.Context, files fileops.Direct) error {
		return files.Write(ctx, name, content, overwrite)
	})
}

func (v volume) Remove(ctx context.Context, name string, recursive bool) error {
	return v.at(ctx, name, func(ctx context.Context, files fileops.Direct) error { return files.Remove(ctx, name, recursive) })
}

// Resolve implements fileops.Rules.
func (r *pathRules) Resolve(given string) (string, error) { return r.offered(given, storage.Canonical) }

// Allows implements fileops.Rules.
func (r *pathRules) Allows(canonical string) bool { return r.check(canonical, canonical) == nil }

// Removable implements fileops.Rules.
func (r *pathRules) Removable(given string) (string, error) {
	name, err := r.offered(given, fileops.Entry)
	if err != nil {
		return "", err
	}
	if !r.isOffered(storage.Dir(name)) {
		return "", api.CodeForbiddenPath.Errorf("%s is one of the cluster's roots, which cannot be removed", given)
	}
	return name, r.checkHoldsNoPrivate(given+" holds", name)
}

func (r *pathRules) offered(given string, canonical func(string) (string, error)) (string, error) {
	dir, rest, err := r.expand("the path", given)
	if err != nil {
		return "", err
	}
	name, err := canonical(dir + rest)
	if err != nil {
		return "", pathError("the path", given, err)
	}
	if !r.isOffered(name) {
		return "", api.CodeForbiddenPath.Errorf("%s is outside the store's data area (weft:///) and the cluster's shared roots %q", given, r.shared)
	}
	return name, r.check(given, name)
}
