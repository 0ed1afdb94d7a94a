package fileops

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/storage"
)

const copyBufferBytes = 256 << 10

// Rules turn a user's path into a storage's, or refuse it.
type Rules interface {
	// Resolve returns the canonical path of what a name leads to.
	Resolve(name string) (string, error)
	// Allows reports whether Resolve would accept a canonical path in a directory that it has.
	Allows(canonical string) bool
	// Removable is Resolve for deleting: a link stands for itself.
	Removable(name string) (string, error)
}

// Direct is the Volume of a process that reaches the storage itself.
type Direct struct {
	Access *storage.Access
	Rules  Rules
}

func (d Direct) open(ctx context.Context, name string, resolve func(string) (string, error)) (storage.FS, string, error) {
	if name == "" {
		return nil, "", fmt.Errorf("the path is empty: %w", fs.ErrInvalid)
	}
	resolved, err := resolve(name)
	if err != nil {
		return nil, "", err
	}
	fsys, err := storage.For(storage.WithAccess(ctx, d.Access), resolved)
	return fsys, resolved, err
}

// about names the path in an error as the user did.
func about(name string, err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", name, inner.Err)
	}
	return err
}

func describe(name string, file storage.File) api.FileInfo {
	if file.IsDir {
		file.Size = 0
	}
	return api.FileInfo{Path: name, Size: file.Size, Modified: file.Modified, IsDir: file.IsDir, IsLink: file.IsLink}
}

// isEmptyStore reports whether an error only means that nothing was ever put in the data area.
func isEmptyStore(name string, err error) bool {
	return isStoreRoot(name) && errors.Is(err, fs.ErrNotExist)
}

func isStoreRoot(name string) bool {
	rest, inStore := strings.CutPrefix(name, api.StoreScheme)
	return inStore && path.Clean(rest) == "/"
}

// Stat implements Volume.
func (d Direct) Stat(ctx context.Context, name string) (api.FileInfo, error) {
	fsys, resolved, err := d.open(ctx, name, d.Rules.Resolve)
	if err != nil {
		return api.FileInfo{}, err
	}
	file, err := fsys.Stat(ctx, resolved)
	if isEmptyStore(name, err) {
		file.IsDir, err = true, nil
	}
	return describe(name, file), about(name, err)
}

// List leaves out what the rules forbid.
func (d Direct) List(ctx context.Context, dir string) ([]api.FileInfo, error) {
	fsys, resolved, err := d.open(ctx, dir, d.Rules.Resolve)
	if err != nil {
		return nil, err
	}
	files, err := fsys.List(ctx, resolved)
	if err != nil && !isEmptyStore(dir, err) {
		return nil, about(dir, err)
	}
	entries := []api.FileInfo{}
	for _, file := range files {
		if name := storage.Join(dir, path.Base(file.Path)); !d.hides(name, file) {
			entries = append(entries, describe(name, file))
		}
	}
	return entries, nil
}

// hides takes an entry of a canonical directory, which is canonical too unless it is a link.
func (d Direct) hides(name string, entry storage.File) bool {
	if !entry.IsLink {
		return !d.Rules.Allows(entry.Path)
	}
	_, err := d.Rules.Resolve(name)
	refusal, _ := errors.AsType[*api.Error](err)
	return refusal != nil && refusal.Code == api.CodeForbiddenPath
}

// Read fails at its end if the file changed meanwhile.
func (d Direct) Read(ctx context.Context, name string, w io.Writer) error {
	fsys, resolved, err := d.open(ctx, name, d.Rules.Resolve)
	if err != nil {
		return err
	}
	reader, err := fsys.Open(ctx, resolved)
	if err != nil {
		if file, _ := fsys.Stat(ctx, resolved); file.IsDir {
			return fmt.Errorf("%s: %w", name, syscall.EISDIR)
		}
		return about(name, err)
	}
	defer reader.Close()
	before, err := reader.Stat()
	if err != nil {
		return about(name, err)
	}
	storage.Expect(reader, storage.Span{End: before.Size}, true)
	// Hiding w's ReadFrom keeps it from choosing a smaller buffer.
	if _, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(reader, 0, before.Size), make([]byte, min(before.Size+1, copyBufferBytes))); err != nil {
		return err
	}
	after, err := reader.Stat()
	if err == nil && after.Version != before.Version {
		return fmt.Errorf("%s changed while it was being read", name)
	}
	return about(name, err)
}

// Write refuses before it reads any content, if it can.
func (d Direct) Write(ctx context.Context, name string, content io.Reader, overwrite bool) error {
	fsys, resolved, err := d.open(ctx, name, d.Rules.Resolve)
	if err != nil {
		return err
	}
	switch existing, err := fsys.Stat(ctx, resolved); {
	case existing.IsDir || isEmptyStore(name, err):
		return fmt.Errorf("%s: %w", name, syscall.EISDIR)
	case err == nil && !overwrite:
		return fmt.Errorf("%s: %w", name, fs.ErrExist)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return about(name, err)
	}
	staging := storage.Staging{Root: storage.Dir(resolved), Owner: rand.Text()}
	// The staging directory could be a link too.
	if _, err := d.Rules.Resolve(storage.Join(staging.Root, storage.StagingDir)); err != nil {
		return err
	}
	if info, err := os.Stat(resolved); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is a device or a pipe, which cannot be replaced: %w", name, fs.ErrInvalid)
	}
	return about(name, fsys.Put(ctx, staging, path.Base(resolved), content, overwrite))
}

// Remove never follows a link.
func (d Direct) Remove(ctx context.Context, name string, recursive bool) error {
	fsys, resolved, err := d.open(ctx, name, d.Rules.Removable)
	if err != nil {
		return err
	}
	if _, err := os.Readlink(resolved); err != nil {
		file, err := fsys.Stat(ctx, resolved)
		if err != nil {
			return about(name, err)
		}
		if file.IsDir && !recursive {
			return fmt.Errorf("%s: %w", name, syscall.EISDIR)
		}
	}
	return about(name, fsys.Delete(ctx, resolved))
}
