package streaming

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

const shell = "/bin/sh"

// command is a mapper, combiner or reducer that can be run any number of times.
type command struct {
	role, text string
	// words is nil if a shell is to read text.
	words       []string
	lines       lineFormat
	exitMatters bool
	// mayStopAfter is how many records the command must write if it leaves input unread.
	mayStopAfter int
	// timeout is 0 if the command may be silent for any time.
	timeout time.Duration
}

func newCommand(role, text string, lines settings.Lines, conf settings.Conf) (*command, error) {
	c := &command{
		role: role, text: text, lines: newLineFormat(lines, conf),
		timeout:      time.Duration(settings.TaskTimeoutMS.Get(conf)) * time.Millisecond,
		exitMatters:  settings.StreamExitMatters.Get(conf),
		mayStopAfter: math.MaxInt,
	}
	if settings.StreamMayStopReading.Get(conf) {
		c.mayStopAfter = 0
	} else if role == "mapper" {
		c.mayStopAfter = settings.StreamMayStopAfter.Get(conf)
	}
	if javaClass().MatchString(text) {
		return nil, fmt.Errorf("the %s %s is a Java class, which Weft cannot run; give a command in its place", role, text)
	}
	if !settings.StreamShell.Get(conf) {
		c.words = splitWords(text)
	}
	if strings.TrimSpace(text) == "" || strings.ContainsRune(text, 0) || c.words != nil && len(c.words) == 0 {
		return nil, fmt.Errorf("the %s %q is not a command", role, text)
	}
	return c, nil
}

// splitWords splits as Hadoop does: at spaces, and at quotes, which group what
// is between them. There are no escapes, and no empty words.
func splitWords(text string) []string {
	words := []string{}
	for text != "" {
		end := strings.IndexAny(text, ` '"`)
		if end < 0 {
			return append(words, text)
		}
		word, mark, quoted := text[:end], text[end:end+1], ""
		if text = text[end+1:]; mark != " " {
			quoted, text, _ = strings.Cut(text, mark)
		}
		words = slices.DeleteFunc(append(words, word, quoted), func(word string) bool { return word == "" })
	}
	return words
}

// run starts the command in a directory of its own, lets feed write its input,
// and emits its output. When it returns, the command's processes are gone.
func (c *command) run(ctx *mr.Context, emit emitter, feed func(*child)) error {
	dir, err := os.MkdirTemp(ctx.TempDir(), c.role)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	process, err := c.start(ctx, dir)
	if err != nil {
		return c.failure(ctx, "could not be started: "+err.Error(), 0, "")
	}
	defer process.close()

	child := newChild(ctx, c, process, emit)
	feed(child)
	child.finish()
	return child.verdict()
}

func (c *command) start(ctx *mr.Context, dir string) (*process, error) {
	workDir, tempDir := filepath.Join(dir, "work"), filepath.Join(dir, "tmp")
	if err := errors.Join(os.Mkdir(tempDir, 0o700), linkSideFiles(ctx.File(""), workDir)); err != nil {
		return nil, err
	}
	env := append(environment(ctx), "TMPDIR="+tempDir, "PWD="+workDir)
	if c.words == nil {
		// A side file can then be named as any other program is.
		env = append(env, "PATH="+valueOf("PATH", env)+":"+workDir)
		return startProcess([]string{shell, "-c", c.text}, workDir, env)
	}
	program, err := findProgram(c.words[0], workDir, valueOf("PATH", env))
	if err != nil {
		return nil, err
	}
	return startProcess(slices.Concat(program, c.words[1:]), workDir, env)
}

func (c *command) failure(ctx *mr.Context, what string, bytesRead int64, lastLines string) error {
	text := fmt.Sprintf("the %s %s\ncommand: %.600s\n", c.role, what, c.text)
	switch split := ctx.Split(); {
	case split.Path != "":
		text += fmt.Sprintf("input split: %s:%d+%d", split.Path, split.Start, split.Length)
	case ctx.IsMap():
		text += fmt.Sprint("input: the output of map ", ctx.Task())
	default:
		text += fmt.Sprint("input: partition ", ctx.Task())
	}
	// The task's own position in the split is further on, by all that the pipe holds.
	text += fmt.Sprintf(", of which the command had read %d bytes", bytesRead)
	if lastLines != "" {
		text += "\nits standard error ended:\n" + lastLines
	}
	return errors.New(text)
}
