package task

import (
	"errors"
	"fmt"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/input"
	"github.com/weftmr/weft/mrruntime/shuffle"
	"github.com/weftmr/weft/mrruntime/sorter"
)

const (
	maxMessageBytes = 4 << 10
	maxStackBytes   = 8 << 10
)

type permanentError struct{ error }

func (e permanentError) Unwrap() error { return e.error }

// Permanent marks an error that another attempt would only repeat. Nil stays nil.
func Permanent(err error) error {
	if err == nil {
		return nil
	}
	return permanentError{err}
}

// panicError must be called while the panic's frames are still on the stack.
func panicError(value any) error { return &sorter.PanicError{Value: value, Stack: debug.Stack()} }

func (a *Attempt) describe(err error) *mrpb.Failure {
	failure := &mrpb.Failure{
		Message:   clip(err.Error(), maxMessageBytes),
		Position:  a.position(),
		Permanent: errors.As(err, new(permanentError)) || errors.Is(err, input.ErrChanged) || errors.Is(err, storage.ErrNoCredentials),
		Fetch:     shuffle.Blame(err),
	}
	if panicked, ok := errors.AsType[*sorter.PanicError](err); ok {
		failure.Message = clip(fmt.Sprint("panic: ", panicked.Value), maxMessageBytes)
		failure.Detail = clip(culprits(string(panicked.Stack)), maxStackBytes)
	}
	return failure
}

// explain is describe for callers that can only return an error.
func (a *Attempt) explain(err error) error {
	if err == nil {
		return nil
	}
	failure := a.describe(err)
	text := failure.Message
	if at := failure.Position; at != nil {
		text += fmt.Sprintf("\nwhile reading %s at offset %d", at.Path, at.Offset)
	}
	return errors.New(strings.TrimSpace(text + "\n" + failure.Detail))
}

func (a *Attempt) position() *mrpb.Position {
	if a.source == nil || a.source.Path == "" {
		return nil
	}
	return &mrpb.Position{Path: a.source.Path, Offset: a.source.Offset}
}

// culprits drops the frames of the recovery, and those of the attempt around the job's code.
func culprits(stack string) string {
	at := strings.LastIndex(stack, "\npanic(")
	if at < 0 {
		return stack
	}
	// The frame of panic itself takes two lines.
	lines := strings.SplitN(stack[at+1:], "\n", 3)
	frames, _, _ := strings.Cut(lines[len(lines)-1], "\n"+reflect.TypeFor[Attempt]().PkgPath()+".(*Attempt).")
	return frames
}

func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
