package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/weftmr/weft/api/client"
)

// attendance is how a command submits a job or an application, and stays with it.
type attendance struct {
	// noun is "Job" or "Application".
	noun   string
	detach bool
	// interrupted ends at the first signal, and abandoned at the second.
	interrupted, abandoned context.Context
	// watch shows what was submitted until it ends.
	watch func(ctx context.Context, cluster *client.Client, id string) error
}

// receipt is the answer to a submission.
type receipt struct {
	id       string
	attached bool
	warnings []string
	status   any
}

// attend lets a first signal wait for the receipt, as only that names what to kill.
func (c *cli) attend(a attendance, cluster *client.Client, submit func(context.Context) (receipt, error)) error {
	if a.interrupted.Err() != nil {
		return context.Cause(a.interrupted)
	}
	thing := strings.ToLower(a.noun)
	defer context.AfterFunc(a.interrupted, func() { c.console.Notef("Killing the %s. Interrupt again to stop waiting for that.", thing) })()
	got, err := submit(a.abandoned)
	if err != nil {
		return err
	}
	if got.attached {
		c.console.Notef("%s: %s, submitted earlier with the same key", a.noun, got.id)
	} else {
		c.console.Notef("%s: %s", a.noun, got.id)
	}
	c.console.Warn(got.warnings)
	if a.detach && a.interrupted.Err() == nil {
		return c.console.Print(got.status, func(w io.Writer) { fmt.Fprintln(w, got.id) })
	}
	defer context.AfterFunc(a.interrupted, func() {
		if _, err := cluster.KillApplication(a.abandoned, got.id); err != nil {
			c.console.Warn([]string{"the " + thing + " may not be killed: " + err.Error()})
		}
	})()
	return a.watch(a.abandoned, cluster, got.id)
}
