//go:build linux

package harness

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weftmr/weft/nm"
)

// Sandbox is a working directory and a WEFT_HOME of one test's own. When the
// test ends, it fails if any process started in the sandbox is left, or has
// reported a data race.
type Sandbox struct {
	// Dir is where commands run.
	Dir string
	// Home is their WEFT_HOME.
	Home string

	t   testing.TB
	env []string
}

// New returns a sandbox without a cluster, in which `weft run` embeds one.
func New(t testing.TB) *Sandbox {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	s := &Sandbox{Dir: dir, Home: filepath.Join(dir, ".weft"), t: t}
	s.env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "WEFT_") })
	s.env = append(s.env, "AWS_EC2_METADATA_DISABLED=true")
	// The race detector would otherwise hold up every exit for a second.
	s.env = append(s.env, "WEFT_HOME="+s.Home, "GORACE=atexit_sleep_ms=0")
	t.Cleanup(func() {
		s.WantNoProcesses()
		s.wantNoRacesLogged()
		must(t, nm.Remove(dir)) // a node's cache is read-only
	})
	return s
}

// wantNoRacesLogged reads the logs of daemons, containers and attempts.
func (s *Sandbox) wantNoRacesLogged() {
	logs, _ := doublestar.Glob(os.DirFS(s.Dir), "**/{log,*.log}", doublestar.WithFilesOnly(), doublestar.WithNoFollow())
	for _, name := range logs {
		log, _ := os.ReadFile(s.Path(name))
		wantNoRace(s.t, name, string(log))
	}
}

// With returns a view of the sandbox whose commands also get these NAME=VALUE pairs.
func (s *Sandbox) With(env ...string) *Sandbox {
	view := *s
	view.env = slices.Concat(s.env, env)
	return &view
}

// Path makes a name in the sandbox absolute.
func (s *Sandbox) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write creates a file, and any directories above it.
func (s *Sandbox) Write(name, content string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(s.Path(name)), 0o777))
	must(s.t, os.WriteFile(s.Path(name), []byte(content), 0o666))
}

// Read returns a file's content.
func (s *Sandbox) Read(name string) string {
	s.t.Helper()
	content, err := os.ReadFile(s.Path(name))
	must(s.t, err)
	return string(content)
}

// Exists reports whether anything has this name.
func (s *Sandbox) Exists(name string) bool {
	_, err := os.Lstat(s.Path(name))
	return err == nil
}

// Parts returns the content of a finished job's part files, in order. The
// directory must hold those, _SUCCESS and nothing else.
func (s *Sandbox) Parts(dir string) []string {
	s.t.Helper()
	entries, err := os.ReadDir(s.Path(dir))
	must(s.t, err)
	if !s.Exists(filepath.Join(dir, "_SUCCESS")) {
		s.t.Fatalf("%s has no _SUCCESS among %v", dir, entries)
	}
	var parts []string
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "part-") {
			parts = append(parts, s.Read(filepath.Join(dir, name)))
		} else if name != "_SUCCESS" {
			s.t.Fatalf("%s holds a stray %s", dir, name)
		}
	}
	return parts
}

// WantAbsent fails the test if anything has this name.
func (s *Sandbox) WantAbsent(name string) {
	s.t.Helper()
	if s.Exists(name) {
		entries, _ := os.ReadDir(s.Path(name))
		s.t.Fatalf("%s should not exist, and holds %v", name, entries)
	}
}
