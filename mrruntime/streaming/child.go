package streaming

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// batchBytes is how much is written or read with one system call.
	batchBytes = 128 << 10
	// ignorableBytes is the size of Hadoop's buffer. An input that fits is written
	// only by the last flush, whose errors Hadoop ignores, so a command need not
	// read it. Leaving any of a larger input unread passes there only by luck.
	ignorableBytes = 128 << 10
	// watchInterval is how often a silent command is checked for having read more.
	watchInterval = 100 * time.Millisecond
	// stragglerLimit is how long a command's output may stay open and silent after its exit.
	stragglerLimit = 5 * time.Second
)

// child moves lines to and from a running command. All of that happens on the
// task's goroutine, which alone may read records and emit them. Whenever it
// waits, it waits on every pipe at once, so neither side can block the other.
type child struct {
	// batch is the input that has yet to be written. Append a line, then call endLine.
	batch []byte

	ctx     *mr.Context
	command *command
	process *process
	stderr  *stderr
	// One for the command's standard output, and one for its standard error.
	records, messages lineReader

	// quietSince is when the command last wrote a record, or else when it exited.
	quietSince time.Time
	// aliveAt is when the command last read or wrote anything, or was last waited for anew.
	aliveAt time.Time
	// stalled is set once that is longer ago than the task's timeout.
	stalled bool
	// Of the offered input, written went into the pipe, which held backlog when last looked at.
	offered, written int64
	backlog          int
	// emitted counts the command's records.
	emitted int
	// fault is a failure that another attempt would repeat. It reads on from "the mapper".
	fault      error
	stopKiller func() bool
}

func newChild(ctx *mr.Context, cmd *command, p *process, emit emitter) *child {
	c := &child{ctx: ctx, command: cmd, process: p, stderr: newStderr(ctx), stopKiller: context.AfterFunc(ctx, p.kill)}
	limit := ctx.MaxRecordBytes()
	c.records = lineReader{limit: limit, each: func(line []byte) {
		if len(line) <= limit {
			c.emitted++
			emit(cmd.lines.split(line))
		} else {
			c.fault = fmt.Errorf("wrote a line of more than %d bytes; %s sets that limit, up to an eighth of the task's memory",
				limit, settings.MaxRecordBytes.Key)
		}
	}}
	c.messages = lineReader{limit: maxMessageBytes, each: c.stderr.line}
	return c
}

// endLine ends the line in batch, and reports whether more input is wanted.
func (c *child) endLine() bool {
	if c.batch = append(c.batch, '\n'); len(c.batch) < batchBytes {
		return true
	}
	c.flush()
	return c.wantsInput()
}

// wantsInput stays true after an early exit until the input is too large to be ignored.
func (c *child) wantsInput() bool { return c.written == c.offered || c.offered <= ignorableBytes }

func (c *child) bytesRead() int64 { return c.written - int64(c.backlog) }

func (c *child) flush() {
	rest := c.batch
	c.aliveAt = time.Now()
	for len(rest) > 0 && !c.ended() {
		rest = c.exchange(rest)
	}
	c.batch, c.offered = c.batch[:0], c.offered+int64(len(c.batch))
}

// finish ends the input, and takes the output to its end.
func (c *child) finish() {
	defer c.stopKiller()
	c.flush()
	c.process.stdin.close()
	for !c.ended() {
		c.exchange(nil)
	}
	c.process.kill()
	c.backlog = c.process.stdinCopy.waiting()
	// A process that left the group may write on, so only what is there now is read.
	for left := c.process.stderr.waiting(); left > 0 && !c.process.stderr.closed(); {
		left -= max(c.read(&c.process.stderr, &c.messages), 1)
	}
	c.messages.end()
	c.stderr.flush()
}

// ended is true once the command has exited and its output has ended, or its
// output no longer matters.
func (c *child) ended() bool {
	return c.fault != nil || c.stalled || c.ctx.Err() != nil || c.failed() || c.process.exit.closed() && c.process.stdout.closed()
}

