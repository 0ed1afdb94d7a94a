// Package jobbinary turns what a user names, a Go package's directory or a
// program, into a job binary for a platform.
package jobbinary

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weftmr/weft/internal/lockfile"
	"github.com/weftmr/weft/mrruntime/plugin"
)

// ThisMachine is the platform of this process.
const ThisMachine = runtime.GOOS + "/" + runtime.GOARCH

// keepBuilds is how long an unused build stays, to spare the next run a link.
const keepBuilds = 7 * 24 * time.Hour

// Binary is a job's program. No other run rebuilds it until it is closed.
type Binary struct {
	Path string
	io.Closer
}

// Open checks that the file at path is a job for the platform, such as
// "linux/amd64". A directory is first built, somewhere under buildsDir.
func Open(ctx context.Context, path, platform, buildsDir string) (*Binary, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return build(ctx, path, platform, buildsDir)
	case filepath.Ext(path) == ".go":
		return nil, fmt.Errorf("%s is a source file: name its directory, %s", path, filepath.Dir(path))
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err := check(path, platform); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &Binary{path, file}, nil
}

// build keeps one output for each directory and platform, so that the go
// command finds an unchanged job up to date.
func build(ctx context.Context, dir, platform, buildsDir string) (*Binary, error) {
	removeUnused(buildsDir)
	key := sha256.Sum256([]byte(platform + dir))
	home := filepath.Join(buildsDir, fmt.Sprintf("%x", key[:8]))
	lock, err := lockfile.Wait(home + ".lock")
	if err != nil {
		return nil, err
	}
	binary := &Binary{filepath.Join(home, filepath.Base(dir)), lock}
	if err := compile(ctx, dir, platform, binary.Path); err != nil {
		binary.Close()
		return nil, err
	}
	if err := check(binary.Path, platform); err != nil {
		binary.Close()
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return binary, nil
}

func compile(ctx context.Context, dir, platform, output string) error {
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-ldflags=-s", "-o", output, ".")
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), buildEnv(platform)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	messages, err := cmd.CombinedOutput()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("building %s needs the go command, which is not on the PATH: install Go, or name a job binary", dir)
	case err != nil && len(messages) > 0:
		return fmt.Errorf("%s does not build:\n%s", dir, bytes.TrimSpace(messages))
	}
	return err
}

func check(path, platform string) error {
	built, err := plugin.Platform(path)
	if err == nil && built != platform {
		return fmt.Errorf("it was built for %s, and the tasks run on %s: build it with %s",
			built, platform, strings.Join(buildEnv(platform), " "))
	}
	return err
}

func buildEnv(platform string) []string {
	system, arch, _ := strings.Cut(platform, "/")
	return []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}
}

// removeUnused relies on the go command touching an output that is up to date.
// What it cannot remove only takes space, so it reports nothing.
func removeUnused(buildsDir string) {
	homes, _ := os.ReadDir(buildsDir)
	for _, entry := range homes {
		if strings.HasSuffix(entry.Name(), ".lock") {
			continue
		}
		home := filepath.Join(buildsDir, entry.Name())
		if outputs, _ := os.ReadDir(home); slices.ContainsFunc(outputs, recent) {
			continue
		}
		if lock, err := lockfile.Try(home + ".lock"); err == nil {
			_ = os.RemoveAll(home)
			lock.Close()
		}
	}
}

func recent(entry os.DirEntry) bool {
	info, err := entry.Info()
	return err == nil && time.Since(info.ModTime()) < keepBuilds
}
