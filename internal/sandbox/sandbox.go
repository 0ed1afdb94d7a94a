// Package sandbox confines a thread, and the processes that it starts, with
// Landlock.
//
// Landlock only grants, and a grant holds for a whole tree. To leave a path out
// of a tree, each directory above it is passed over and its other entries are
// granted one by one. So the names in such a directory, and in what it hides, can
// be listed, and an entry made in it later is not granted.
package sandbox

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Policy says which files are in reach. Of the paths that hold a file, the
// longest decides; of equal ones, the strictest. Paths that do not exist, or are
// not absolute, grant nothing.
type Policy struct {
	Writable, Readable, Hidden []string
	// Claims are directories that are granted even beside a hidden path. Users
	// choose them, so one counts only if it holds no link and is in a Writable path.
	Claims []string
	// OnlyHide lets all that is under a Writable path be changed, and keeps
	// hidden files only from being read. Files can then be made beside them.
	OnlyHide bool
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

// levels holds the paths that a policy names, with their links resolved.
type levels map[string]level

func (p *Policy) levels() levels {
	named := levels{}
	for access, paths := range [...][]string{writable: p.Writable, readable: p.Readable, hidden: p.Hidden} {
		for _, path := range paths {
			if !filepath.IsAbs(path) {
				continue
			}
			named[resolve(path)] = level(access)
			if level(access) == hidden {
				// A link to a hidden file must stay as it is, too.
				named[filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))] = hidden
			}
		}
	}
	return named
}

// allowsClaim reports whether a path holds no link, and is writable by the policy.
func (l levels) allowsClaim(claim string) bool {
	if !filepath.IsAbs(claim) || resolve(claim) != claim {
		return false
	}
	for path := claim; ; path = filepath.Dir(path) {
		if access, named := l[path]; named || path == "/" {
			return named && access == writable
		}
	}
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

// grants calls grant for each tree that the policy opens.
func (p *Policy) grants(grant func(path string, access level)) {
	named := p.levels()
	for _, claim := range p.Claims {
		if named.allowsClaim(claim) {
			named[claim] = writable
		}
	}
	paths := slices.Sorted(maps.Keys(named))
	var visit func(dir string, access level)
	visit = func(dir string, access level) {
		prefix := strings.TrimSuffix(dir, "/") + "/"
		if !slices.ContainsFunc(paths, func(path string) bool { return named[path] > access && strings.HasPrefix(path, prefix) }) {
			grant(dir, access)
			return
		}
		if p.OnlyHide && access == writable {
			grant(dir, writeOnly)
		} else {
			grant(dir, listable)
		}
		entries, _ := os.ReadDir(dir) // what this user cannot list stays out of reach
		for _, entry := range entries {
			if _, decided := named[prefix+entry.Name()]; !decided && entry.Type()&os.ModeSymlink == 0 {
				visit(prefix+entry.Name(), access)
			}
		}
	}
	for _, path := range paths {
		if named[path] != hidden {
			visit(path, named[path])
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

// Do runs work on a thread of its own that is confined to the policy, and ends
// with it. Goroutines that work starts are not confined. With a nil policy, Do
// just runs it.
func (p *Policy) Do(work func() error) error {
	if p == nil {
		return work()
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		err := p.Enter()
		if err == nil {
			err = work()
		}
		done <- err
	}()
	return <-done
}
