package onebox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/lockfile"
	"github.com/weftmr/weft/nm"
)

// The files that Up adds to a daemon's directory.
const (
	logFile     = "log"
	startScript = "start"
)

// stopGrace is how long a daemon has to stop before it is killed.
const stopGrace = 15 * time.Second

var plainWord = lazy.Regexp(`^[\w/.,:=-]+$`)

// process is a daemon that Up has started.
type process struct {
	dir string
	cmd *exec.Cmd
	// ended is closed once cmd.ProcessState is set.
	ended chan struct{}
}

// startDaemon runs weft with these arguments, and leaves a script that does the same.
func startDaemon(dir string, args ...string) (*process, error) {
	weft, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	p := &process{dir: dir, cmd: exec.Command(weft, args...), ended: make(chan struct{})}
	script := fmt.Sprintf("#!/bin/sh\nexec %s >>%s 2>&1\n", shellWords(p.cmd.Args...), shellWords(p.log()))
	if err := os.WriteFile(filepath.Join(dir, startScript), []byte(script), 0o700); err != nil {
		return nil, err
	}
	log, err := os.OpenFile(p.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = dir, log, log
	// Ctrl-C must reach only Up, which stops the daemons in order.
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.ended)
	}()
	return p, nil
}

func (p *process) log() string { return filepath.Join(p.dir, logFile) }

// obituary describes a process that has ended.
func (p *process) obituary() string {
	return fmt.Sprintf("%s has ended (%v). Its log is %s", filepath.Base(p.dir), p.cmd.ProcessState, p.log())
}

func (p *process) lastWords() string {
	content, _ := os.ReadFile(p.log())
	lines := strings.Split(strings.TrimSpace(string(content)), "\n")
	return strings.Join(lines[max(len(lines)-3, 0):], "\n")
}

// stopDaemon ends whichever process holds a daemon's directory, be it one that
// was restarted by hand or is paused.
func stopDaemon(dir string) error {
	path := filepath.Join(dir, daemon.PIDFile)
	signal := func(signals ...syscall.Signal) {
		if pid, _ := lockfile.Holder(path); pid > 0 {
			for _, signal := range signals {
				_ = syscall.Kill(pid, signal) // it may just have ended
			}
		}
	}
	signal(syscall.SIGINT, syscall.SIGCONT)
	defer time.AfterFunc(stopGrace, func() { signal(syscall.SIGKILL) }).Stop()
	lock, err := lockfile.Wait(path)
	if err != nil {
		return err
	}
	return lock.Close()
}

// stopAll ends the daemons and containers of the cluster in dir. The
// ResourceManagers go first, so that they blame no job for what follows.
func stopAll(dir string) error {
	entries, err := os.ReadDir(dir)
	problems := []error{err}
	for _, role := range []string{managerRole, nodeRole} {
		for _, entry := range entries {
			if !entry.IsDir() || !daemonName().MatchString(entry.Name()) || !strings.HasPrefix(entry.Name(), role) {
				continue
			}
			daemonDir := filepath.Join(dir, entry.Name())
			problems = append(problems, stopDaemon(daemonDir))
			if role == nodeRole {
				problems = append(problems, nm.StopContainers(context.Background(), daemonDir))
			}
		}
	}
	return errors.Join(problems...)
}

// shellWords quotes words for a POSIX shell.
func shellWords(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord().MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
