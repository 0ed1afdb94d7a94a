//go:build linux && (amd64 || arm64) && !race

package faults

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
)

const earlierText, laterText = "an earlier output\n", "the one that takes its place\n"

// replacing returns the arguments of a job that replaces an output.
func replacing(t *testing.T, box *harness.Sandbox, flags ...string) []string {
	must(t, os.RemoveAll(box.Path("out")))
	box.Write("out/part-r-00000", strings.Join(harness.WordCounts(earlierText), "\n")+"\n")
	box.Write("out/_SUCCESS", "")
	box.Write("in", laterText)
	return append([]string{"run", "wordcount", "-i", "in", "-o", "out", "--overwrite", "-r", "2"}, flags...)
}

func TestARunThatIsKilledWhileItPublishesLosesNothing(t *testing.T) {
	t.Parallel()
	refused := func(box *harness.Sandbox, flags ...string) {
		box.Run(append([]string{"run", "wordcount", "-i", "in", "-o", "out"}, flags...)...).Want(2, "add --overwrite")
	}
	for name, test := range map[string]struct {
		flags []string
		next  func(*harness.Sandbox)
	}{
		"embedded then job list": {nil, func(box *harness.Sandbox) { box.Run("job", "list").Want(0) }},
		"local then local":       {[]string{"--local"}, func(box *harness.Sandbox) { refused(box, "--local") }},
		"local then embedded":    {[]string{"--local"}, func(box *harness.Sandbox) { refused(box) }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := harness.New(t)
			box = box.With("TMPDIR=" + box.Dir)
			var unmarked int
			for nth := 1; ; nth++ {
				left, begun := nth, false
				runWatched(t, box, replacing(t, box, test.flags...), func(run *harness.Command, op operation) unix.Errno {
					// Publishing renames the earlier files away, and links the new ones.
					inOutput := storage.Within(op.path, box.Path("out"))
					if begun = begun || inOutput && op.name == "rename"; !begun || !inOutput || op.name != "rename" && op.name != "link" {
						return 0
					}
					if left--; left > 0 {
						return 0
					}
					_ = unix.Kill(op.thread, unix.SIGKILL) // it may be the command itself
					run.Signal(unix.SIGKILL)
					return unix.EIO
				})
				if left > 0 {
					break
				}
				box.WantNoProcesses()
				if !box.Exists("out/_SUCCESS") {
					unmarked++
				}
				test.next(box)
				box.WantWordCounts("out", laterText)
			}
			if unmarked < 3 {
				t.Errorf("only %d kills came in the middle", unmarked)
			}
		})
	}
}

func TestALocalRunKeepsItsOutputThroughAnOutage(t *testing.T) {
	t.Parallel()
	box := harness.New(t)
	runWatched(t, box, replacing(t, box, "--local"), func(_ *harness.Command, op operation) unix.Errno {
		if op.name == "link" && !box.Exists("out/_SUCCESS") {
			return unix.EIO
		}
		return 0
	}).Want(1, "input/output error", "run the job again")
	box.Run("run", "wordcount", "--local", "-i", "in", "-o", "out").Want(2, "finished publishing", "add --overwrite")
	box.WantWordCounts("out", laterText)
}
