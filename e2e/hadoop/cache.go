package hadoop

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// cached returns a directory in which build has run on a copy of the sources.
// It is named by their content and the key, and appears whole or not at all, so
// processes can share it without a lock.
func cached(sources fs.FS, key string, build func(dir string) error) (string, error) {
	root, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	name, err := digest(sources, key)
	if err != nil {
		return "", err
	}
	root = filepath.Join(root, "weft-hadoop")
	dir := filepath.Join(root, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	if err := os.MkdirAll(root, 0o777); err != nil {
		return "", err
	}
	draft, err := os.MkdirTemp(root, "draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := os.CopyFS(draft, sources); err != nil {
		return "", err
	}
	if err := build(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return dir, nil
}

func digest(sources fs.FS, key string) (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", key)
	err := fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(sources, name)
		fmt.Fprintf(hash, "%q%q", name, content)
		return err
	})
	return fmt.Sprintf("%.12x", hash.Sum(nil)), err
}
