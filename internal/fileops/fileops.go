// Package fileops is what a person does with files, on any kind of path: plain,
// weft:///, s3:// or hdfs://. A directory exists once it holds a file.
package fileops

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/treelist"
)

// Volume is a way to reach files. Paths in answers are spelled as in requests,
// and errors match fs.ErrNotExist and fs.ErrExist where those apply.
type Volume interface {
	Stat(ctx context.Context, path string) (api.FileInfo, error)
	// List returns what is directly in a directory, in order.
	List(ctx context.Context, dir string) ([]api.FileInfo, error)
	Read(ctx context.Context, path string, w io.Writer) error
	// Write makes a file appear whole, or not at all.
	Write(ctx context.Context, path string, content io.Reader, overwrite bool) error
	// Remove needs recursive for a directory.
	Remove(ctx context.Context, path string, recursive bool) error
}

// Files adds to a Volume what takes several of its calls.
type Files struct{ Volume }

// New returns the files that this process's user reaches with their own
// credentials. weft:/// is on the cluster, or if that is nil in dataDir.
func New(cluster *client.Client, dataDir string) Files {
	direct := Direct{storage.OwnAccess(), ownRules{dataDir}}
	if cluster == nil {
		return Files{direct}
	}
	return Files{router{direct, cluster.Files()}}
}

// router sends weft:/// paths to the cluster.
type router struct{ direct, cluster Volume }

func (r router) of(path string) Volume {
	if strings.HasPrefix(path, api.StoreScheme) {
		return r.cluster
	}
	return r.direct
}

func (r router) Stat(ctx context.Context, path string) (api.FileInfo, error) {
	return r.of(path).Stat(ctx, path)
}

func (r router) List(ctx context.Context, dir string) ([]api.FileInfo, error) {
	return r.of(dir).List(ctx, dir)
}

func (r router) Read(ctx context.Context, path string, w io.Writer) error {
	return r.of(path).Read(ctx, path, w)
}

func (r router) Write(ctx context.Context, path string, content io.Reader, overwrite bool) error {
	return r.of(path).Write(ctx, path, content, overwrite)
}

func (r router) Remove(ctx context.Context, path string, recursive bool) error {
	return r.of(path).Remove(ctx, path, recursive)
}

// ownRules forbid nothing that the user's own credentials allow.
type ownRules struct{ dataDir string }

func (r ownRules) absolute(name string) (string, error) {
	if _, private := api.CutPrivateArea(name); private {
		return "", api.NoPrivateArea(name)
	}
	switch rest, inStore := strings.CutPrefix(name, api.StoreScheme); {
	case inStore && !strings.HasPrefix(rest, "/"):
		return "", fmt.Errorf("%s needs three slashes, as in weft:///%s", name, rest)
	case inStore:
		return r.dataDir + rest, nil
	case storage.IsRemote(name) || strings.HasPrefix(name, "/"):
		return name, nil
	}
	dir, err := os.Getwd()
	return storage.Join(dir, name), err
}

func (r ownRules) Resolve(name string) (string, error) { return r.canonical(name, storage.Canonical) }

func (ownRules) Allows(string) bool { return true }

func (r ownRules) Removable(name string) (string, error) {
	if isStoreRoot(name) {
		return "", fmt.Errorf("%s is a root, which cannot be removed: %w", name, fs.ErrInvalid)
	}
	return r.canonical(name, Entry)
}

func (r ownRules) canonical(name string, resolve func(string) (string, error)) (string, error) {
	absolute, err := r.absolute(name)
	if err != nil {
		return "", err
	}
	resolved, err := resolve(absolute)
	if err != nil || !strings.HasPrefix(name, api.StoreScheme) {
		return resolved, about(name, err)
	}
	data, err := storage.Canonical(r.dataDir)
	if err == nil && !storage.Within(resolved, data) {
		return "", api.CodeForbiddenPath.Errorf("%s leads out of the store's data area", name)
	}
	return resolved, err
}

// Entry returns the canonical path of a directory's entry, which may be a link.
// Like rm, it refuses a root, "." and "..".
func Entry(name string) (string, error) {
	trimmed := strings.TrimRight(name, "/")
	slash := strings.LastIndexByte(trimmed, '/')
	dir, base := trimmed[:slash+1], trimmed[slash+1:]
	if dir == "" || strings.HasSuffix(dir, "://") || base == "." || base == ".." {
		return "", fmt.Errorf("%w: a root, \".\" or \"..\" cannot be removed", fs.ErrInvalid)
	}
	dir, err := storage.Canonical(dir)
	return storage.Join(dir, base), err
}

// Walk visits all that is under a directory, in order. It enters no link.
func (f Files) Walk(ctx context.Context, dir string, visit func(api.FileInfo) error) error {
	lister := treelist.New(ctx, f.List, func(entry api.FileInfo) (string, bool) { return entry.Path, isEntered(entry) })
	defer lister.Close()
	return walk(lister, dir, visit)
}

func isEntered(entry api.FileInfo) bool { return entry.IsDir && !entry.IsLink }

func walk(lister *treelist.Lister[api.FileInfo], dir string, visit func(api.FileInfo) error) error {
	entries, err := lister.List(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := visit(entry)
		if err == nil && isEntered(entry) {
			err = walk(lister, entry.Path, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}
