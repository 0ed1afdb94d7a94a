package console

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/mrruntime/counters"
)

func recorded(columns int) (c *Console, stdout, stderr *strings.Builder) {
	stdout, stderr = new(strings.Builder), new(strings.Builder)
	return &Console{out: stdout, err: stderr, columns: func() int { return columns }}, stdout, stderr
}

func wantText(t *testing.T, got fmt.Stringer, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestHarmless(t *testing.T) {
	for text, want := range map[string]string{
		"naïve\t世界\n\ufffd": "naïve\t世界\n\ufffd",
		"\x1b[2J\r\a\x7f":   `\x1b[2J\x0d\x07\x7f`,
		"\xff\x9b":          `\xff\x9b`,
		"\u009b\u202e":      `\u009b\u202e`,
	} {
		if got := Harmless(text); got != want {
			t.Errorf("Harmless(%q) = %q, want %q", text, got, want)
		}
	}
}

func halfway() *api.Job {
	return &api.Job{
		State: api.Running, Submitted: time.Now(), Steps: make([]api.Step, 1), Notes: []string{"more memory"},
		MapProgress: 0.509, Maps: api.TaskCounts{Total: 4, Succeeded: 2}, Reduces: api.TaskCounts{Total: 1},
	}
}

func TestProgressInALogRepeatsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _, stderr := recorded(0)
		progress := c.StartProgress()
		progress.Update(&api.Job{State: api.Pending, Waiting: "waiting for a node"})
		time.Sleep(time.Minute + time.Millisecond)
		progress.Update(halfway())
		progress.Update(halfway())
		progress.Stop()
		wantText(t, stderr, "not started  waiting for a node\nNote: more memory\nmap 50% (2/4)  reduce 0% (0/1)\n")
	})
}

func TestProgressOnATerminalFitsOneLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _, stderr := recorded(29)
		progress := c.StartProgress()
		progress.Update(halfway())
		time.Sleep(redrawEvery * 3 / 2)
		progress.Stop()
		wantText(t, stderr, "Note: more memory\n"+clearLine+"0s  map █████░░░░░ 50% (2/4)"+clearLine+"map 50% (2/4)  reduce 0% (0/1)\n")
	})
}

func TestSuccess(t *testing.T) {
	c, stdout, stderr := recorded(0)
	start := time.Now()
	job := &api.Job{State: api.Succeeded, Submitted: start, Finished: start.Add(1234 * time.Millisecond), Counters: api.Counters{
		counters.TaskGroup: {counters.MapInputRecords.Name: 1500},
		"mine":             {"odd": 1, "longer": 22},
	}}
	err := c.Result(job, &api.Output{Path: "/out", Files: 1, Bytes: 9, Lines: []string{"\x1b[2J\t1"}})
	if code := c.Exit("weft", err); code != ExitSucceeded {
		t.Errorf("exit code %d", code)
	}
	wantText(t, stderr, "Succeeded in 1.2s, having read 1,500 records.\nmine\n  longer  22\n  odd     1\n")
	wantText(t, stdout, "Output is in /out (1 file, 9 B), and begins:\n\\x1b[2J\t1\n")
}

func TestFailure(t *testing.T) {
	c, stdout, stderr := recorded(0)
	now := time.Now()
	err := c.Result(&api.Job{State: api.Failed, Submitted: now, Finished: now, Diagnostics: "panic: \a\n\tmain.go:7\n"}, nil)
	if code := c.Exit("weft", err); code != ExitFailed {
		t.Errorf("exit code %d", code)
	}
	wantText(t, stderr, "Failed after 0s: panic: \\x07\n\tmain.go:7\n")
	wantText(t, stdout, "")
}

func TestExitCodes(t *testing.T) {
	for err, want := range map[error]int{errors.New("no"): ExitRefused, client.ErrOutcomeUnknown: ExitUnknown} {
		c, _, stderr := recorded(0)
		if got := c.Exit("weft", err); got != want {
			t.Errorf("%v: exit code %d, want %d", err, got, want)
		}
		wantText(t, stderr, "weft: "+err.Error()+"\n")
	}
}
