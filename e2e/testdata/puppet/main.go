// Puppet counts words, and obeys the lines of its input that are orders:
//
//	panic       panics
//	say TEXT    prints TEXT to the attempt's log
//	flake PATH  fails, unless an earlier attempt has created PATH
//	hold PATH   creates PATH, and waits until it is removed
package main

import (
	"errors"
	"fmt"
	"iter"
	"os"
	"strings"
	"time"

	"github.com/weftmr/weft/mrruntime/mr"
)

func main() { mr.Main(mr.New("puppet", mr.Map(tokenize), mr.Reduce(count))) }

func tokenize(ctx *mr.Context, _ int64, line []byte, emit mr.Emit[[]byte, mr.None]) error {
	for word := range mr.Words(line) {
		emit(word, mr.None{})
	}
	return obey(ctx, string(line))
}

func obey(ctx *mr.Context, line string) error {
	switch order, argument, _ := strings.Cut(line, " "); order {
	case "panic":
		panic("the input said so")
	case "say":
		fmt.Println(argument)
	case "flake":
		if os.Mkdir(argument, 0o777) == nil {
			return errors.New("the first attempt always fails")
		}
	case "hold":
		err := os.WriteFile(argument, nil, 0o666)
		for ; err == nil && ctx.Err() == nil; _, err = os.Stat(argument) {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return ctx.Err()
}

func count(_ *mr.Context, word []byte, marks iter.Seq[mr.None], emit mr.Emit[[]byte, int64]) error {
	var total int64
	for range marks {
		total++
	}
	emit(word, total)
	return nil
}
