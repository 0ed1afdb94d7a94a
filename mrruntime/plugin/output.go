package plugin

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/internal/redact"
)

const (
	// rememberedBytes reaches back over a dump of some thousand goroutines.
	rememberedBytes = 512 << 10
	excerptBytes    = 4 << 10
	// longestHandshake follows from the limit on a socket's path.
	longestHandshake = 256
)

var (
	handshakeLine = lazy.Regexp(`1\|(\d+)\|unix\|([^|\n]+)\|grpc\|[^\n]*\n`)
	crashStart    = lazy.Regexp(`panic: |fatal error: |SIG[A-Z]+: `)
)

// handshakeFilter picks go-plugin's handshake out of whatever a job's code
// prints before it, finished line or not.
type handshakeFilter struct {
	socketDir string
	handshake *io.PipeWriter
	rest      io.Writer
	// held may be the start of the handshake.
	held    []byte
	version int
}

func (f *handshakeFilter) Write(p []byte) (int, error) {
	if f.version != 0 {
		return f.rest.Write(p)
	}
	f.held = append(f.held, p...)
	for _, at := range handshakeLine().FindAllSubmatchIndex(f.held, -1) {
		if bytes.HasPrefix(f.held[at[4]:], []byte(f.socketDir)) {
			f.version, _ = strconv.Atoi(string(f.held[at[2]:at[3]]))
			_, err := f.handshake.Write(f.held[at[0]:at[1]])
			f.held = append(f.held[:at[0]], f.held[at[1]:]...)
			f.release(len(f.held))
			return len(p), err
		}
	}
	f.release(max(0, len(f.held)-longestHandshake))
	return len(p), nil
}

func (f *handshakeFilter) release(n int) {
	_, _ = f.rest.Write(f.held[:n])
	f.held = f.held[n:]
}

func (f *handshakeFilter) close() {
	f.release(len(f.held))
	f.handshake.Close()
}

// output passes a process's output to its log, and remembers the end of it.
type output struct {
	mu sync.Mutex
	// masked comes first, so that no excerpt starts in the middle of a secret.
	masked io.WriteCloser
	log    io.Writer
	recent []byte
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func newOutput(log io.Writer, secrets redact.Secrets) *output {
	o := &output{log: log}
	o.masked = secrets.Writer(writerFunc(o.keep))
	return o
}

// Write never fails: a log that cannot be written is no reason to fail a task.
func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.masked.Write(p)
}

func (o *output) flush() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.masked.Close()
}

func (o *output) keep(p []byte) (int, error) {
	if len(o.recent) > 2*rememberedBytes {
		o.recent = append(o.recent[:0], o.recent[len(o.recent)-rememberedBytes:]...)
	}
	o.recent = append(o.recent, p...)
	_, _ = o.log.Write(p)
	return len(p), nil
}

// crashReport is the start of what the Go runtime printed as it gave up, if it
// did. The cause and the guilty goroutine come first, and the bystanders after.
func (o *output) crashReport() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	starts := crashStart().FindAllIndex(o.recent, -1)
	if starts == nil {
		return ""
	}
	report := o.recent[starts[len(starts)-1][0]:]
	return printable(report[:min(len(report), excerptBytes)])
}

func (o *output) lastLines() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return printable(o.recent[max(0, len(o.recent)-excerptBytes):])
}

// printable makes text that a protobuf string can hold.
func printable(text []byte) string {
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "\uFFFD")
}