// verdict is nil if the command has done all its work.
func (c *child) verdict() error {
	failure := func(format string, args ...any) error {
		return c.command.failure(c.ctx, fmt.Sprintf(format, args...), c.bytesRead(), c.stderr.lastLines())
	}
	switch {
	case c.ctx.Err() != nil:
		return context.Cause(c.ctx)
	case c.fault != nil:
		return mr.Permanent(failure("%v", c.fault))
	case c.stalled:
		return failure("neither read nor wrote anything for %v (%s), and was killed", c.command.timeout, settings.TaskTimeoutMS.Key)
	case c.failed():
		return failure("failed with %v", c.process.state())
	case c.bytesRead() < c.offered && c.offered > ignorableBytes && c.emitted < c.command.mayStopAfter:
		return failure("ended with %v before it had read all its input; if it is meant to, add -D %s=true",
			c.process.state(), settings.StreamMayStopReading.Key)
	}
	return nil
}

func (c *child) failed() bool {
	return c.process.exit.closed() && c.command.exitMatters && !c.process.state().Success()
}

// exchange waits until a pipe is ready, serves all that are, and returns the
// input that is still to be written.
func (c *child) exchange(input []byte) []byte {
	p := c.process
	polled := [...]unix.PollFd{
		{Fd: -1, Events: unix.POLLOUT},
		{Fd: int32(p.stdout.fd), Events: unix.POLLIN},
		{Fd: int32(p.stderr.fd), Events: unix.POLLIN},
		{Fd: int32(p.exit.fd), Events: unix.POLLIN},
	}
	if len(input) > 0 {
		polled[0].Fd = int32(p.stdin.fd)
	}
	ready, err := unix.Poll(polled[:], int(watchInterval.Milliseconds()))
	if !c.succeeded(err) {
		return input
	}
	if polled[0].Revents != 0 {
		if n, err := unix.Write(p.stdin.fd, input); c.succeeded(err) {
			input, c.written = input[n:], c.written+int64(n)
		}
	}
	if polled[1].Revents != 0 {
		c.read(&p.stdout, &c.records)
	}
	if polled[2].Revents != 0 {
		c.read(&p.stderr, &c.messages)
		c.stderr.flush()
	}
	if polled[3].Revents != 0 {
		p.exit.close()
	}

	if !p.exit.closed() || polled[0].Revents|polled[1].Revents|polled[3].Revents != 0 {
		c.quietSince = time.Now()
	} else if time.Since(c.quietSince) > stragglerLimit {
		c.fault = fmt.Errorf("exited, but left a process that has held its standard output for %v and may have more to write; "+
			"wait for that process, or redirect its output", stragglerLimit)
	}
	c.watch(ready > 0)
	return input
}

// watch enforces the task's timeout in the AppMaster's place, which could name
// neither the command nor its last words.
func (c *child) watch(active bool) {
	c.ctx.Progress()
	// A slow command can take longer than the timeout over one pipeful.
	if backlog := c.process.stdinCopy.waiting(); active || backlog != c.backlog {
		c.backlog, c.aliveAt = backlog, time.Now()
	} else if timeout := c.command.timeout; timeout > 0 && time.Since(c.aliveAt) > timeout {
		c.stalled = true
	}
}

// read hands over the lines that a pipe holds, and returns how many bytes that was.
func (c *child) read(pipe *pipeEnd, lines *lineReader) int {
	n, err := unix.Read(pipe.fd, lines.room())
	switch {
	case !c.succeeded(err):
		return 0
	case n == 0:
		pipe.close()
		lines.end()
	default:
		lines.filled(n)
	}
	return n
}

// succeeded notes an error as the fault, unless the call need only be repeated.
func (c *child) succeeded(err error) bool {
	if err != nil && !errors.Is(err, unix.EINTR) && !errors.Is(err, unix.EAGAIN) {
		c.fault = fmt.Errorf("could not be reached through its pipes: %w", err)
	}
	return err == nil
}
