// Package store is the cluster store: the artifacts, application directories
// and history that daemons keep, and the data area that jobs may use.
//
//	system/v1/artifacts/SHA256
//	system/v1/uploads/SHA256/USER            who has sent an artifact
//	system/v1/applications/APPLICATION/...   the AppMaster's files
//	system/v1/logs/APPLICATION/CONTAINER/FILE
//	data/...                                 weft:///
//	users/USER/...                           weft:///~/
package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/storage"
)

const layoutVersion = "v1"

// These hold one directory for each application.
const (
	ApplicationsDir = "applications/"
	LogsDir         = "logs/"
)

// Store reads and writes the system area. Names are relative to it, and a file
// never changes once written.
type Store struct {
	fs     storage.FS
	root   string
	access *storage.Access
	shared map[string]string
}

// Open returns the store at a path, which need not exist yet. It uses this
// process's own credentials, whatever the context holds.
func Open(ctx context.Context, root string) (*Store, error) {
	s := new(Store)
	if err := s.open(ctx, root); err != nil {
		return nil, fmt.Errorf("cluster store: %w", err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context, root string) (err error) {
	own := storage.OwnAccess()
	if s.root, err = storage.Canonical(root); err != nil {
		return err
	}
	if s.fs, err = storage.For(storage.WithAccess(ctx, own), s.root); err != nil {
		return err
	}
	if s.shared, err = own.Share(s.DataDir()); err != nil {
		return err
	}
	s.access = storage.OwnAccess(s.shared)
	layouts, err := s.fs.List(ctx, s.SystemDir())
	if errors.Is(err, fs.ErrNotExist) {
		// On HDFS the data area has a user of its own, and the rest is closed to it.
		return cmp.Or(storage.MakeHDFSDir(ctx, s.fs, s.root, 0o755),
			storage.MakeHDFSDir(ctx, s.fs, s.DataDir(), 0o777), storage.MakeHDFSDir(ctx, s.fs, s.SystemDir(), 0o700))
	}
	for _, layout := range layouts {
		if layout.IsDir && layout.Path != s.system() {
			return fmt.Errorf("it holds %s, and this weft reads layout %s", layout.Path, layoutVersion)
		}
	}
	return err
}

// Root is the path that opens this store.
func (s *Store) Root() string { return s.root }

// Access holds the daemon's own credentials, which are never for a job's use.
func (s *Store) Access() *storage.Access { return s.access }

// Shared returns the variables with which every job reaches the data area.
func (s *Store) Shared() map[string]string { return s.shared }

// DataDir is what weft:/// stands for.
func (s *Store) DataDir() string { return DataDirOf(s.root) }

// DataDirOf is the DataDir of a store that need not be open.
func DataDirOf(root string) string { return storage.Join(root, "data") }

// UsersDir holds the private areas. Inside DataDir, hiding it would close that to new files.
func (s *Store) UsersDir() string { return storage.Join(s.root, "users") }

// UserDir is a user's private area.
func (s *Store) UserDir(user string) string { return storage.Join(s.UsersDir(), user) }

// AreaHolding returns a user's private area if an application's first claim, its output, is in it.
func (s *Store) AreaHolding(user string, claims []string) string {
	if area := s.UserDir(user); user != "" && len(claims) > 0 && storage.Within(claims[0], area) {
		return area
	}
	return ""
}

// SystemDir holds all that only daemons may touch.
func (s *Store) SystemDir() string { return storage.Join(s.root, "system") }

// Path is the full path of a name.
func (s *Store) Path(name string) string { return storage.Join(s.system(), name) }

func (s *Store) system() string { return storage.Join(s.SystemDir(), layoutVersion) }

// ApplicationFile names a file in an application's directory, or with "" the directory.
func ApplicationFile(applicationID, name string) string {
	return ApplicationsDir + applicationID + "/" + name
}

// LogDir names the directory of an application's logs, which holds one
// directory for each container.
func LogDir(applicationID string) string { return LogsDir + applicationID + "/" }

// Put stores content durably. If the name exists, the first content stays.
func (s *Store) Put(ctx context.Context, name string, content []byte) error {
	return s.PutStream(ctx, name, bytes.NewReader(content))
}

// PutStream is Put from a reader. If reading fails, nothing is stored.
func (s *Store) PutStream(ctx context.Context, name string, content io.Reader) error {
	staging := storage.Staging{Root: s.system(), Owner: auth.NewSecret()}
	err := s.fs.Put(ctx, staging, name, content, false)
	// What exists may be something in the way of a directory, and not the file.
	if errors.Is(err, fs.ErrExist) {
		if file, statErr := s.Stat(ctx, name); statErr == nil && !file.IsDir {
			return nil
		}
	}
	return err
}

// Get returns a whole file.
func (s *Store) Get(ctx context.Context, name string) ([]byte, error) {
	return storage.ReadFile(ctx, s.fs, s.Path(name))
}

// Stream opens a file for reading.
func (s *Store) Stream(ctx context.Context, name string) (*storage.Stream, error) {
	return storage.OpenStream(ctx, s.fs, s.Path(name))
}

// Stat describes a file.
func (s *Store) Stat(ctx context.Context, name string) (storage.File, error) {
	return s.fs.Stat(ctx, s.Path(name))
}

// List returns every file under a directory, in order, with paths relative to
// that directory. A missing directory holds none.
func (s *Store) List(ctx context.Context, dir string) ([]storage.File, error) {
	top := strings.TrimSuffix(s.Path(dir), "/")
	files, err := storage.Walk(ctx, s.fs, top, nil)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for i := range files {
		files[i].Path = strings.TrimPrefix(files[i].Path, top+"/")
	}
	return files, err
}

// Delete removes a file or a whole directory.
func (s *Store) Delete(ctx context.Context, name string) error {
	return s.fs.Delete(ctx, s.Path(name))
}
