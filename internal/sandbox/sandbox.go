// Package sandbox confines a thread, and the processes that it starts, with
// Landlock.
//
// Landlock only grants, and a grant holds for a whole tree. To leave a path out
// of a tree, each directory above it is passed over and its other entries are
// granted one by one. So the names in such a directory, and in what it hides, can
// be listed, and an entry made in it later is not granted.
package sandbox

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Policy says which files are in reach. Of the paths that hold a file, the
// longest decides; of equal ones, the strictest. Paths that do not exist, or are
// not absolute, grant nothing.
type Policy struct {
	Writable, Readable, Hidden []string
	// Claims are directories that are granted even beside a hidden path. Users
	// choose them, so one counts only if it holds no link and is in a Writable path.
	Claims []string
	// Lenient is for a trusted program, which expects to make and read files
	// beside hidden ones. These are covered by mounts, if the thread may mount.
	// If not they can be changed, and a new file beside them cannot be read.
	// Mounts would not hold a hostile program, which can rename a directory above them.
	Lenient bool
}

type level int

const (
	writable level = iota
	readable
	// writeOnly and listable are for the directories that are passed over.
	writeOnly
	listable
	hidden
)

// levels holds the paths that a policy names.
type levels map[string]level

// of returns the level that holds for a clean path.
func (l levels) of(path string) level {
	for ; ; path = filepath.Dir(path) {
		if access, named := l[path]; named {
			return access
		}
		if path == "/" {
			return hidden
		}
	}
}

// around returns the level that would hold if a path were not named.
func (l levels) around(path string) level { return l.of(filepath.Dir(path)) }

func (l levels) paths() []string { return slices.Sorted(maps.Keys(l)) }

// levels resolves the links in the policy's paths.
func (p *Policy) levels() levels {
	given, named := levels{}, levels{}
	for access, paths := range [...][]string{writable: p.Writable, readable: p.Readable, hidden: p.Hidden} {
		for _, path := range paths {
			if filepath.IsAbs(path) {
				given[filepath.Clean(path)] = level(access)
			}
		}
	}
	for path, access := range given {
		target := resolve(path)
		if access == hidden {
			// A link to a hidden file must stay as it is, too.
			named[filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))] = hidden
		} else if access == writable && target != path && given.around(path) == writable {
			continue // an earlier program may have put the link there
		}
		named[target] = max(named[target], access)
	}
	for _, claim := range p.Claims {
		if named.allowsClaim(claim) {
			named[claim] = writable
		}
	}
	return named
}

func (l levels) allowsClaim(claim string) bool {
	return filepath.IsAbs(claim) && resolve(claim) == claim && l.of(claim) == writable
}

// MakeClaims creates the directories in Claims, since only what exists can be granted.
func (p *Policy) MakeClaims() error {
	named := p.levels()
	for _, claim := range p.Claims {
		if named.allowsClaim(claim) {
			if err := os.MkdirAll(claim, 0o777); err != nil {
				return err
			}
		}
	}
	return nil
}

// grants calls grant for each tree that is open, and each directory that is passed over.
func (l levels) grants(lenient bool, grant func(path string, access level)) {
	paths := l.paths()
	var visit func(dir string, access level)
	visit = func(dir string, access level) {
		prefix := strings.TrimSuffix(dir, "/") + "/"
		if !slices.ContainsFunc(paths, func(path string) bool { return l[path] > access && strings.HasPrefix(path, prefix) }) {
			grant(dir, access)
			return
		}
		if lenient && access == writable {
			grant(dir, writeOnly)
		} else {
			grant(dir, listable)
		}
		entries, _ := os.ReadDir(dir) // what this user cannot list stays out of reach
		for _, entry := range entries {
			if _, decided := l[prefix+entry.Name()]; !decided && entry.Type()&os.ModeSymlink == 0 {
				visit(prefix+entry.Name(), access)
			}
		}
	}
	for _, path := range paths {
		if l[path] != hidden {
			visit(path, l[path])
		}
	}
}

// resolve follows the links in the part of a path that exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == "/" {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// Thread returns a function that runs work on a confined thread, one piece at a
// time. The thread starts at the first call and ends with ctx. Goroutines that
// the work starts are not confined.
func (p *Policy) Thread(ctx context.Context) func(work func() error) error {
	queue := make(chan func())
	start := sync.OnceValue(func() error {
		entered := make(chan error)
		go func() {
			runtime.LockOSThread()
			entered <- p.Enter()
			for {
				select {
				case work := <-queue:
					work()
				case <-ctx.Done():
					return
				}
			}
		}()
		return <-entered
	})
	return func(work func() error) error {
		if err := start(); err != nil {
			return err
		}
		done := make(chan error)
		select {
		case queue <- func() { done <- work() }:
			return <-done
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
