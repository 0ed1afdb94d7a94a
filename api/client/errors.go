package client

import (
	"errors"
	"fmt"
	"strings"

	"github.com/weftmr/weft/api"
)

// Every error of this package is a *JobError or matches one of these two. If
// the cluster gave it, errors.As also finds an *api.Error with its code.
var (
	// ErrRefused means that the request had no effect.
	ErrRefused = errors.New("the request was refused")
	// ErrOutcomeUnknown means that no usable answer came: the request may have
	// taken effect, and a job that was being watched may still run.
	ErrOutcomeUnknown = errors.New("the outcome is unknown")
)

// JobError is how Run, Wait and Watch report a failed or killed job.
type JobError struct{ Job *api.Job }

func (e *JobError) Error() string {
	return fmt.Sprintf("%s %s: %s", e.Job.ID, strings.ToLower(string(e.Job.State)), e.Job.Diagnostics)
}

// kindError reads as its cause alone.
type kindError struct{ kind, cause error }

func (e kindError) Error() string   { return e.cause.Error() }
func (e kindError) Unwrap() []error { return []error{e.kind, e.cause} }

func refused(cause error) error { return kindError{ErrRefused, cause} }
func unknown(cause error) error { return kindError{ErrOutcomeUnknown, cause} }
