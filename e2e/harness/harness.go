//go:build linux

// Package harness runs the real weft binary for tests: single commands, and
// whole clusters whose processes a test can find, pause, kill and restart.
package harness

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Patience bounds every wait. It allows for a cold build on a busy machine, so
// only a hang should use it up.
const Patience = 4 * time.Minute

// binDir holds what the tests of this process have built.
var binDir string

// Main runs a package's tests. Call it from TestMain.
func Main(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "weft-e2e-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

// MainWaiting is Main for tests that mostly wait for timeouts, so that more of
// them can run at once than there are cores. The -parallel flag still decides.
func MainWaiting(m *testing.M, parallel int) {
	if err := flag.Set("test.parallel", strconv.Itoa(parallel)); err != nil {
		panic(err)
	}
	Main(m)
}

// Eventually waits until the condition holds.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	if !poll(Patience, condition) {
		t.Fatalf("gave up waiting for %s", what)
	}
}

func poll(limit time.Duration, condition func() bool) bool {
	for deadline := time.Now().Add(limit); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Checkout is the root of Weft's source.
func Checkout(t testing.TB) string {
	t.Helper()
	dir, err := checkout()
	must(t, err)
	return dir
}

var checkout = sync.OnceValues(func() (string, error) {
	return goCommand("list", "-m", "-f", "{{.Dir}}")
})

// Weft is the path of the weft binary. It has the race detector if the test has.
func Weft(t testing.TB) string {
	t.Helper()
	var flags []string
	if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = []string{"-race"}
	}
	return Build(t, "cmd/weft", flags...)
}

var builds sync.Map // of package to func() (string, error)

// Build compiles one of the checkout's programs, once, and returns its path.
func Build(t testing.TB, dir string, flags ...string) string {
	t.Helper()
	source := filepath.Join(Checkout(t), dir)
	once, _ := builds.LoadOrStore(dir, sync.OnceValues(func() (string, error) {
		if err := dependOn(source); err != nil {
			return "", err
		}
		binary := filepath.Join(binDir, dir)
		_, err := goCommand(slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-s", "-o", binary}, flags, []string{source})...)
		return binary, err
	}))
	binary, err := once.(func() (string, error))()
	must(t, err)
	return binary
}

// dependOn reads the directories of a program's packages. The go command notes
// what a test reads, and would otherwise replay a cached pass after they change.
func dependOn(source string) error {
	dirs, err := goCommand("list", "-deps", "-f", "{{if and .Module .Module.Main}}{{.Dir}}{{end}}", source)
	if err != nil {
		return err
	}
	for dir := range strings.SplitSeq(dirs, "\n") {
		if _, err := os.ReadDir(dir); err != nil {
			return err
		}
	}
	return nil
}

// GoRoot is the Go installation, a handy supply of real text.
func GoRoot(t testing.TB) string {
	t.Helper()
	dir, err := goCommand("env", "GOROOT")
	must(t, err)
	return dir
}

func goCommand(args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
