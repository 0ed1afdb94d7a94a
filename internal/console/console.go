// Package console is what a person sees of a job: progress and errors on
// stderr, results on stdout. Text that came from a job or its data is made
// harmless to a terminal first.
package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/weftmr/weft/api/client"
)

// Exit codes of weft and of a job's binary.
const (
	ExitSucceeded = 0
	ExitFailed    = 1
	ExitRefused   = 2
	ExitUnknown   = 3
)

// Console writes to a pair of streams. It is safe for concurrent use.
type Console struct {
	// JSON makes results JSON instead of text.
	JSON bool

	out, err      io.Writer
	outIsTerminal bool
	// columns is zero unless err is a terminal.
	columns func() int

	mu sync.Mutex
	// live is true while err's last line is progress that may be redrawn.
	live bool
}

// New returns a console on this process's stdout and stderr.
func New() *Console {
	return &Console{out: os.Stdout, err: os.Stderr, outIsTerminal: term.IsTerminal(int(os.Stdout.Fd())), columns: func() int {
		columns, _, err := term.GetSize(int(os.Stderr.Fd()))
		if err != nil || os.Getenv("TERM") == "dumb" {
			return 0
		}
		return columns
	}}
}

// Watched reports whether notes go to a terminal, rather than to a file or a pipe.
func (c *Console) Watched() bool { return c.columns() > 0 }

// Notef writes a line to stderr.
func (c *Console) Notef(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.live {
		fmt.Fprint(c.err, clearLine)
		c.live = false
	}
	fmt.Fprintln(c.err, Harmless(fmt.Sprintf(format, args...)))
}

// Warn writes warnings to stderr.
func (c *Console) Warn(warnings []string) {
	for _, warning := range warnings {
		c.Notef("Warning: %s", warning)
	}
}

// Print writes a result: the value if JSON was asked for, or else what describe
// writes about it.
func (c *Console) Print(value any, describe func(w io.Writer)) error {
	if c.JSON {
		encoder := json.NewEncoder(c.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	var text strings.Builder
	describe(&text)
	_, err := io.WriteString(c.out, Harmless(text.String()))
	return err
}

// PrintFile writes a file's content, which only a terminal gets changed.
func (c *Console) PrintFile(content string) error {
	if c.outIsTerminal {
		content = Harmless(content)
	}
	_, err := io.WriteString(c.out, content)
	return err
}

// ErrFailed, in an error, says that the job's own code ran and failed.
var ErrFailed = errors.New("failed")

// Exit reports the error that ended a program, if any, and returns its exit code.
func (c *Console) Exit(program string, err error) int {
	if err == nil {
		return ExitSucceeded
	}
	if _, ended := errors.AsType[*client.JobError](err); ended {
		return ExitFailed // Result has told the story
	}
	c.Notef("%s: %v", program, err)
	if errors.Is(err, ErrFailed) {
		return ExitFailed
	}
	if errors.Is(err, client.ErrOutcomeUnknown) {
		return ExitUnknown
	}
	return ExitRefused
}

// Harmless spells out the characters that a terminal would act on, and bytes
// that are not UTF-8. Tabs and line feeds stay.
func Harmless(text string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == '\t' || r == '\n':
			safe.WriteRune(r)
		case size == 1 && (r == utf8.RuneError || unicode.IsControl(r)):
			fmt.Fprintf(&safe, `\x%02x`, text[0])
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&safe, `\u%04x`, r)
		default:
			safe.WriteRune(r)
		}
		text = text[size:]
	}
	return safe.String()
}
