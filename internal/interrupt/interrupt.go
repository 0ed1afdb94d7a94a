// Package interrupt turns Ctrl-C and SIGTERM into the two steps of stopping a
// job: kill it and wait for it to clean up, then stop waiting.
package interrupt

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// echo is how long a repeated signal counts as the same one. Wrappers such as
// timeout(1) signal both a process and its group.
const echo = 500 * time.Millisecond

// ErrInterrupted is the cause with which both contexts end.
var ErrInterrupted = errors.New("interrupted")

// SurviveClosedOutput keeps a closed stdout or stderr from ending this process.
func SurviveClosedOutput() {
	// Unlike Ignore, Notify is not inherited by child processes.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
}

// Listen returns contexts that end at the first signal and at the second.
func Listen() (first, second context.Context) {
	SurviveClosedOutput()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	first, endFirst := context.WithCancelCause(context.Background())
	second, endSecond := context.WithCancelCause(context.Background())
	go func() {
		<-signals
		endFirst(ErrInterrupted)
		for start := time.Now(); time.Since(start) < echo; {
			<-signals
		}
		endSecond(ErrInterrupted)
	}()
	return first, second
}
