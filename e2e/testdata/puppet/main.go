// Puppet counts words, and obeys the lines of its input that are orders:
//
//	panic       panics
//	say TEXT    prints TEXT to the attempt's log
//	flake PATH  fails, unless an earlier attempt has created PATH
//	hold PATH   creates PATH, and waits until it is removed
//	hang PATH   waits for ever, unless an earlier attempt has created PATH
//	shun DIR    fails if it runs under DIR
//	eat MB      uses that much memory
//	detach      leaves a process behind, in a session of its own
//	roll N      also counts N words that name the attempt
//
// The parameter "reducer-hold" is a PATH for reducer 1 to hold at, once.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/weftmr/weft/mrruntime/mr"
)

func main() { mr.Main(mr.New("puppet", mr.Map(tokenize), mr.Reduce(count))) }

func tokenize(ctx *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, mr.None]) error {
	for word := range mr.Words(line) {
		emit(word, mr.None{})
	}
	return obey(ctx, string(line), emit)
}

func obey(ctx *mr.Context, line string, emit mr.Emit[[]byte, mr.None]) error {
	order, argument, _ := strings.Cut(line, " ")
	number, _ := strconv.Atoi(argument)
	switch order {
	case "panic":
		panic("the input said so")
	case "say":
		fmt.Println(argument)
	case "flake":
		if firstTime(argument) {
			return errors.New("the first attempt always fails")
		}
	case "hold":
		hold(ctx, argument)
	case "hang":
		if firstTime(argument) {
			<-ctx.Done()
		}
	case "shun":
		if strings.HasPrefix(ctx.TempDir(), argument) {
			return errors.New("this node is cursed")
		}
	case "eat":
		meal := bytes.Repeat([]byte{1}, number<<20)
		time.Sleep(time.Second) // without a cgroup, memory is only sampled
		runtime.KeepAlive(meal)
	case "detach":
		sleeper := exec.Command("sleep", "3600")
		sleeper.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return sleeper.Start()
	case "roll":
		for i := range number {
			emit(fmt.Appendf(nil, "%s/%d", ctx.AttemptID(), i), mr.None{})
		}
	}
	return ctx.Err()
}

func firstTime(path string) bool { return os.Mkdir(path, 0o777) == nil }

func hold(ctx *mr.Context, path string) {
	err := os.WriteFile(path, nil, 0o666)
	for ; err == nil && ctx.Err() == nil; _, err = os.Stat(path) {
		time.Sleep(10 * time.Millisecond)
	}
}

// started is one attempt's, since each has a process of its own.
var started bool

func count(ctx *mr.Context, word []byte, marks iter.Seq[mr.None], emit mr.Emit[[]byte, int64]) error {
	if !started {
		started = true
		if path := ctx.Conf()["reducer-hold"]; path != "" && ctx.Task() == 1 && firstTime(path+".once") {
			hold(ctx, path)
		}
	}
	var total int64
	for range marks {
		total++
	}
	emit(word, total)
	return nil
}
