package container

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weftmr/weft/internal/statefile"
)

func TestExits(t *testing.T) {
	for name, test := range map[string]struct {
		command []string
		reason  Reason
		code    int
		says    string
	}{
		"success":              {shell("echo out; echo err >/dev/stderr"), Exited, 0, "out\nerr\n"},
		"failure":              {shell("exit 3"), Exited, 3, ""},
		"killed":               {shell("kill -9 $$"), Exited, 137, ""},
		"kills its group":      {shell("kill -9 0"), Exited, 137, ""},
		"bytes in an argument": {[]string{"printf", "%s", "\xff\xfe"}, Exited, 0, "\xff\xfe"},
		"no such command":      {[]string{"no-such-command"}, LaunchFailed, 127, "no-such-command"},
		"not a program":        {[]string{"./text"}, LaunchFailed, 127, "neither a program"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := newSpec(t, test.command...)
			check(t, os.WriteFile(filepath.Join(spec.WorkDir, "text"), []byte("plain text\n"), 0o755))
			c := start(t, spec)
			exit := wait(t, c, test.reason)
			if said := exit.Message + readLog(t, c.Logs(), OutputLog, 0); exit.Code != test.code || !strings.Contains(said, test.says) {
				t.Errorf("code %d saying %q, want %d saying %q", exit.Code, said, test.code, test.says)
			}
		})
	}
}

func TestStopAsksAndThenKills(t *testing.T) {
	for trap, code := range map[string]int{"exit 7": 7, "": 137} {
		spec := newSpec(t, shell("trap '"+trap+"' TERM; sleep 600 & echo $! >child; wait; wait")...)
		c := start(t, spec)
		child := awaitPID(t, spec, "child")
		c.Stop()
		if exit := wait(t, c, Stopped); exit.Code != code || alive(child) {
			t.Errorf("trap %q: code %d, want %d; child alive: %v", trap, exit.Code, code, alive(child))
		}
	}
}

func TestAFrozenProcessEndsItsContainer(t *testing.T) {
	for _, script := range []string{"kill -STOP $$", "sh -c 'kill -STOP $$'; true"} {
		spec := newSpec(t, shell(script)...)
		spec.Limits.Frozen = 100 * time.Millisecond
		if exit := wait(t, start(t, spec), Lost); !strings.Contains(exit.Message, "stopped by a signal") {
			t.Errorf("%s ended with %+v", script, exit)
		}
	}
}

func TestStopRightAfterStart(t *testing.T) {
	c := start(t, newSpec(t, "sleep", "600"))
	c.Stop()
	wait(t, c, Stopped)
}

func TestRecoverAfterTheOwnerDied(t *testing.T) {
	spec := newSpec(t, shell("echo $$ >main; until [ -e go ]; do sleep 0.01; done; exit 5")...)
	owner := startOwner(t, spec)
	awaitPID(t, spec, "main")
	check(t, owner.Process.Kill())

	running, err := Recover(spec.Dir)
	check(t, err)
	if stats := running.Stats(); stats.Processes == 0 {
		t.Errorf("the recovered container has no process: %+v", stats)
	}
	check(t, os.WriteFile(filepath.Join(spec.WorkDir, "go"), nil, 0o644))
	exit := wait(t, running, Exited)

	ended, err := Recover(spec.Dir)
	check(t, err)
	if again := wait(t, ended, Exited); exit.Code != 5 || again != exit {
		t.Errorf("exits %+v and %+v, want code 5 twice", exit, again)
	}
}

func TestRecoverSparesAProcessThatReusedTheShimsID(t *testing.T) {
	spec := newSpec(t, shell("echo $$ >main; exec sleep 600")...)
	bystander := start(t, spec)
	main := awaitPID(t, spec, "main")

	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, lockFile), nil, 0o600))
	check(t, statefile.Write(filepath.Join(dir, handleFile), formatVersion, handle{Tree: tree{Shim: bystander.shim.Pid, Mark: 1 << 61}}))
	c, err := Recover(dir)
	check(t, err)
	c.Stop()
	wait(t, c, Stopped)

	check(t, syscall.Kill(main, syscall.SIGUSR1))
	if exit := wait(t, bystander, Exited); exit.Code != 128+int(syscall.SIGUSR1) {
		t.Errorf("the bystander ended with %+v", exit)
	}
}

func TestRecoverRefusals(t *testing.T) {
	dir := t.TempDir()
	if _, err := Recover(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("empty directory: %v", err)
	}
	check(t, statefile.Write(filepath.Join(dir, handleFile), 99, "anything"))
	if _, err := Recover(dir); err == nil || !strings.Contains(err.Error(), "version 99: this weft reads version 1") {
		t.Errorf("future version: %v", err)
	}
}

func TestEveryLogKeepsItsHeadAndTail(t *testing.T) {
	spec := newSpec(t, shell("seq 300000; seq 300000 >$LOGS/own.log; echo short >$LOGS/short.log; mkfifo $LOGS/pipe; : >$LOGS/empty")...)
	c := start(t, spec)
	wait(t, c, Exited)

	listed := c.Logs().List()
	if len(listed) != 3 {
		t.Fatalf("logs: %v", listed)
	}
	for _, log := range listed[:2] {
		text := readLog(t, c.Logs(), log.Name, 0)
		if int64(len(text)) != log.Size || log.Size != spec.Logs.FileBytes || strings.Contains(text, "\x00") ||
			!strings.HasPrefix(text, "1\n2\n") || !strings.HasSuffix(text, "\n300000\n") || !strings.Contains(text, "grew to 1988895 bytes") {
			t.Fatalf("%v reads as %q", log, text)
		}
		for _, offset := range []int64{1, log.Size / 2, log.Size/2 + 9, log.Size - 1, -9} {
			if rest := readLog(t, c.Logs(), log.Name, offset); rest != text[(offset+log.Size)%log.Size:] {
				t.Errorf("%s from %d reads as %q", log.Name, offset, rest)
			}
		}
	}
	for _, name := range []string{"pipe", "../" + handleFile} {
		if _, err := c.Logs().Open(name, 0); err == nil {
			t.Errorf("%s was opened as a log", name)
		}
	}
}

func readLog(t *testing.T, logs Logs, name string, offset int64) string {
	t.Helper()
	log, err := logs.Open(name, offset)
	check(t, err)
	defer log.Close()
	var text bytes.Buffer
	_, err = io.Copy(&text, log)
	check(t, err)
	return text.String()
}

func BenchmarkStartToExit(b *testing.B) {
	for b.Loop() {
		spec := newSpec(b, "true")
		spec.Limits = Limits{MemoryBytes: 512 << 20, Millicores: 900, Processes: 4096}
		wait(b, start(b, spec), Exited)
	}
}
