package streaming

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	// maxMessageBytes is the length at which a line of standard error is broken.
	maxMessageBytes = 16 << 10
	// A failure shows no more than this of standard error.
	shownLines, shownBytes = 20, 2500
)

// stderr takes a command's counters and status, and logs its other lines.
type stderr struct {
	ctx    *mr.Context
	prefix []byte
	// counters are by "GROUP,NAME". The task's limit on counters bounds them.
	counters map[string]*mr.Counter
	// unlogged waits for flush, and tail ends with all that a failure shows.
	unlogged, tail []byte
}

func newStderr(ctx *mr.Context) *stderr {
	return &stderr{ctx: ctx, prefix: []byte(settings.StreamReporterPrefix.Get(ctx.Conf())), counters: map[string]*mr.Counter{}}
}

func (s *stderr) line(line []byte) {
	report, isReport := bytes.CutPrefix(line, s.prefix)
	if !isReport {
		s.unlogged = append(append(s.unlogged, line...), '\n')
	} else if status, ok := bytes.CutPrefix(report, []byte("status:")); ok {
		s.ctx.SetStatus(string(bytes.TrimSpace(status)))
	} else if count, ok := bytes.CutPrefix(report, []byte("counter:")); !ok || !s.count(bytes.TrimSpace(count)) {
		s.unlogged = fmt.Appendf(s.unlogged, "ignored, as it is neither %scounter:GROUP,NAME,AMOUNT nor %[1]sstatus:TEXT: %s\n", s.prefix, line)
	}
}

func (s *stderr) count(report []byte) (valid bool) {
	if bytes.Count(report, []byte(",")) != 2 {
		return false
	}
	comma := bytes.LastIndexByte(report, ',')
	amount, err := strconv.ParseInt(string(report[comma+1:]), 10, 64)
	if err != nil {
		return false
	}
	counter := s.counters[string(report[:comma])]
	if counter == nil {
		key := string(report[:comma])
		group, name, _ := strings.Cut(key, ",")
		counter = s.ctx.Counter(group, name)
		s.counters[key] = counter
	}
	counter.Add(amount)
	return true
}

func (s *stderr) flush() {
	if len(s.unlogged) == 0 {
		return
	}
	_, _ = os.Stderr.Write(s.unlogged) // a full log is no reason to fail a job
	s.tail = append(s.tail, s.unlogged...)
	s.tail = s.tail[:copy(s.tail, s.tail[max(len(s.tail)-shownBytes, 0):])]
	s.unlogged = s.unlogged[:0]
}

func (s *stderr) lastLines() string {
	lines := strings.Split(strings.TrimRight(strings.ToValidUTF8(string(s.tail), "?"), "\n"), "\n")
	return strings.Join(lines[max(len(lines)-shownLines, 0):], "\n")
}
