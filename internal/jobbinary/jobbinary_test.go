package jobbinary

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestRefusals(t *testing.T) {
	// This test's binary is in the SDK's module, which is all that marks a job.
	job, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		job:            "built for " + ThisMachine + ", and the tasks run on linux/s390x: build it with CGO_ENABLED=0 GOOS=linux GOARCH=s390x",
		"jobbinary.go": "name its directory",
		os.DevNull:     "not a regular file",
		t.TempDir():    "does not build",
	} {
		if _, err := Open(t.Context(), path, "linux/s390x", t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestOnlyUnusedBuildsAreRemoved(t *testing.T) {
	builds := t.TempDir()
	ages := map[string]time.Duration{"fresh": keepBuilds / 2, "stale": keepBuilds * 2}
	for name, age := range ages {
		output, used := filepath.Join(builds, name, "job"), time.Now().Add(-age)
		if err := errors.Join(os.Mkdir(filepath.Dir(output), 0o777), os.WriteFile(output, nil, 0o777), os.Chtimes(output, used, used)); err != nil {
			t.Fatal(err)
		}
	}
	removeUnused(builds)
	for name, age := range ages {
		if _, err := os.Stat(filepath.Join(builds, name)); (err == nil) != (age < keepBuilds) {
			t.Errorf("the %s build: %v", name, err)
		}
	}
}
