package container

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const patience = time.Minute

var (
	self       string
	ownCgroup  Cgroups
	cgroupsErr error
	// roles are what the test binary does when it is run again with an argument.
	roles = map[string]func(args []string) error{
		"shim":  func([]string) error { return Shim() },
		"owner": own,
	}
)

func TestMain(m *testing.M) {
	self, _ = os.Executable()
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		if err := roles[os.Args[1]](os.Args[2:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	ownCgroup, cgroupsErr = FindCgroups(true)
	m.Run()
}

// own starts a container and waits to be killed.
func own(args []string) error {
	var spec Spec
	if err := json.Unmarshal([]byte(args[0]), &spec); err != nil {
		return err
	}
	c, err := Start(spec)
	if err == nil {
		_, err = c.Wait(context.Background())
	}
	return err
}

func startOwner(t *testing.T, spec Spec) *exec.Cmd {
	encoded, err := json.Marshal(spec)
	check(t, err)
	owner := exec.Command(self, "owner", string(encoded))
	check(t, owner.Start())
	t.Cleanup(func() {
		_ = owner.Process.Kill()
		_ = owner.Wait()
		if c, err := Recover(spec.Dir); err == nil {
			end(c)
		}
	})
	return owner
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func newSpec(t testing.TB, command ...string) Spec {
	dir := t.TempDir()
	logs := Logs{Dir: filepath.Join(dir, "logs"), FileBytes: 8 << 10}
	return Spec{
		Shim:    []string{self, "shim"},
		Dir:     dir,
		Command: command,
		Env:     []string{"PATH=" + os.Getenv("PATH"), "GORACE=" + os.Getenv("GORACE"), "SELF=" + self, "LOGS=" + logs.Dir},
		WorkDir: dir,
		Logs:    logs,
		Cgroups: ownCgroup,
	}
}

func start(t testing.TB, spec Spec) *Container {
	t.Helper()
	c, err := Start(spec)
	check(t, err)
	t.Cleanup(func() { end(c) })
	return c
}

func end(c *Container) {
	c.Stop()
	_, _ = c.Wait(context.Background())
}

func wait(t testing.TB, c *Container, want Reason) Exit {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	exit, err := c.Wait(ctx)
	check(t, err)
	if exit.Reason != want {
		output, _ := os.ReadFile(filepath.Join(c.Logs().Dir, OutputLog))
		t.Fatalf("exit %+v, want %q; output:\n%s", exit, want, output)
	}
	return exit
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	if !retry(patience, condition) {
		t.Fatalf("gave up waiting until %s", what)
	}
}

// awaitPID reads a process ID that the container writes to a file.
func awaitPID(t *testing.T, spec Spec, name string) (pid int) {
	t.Helper()
	eventually(t, name+" is written", func() bool {
		text, _ := os.ReadFile(filepath.Join(spec.WorkDir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid != 0
	})
	return pid
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
