package nm

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/weftmr/weft/internal/statefile"
)

const formatVersion = 1

// directory is a NodeManager's place on disk:
//
//	lock                   held by the running daemon
//	node.json              its identity
//	applications/ID/       shared by an application's containers
//	containers/ID/         grant.json, work/, logs/ and the shim's files
//	cache/NAME/            entry.json and content
type directory string

func (d directory) path(names ...string) string {
	return filepath.Join(string(d), filepath.Join(names...))
}

func (d directory) application(id string) string { return d.path("applications", id) }
func (d directory) container(id string) string   { return d.path("containers", id) }
func (d directory) work(id string) string        { return d.path("containers", id, "work") }
func (d directory) grant(id string) string       { return d.path("containers", id, "grant.json") }

const lockPatience = 2 * time.Second

// lock makes the directory and keeps other daemons out until the file is closed.
func (d directory) lock() (*os.File, error) {
	for _, name := range []string{"applications", "containers", "cache"} {
		if err := os.MkdirAll(d.path(name), 0o700); err != nil {
			return nil, err
		}
	}
	file, err := os.OpenFile(d.path("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// A daemon that was killed can seem gone a moment before the kernel frees its lock.
	for deadline := time.Now().Add(lockPatience); ; time.Sleep(lockPatience / 200) {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, fmt.Errorf("another NodeManager is using %s", d)
		}
		return nil, fmt.Errorf("lock %s: %w", d, err)
	}
	return file, nil
}

// unlock does not rely on closing, as a child between fork and exec shares the file.
func unlock(lock *os.File) error {
	return errors.Join(syscall.Flock(int(lock.Fd()), syscall.LOCK_UN), lock.Close())
}

// identity is what a node keeps across restarts.
type identity struct {
	ID          string
	Incarnation uint64
	Port        int
}

// nextIdentity returns the identity of a new run, which the caller must save.
func (d directory) nextIdentity() (identity, error) {
	var node identity
	err := statefile.Read(d.path("node.json"), formatVersion, &node)
	if errors.Is(err, fs.ErrNotExist) {
		var host string
		host, err = os.Hostname()
		host, _, _ = strings.Cut(host, ".")
		node.ID = strings.ToLower(host + "-" + rand.Text()[:6])
	}
	node.Incarnation++
	return node, err
}

// saveIdentity is durable unless the whole cluster shares this process's fate.
func (d directory) saveIdentity(node identity, embedded bool) error {
	if embedded {
		return statefile.Write(d.path("node.json"), formatVersion, node)
	}
	return statefile.WriteDurably(d.path("node.json"), formatVersion, node)
}

// removeTree also removes directories that were made read-only.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what is still in the way
		}
		return nil
	})
	return os.RemoveAll(dir)
}

func holdsFiles(dir string) (found bool) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if found = err == nil && !entry.IsDir(); found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// Remove deletes the directory of a NodeManager that is not running and has no
// containers left. os.RemoveAll would stop at the read-only cache.
func Remove(dir string) error { return removeTree(dir) }
