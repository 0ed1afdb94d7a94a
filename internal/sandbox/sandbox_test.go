package sandbox

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// tree makes files in a new directory, and returns a function that names paths in it.
func tree(t *testing.T, files ...string) func(names ...string) []string {
	if err := Available(); err != nil {
		t.Skip(err)
	}
	top := resolve(t.TempDir())
	for _, name := range files {
		check(t, os.MkdirAll(filepath.Dir(filepath.Join(top, name)), 0o777))
		check(t, os.WriteFile(filepath.Join(top, name), nil, 0o666))
	}
	return func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(top, name))
		}
		return paths
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantAccess writes each file and then reads it. "rw", "r", "w" or "" says what must work.
func wantAccess(t *testing.T, policy *Policy, at func(...string) []string, want map[string]string) {
	t.Helper()
	run := policy.Thread(t.Context())
	for name, access := range want {
		var got string
		check(t, run(func() error {
			if os.WriteFile(at(name)[0], nil, 0o666) == nil {
				got = "w"
			}
			if _, err := os.ReadFile(at(name)[0]); err == nil {
				got = "r" + got
			}
			return nil
		}))
		if got != access {
			t.Errorf("%s allows %q, want %q", name, got, access)
		}
	}
}

func TestTheLongestPathDecides(t *testing.T) {
	at := tree(t, "other", "shared/file", "shared/dir/file", "shared/node/key", "shared/node/work/file", "shared/tools/file")
	check(t, os.Symlink(at("shared/node/key")[0], at("shared/dir/link")[0]))
	policy := &Policy{Writable: at("shared", "shared/node/work"), Readable: at("shared/tools"), Hidden: at("shared/node")}
	wantAccess(t, policy, at, map[string]string{
		"other": "", "shared/file": "rw", "shared/dir/new": "rw", "shared/dir/link": "", "shared/tools/file": "r",
		"shared/node/key": "", "shared/node/new": "", "shared/node/work/new": "rw", "shared/new": "",
	})
	if _, err := os.ReadFile(at("shared/node/key")[0]); err != nil {
		t.Errorf("another thread is confined: %v", err)
	}
}

func TestUsersCannotWidenAPolicy(t *testing.T) {
	at := tree(t, "home/file", "shared/node/key")
	check(t, os.Symlink(at("home")[0], at("shared/root")[0]))
	policy := &Policy{
		Writable: at("shared", "shared/root"), Hidden: at("shared/node"),
		Claims: at("shared/out", "home/out", "shared/node", "shared/node/out", "shared/root/out"),
	}
	check(t, policy.MakeClaims())
	wantAccess(t, policy, at, map[string]string{"shared/out/new": "rw", "home/file": "", "shared/node/key": ""})
	for _, refused := range at("home/out", "shared/node/out") {
		if _, err := os.Stat(refused); err == nil {
			t.Errorf("%s was made", refused)
		}
	}
}

func TestALenientPolicyOnlyHides(t *testing.T) {
	at := tree(t, "file", "key", "node/other/file", "node/work/file")
	policy := &Policy{Writable: append(at("node/work"), "/"), Hidden: at("key", "node"), Lenient: true}
	run := policy.Thread(t.Context())
	for name, readable := range map[string]bool{"file": true, "key": false, "node/other/file": false, "node/work/file": true} {
		if err := run(func() error { _, err := os.ReadFile(at(name)[0]); return err }); (err == nil) != readable {
			t.Errorf("reading %s: %v", name, err)
		}
	}
	// Only mounts hide a path altogether, and they leave its neighbours as they were.
	if run(func() error { _, err := os.Stat(at("node/other")[0]); return err }) != nil {
		wantAccess(t, policy, at, map[string]string{"new": "rw", "key": ""})
	} else {
		wantAccess(t, policy, at, map[string]string{"new": "w"})
	}
}

// BenchmarkStart shows what confinement adds to the start of a container.
func BenchmarkStart(b *testing.B) {
	node := b.TempDir()
	work := filepath.Join(node, "work")
	check(b, os.Mkdir(work, 0o700))
	system := append(filepath.SplitList(os.Getenv("PATH")), "/usr", "/lib", "/lib64", "/etc", "/proc")
	for name, policy := range map[string]*Policy{
		"unconfined": nil,
		"lenient":    {Writable: []string{"/", work}, Hidden: []string{node, "/etc/weft/secret"}, Lenient: true},
		"strict":     {Writable: []string{"/tmp", "/dev/null", work}, Readable: system, Hidden: []string{node, "/etc/weft/secret"}},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ctx, cancel := context.WithCancel(b.Context())
				if start := exec.Command("true").Run; policy == nil {
					check(b, start())
				} else {
					check(b, policy.Thread(ctx)(start))
				}
				cancel()
			}
		})
	}
}
