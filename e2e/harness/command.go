//go:build linux

package harness

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Command is a program that runs in a sandbox, or has ended there.
type Command struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// Run runs weft to its end.
func (s *Sandbox) Run(args ...string) *Command {
	s.t.Helper()
	return s.Start(args...).Wait()
}

// Start runs weft in the background.
func (s *Sandbox) Start(args ...string) *Command {
	s.t.Helper()
	return s.StartProgram(Weft(s.t), args...)
}

// StartProgram runs any program in the background. As at a shell's prompt, it
// leads a process group.
func (s *Sandbox) StartProgram(program string, args ...string) *Command {
	s.t.Helper()
	c := &Command{t: s.t, cmd: exec.Command(program, args...), ended: make(chan struct{})}
	c.cmd.Dir, c.cmd.Env = s.Dir, s.env
	c.cmd.Stdout, c.cmd.Stderr = &c.stdout, &c.stderr
	// A test that times out runs no cleanup.
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	must(s.t, c.cmd.Start())
	go func() {
		_ = c.cmd.Wait() // ProcessState has the outcome
		close(c.ended)
	}()
	return c
}

// Stdout is what the command has printed there so far.
func (c *Command) Stdout() string { return c.stdout.String() }

// Stderr is what the command has printed there so far.
func (c *Command) Stderr() string { return c.stderr.String() }

func (c *Command) String() string {
	return fmt.Sprintf("%s\n--- stdout\n%s--- stderr\n%s", c.cmd, c.Stdout(), c.Stderr())
}

// Signal signals the command's whole process group, as a terminal does, unless
// the command has ended.
func (c *Command) Signal(signal syscall.Signal) {
	if !c.Ended() {
		_ = syscall.Kill(-c.cmd.Process.Pid, signal)
	}
}

// Ended reports whether the command has exited.
func (c *Command) Ended() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// Wait waits for the command to exit.
func (c *Command) Wait() *Command {
	c.t.Helper()
	select {
	case <-c.ended:
	case <-time.After(Patience):
		c.Signal(syscall.SIGQUIT)
		poll(5*time.Second, c.Ended)
		c.t.Fatalf("hung: %s", c)
	}
	wantNoRace(c.t, c.cmd.String(), c.Stderr())
	return c
}

// ExitCode waits for the command to exit.
func (c *Command) ExitCode() int {
	c.t.Helper()
	return c.Wait().cmd.ProcessState.ExitCode()
}

// Until waits for a condition that must come about while the command runs.
func (c *Command) Until(what string, condition func() bool) {
	c.t.Helper()
	met := false
	poll(Patience, func() bool {
		ended := c.Ended()
		met = condition()
		return met || ended
	})
	if !met {
		c.t.Fatalf("gave up waiting for %s: %s", what, c)
	}
}

// Want waits for the command, which must exit with this code having printed
// every one of the phrases on stderr.
func (c *Command) Want(code int, phrases ...string) *Command {
	c.t.Helper()
	if state := c.Wait().cmd.ProcessState; state.ExitCode() != code {
		c.t.Fatalf("got %v, want exit status %d: %s", state, code, c)
	}
	c.wantIn("stderr", c.Stderr(), phrases)
	return c
}

// WantStdout waits for the command, which must succeed having printed every
// one of the phrases on stdout.
func (c *Command) WantStdout(phrases ...string) *Command {
	c.t.Helper()
	c.wantIn("stdout", c.Want(0).Stdout(), phrases)
	return c
}

func (c *Command) wantIn(stream, text string, phrases []string) {
	c.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			c.t.Fatalf("%s lacks %q: %s", stream, phrase, c)
		}
	}
}

var jobID = regexp.MustCompile(`job_\d+_\d+\b`)

// JobID waits for the first job ID that the command prints.
func (c *Command) JobID() string {
	c.t.Helper()
	var id string
	c.Until("a job's ID", func() bool {
		id = jobID.FindString(c.Stdout() + c.Stderr())
		return id != ""
	})
	return id
}

// JSON waits for a command and decodes its stdout.
func JSON[T any](c *Command) T {
	c.t.Helper()
	var value T
	if err := json.Unmarshal([]byte(c.Wait().Stdout()), &value); err != nil {
		c.t.Fatalf("%v: %s", err, c)
	}
	return value
}

func wantNoRace(t testing.TB, source, log string) {
	t.Helper()
	if at := strings.Index(log, "WARNING: DATA RACE"); at >= 0 {
		t.Errorf("%s:\n%s", source, log[at:])
	}
}

// transcript is output that can be read while it is written.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
