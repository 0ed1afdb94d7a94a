// Join gives each event its user's name.
package main

import (
	"iter"

	"github.com/weftmr/weft/bench/jobs/event"
	"github.com/weftmr/weft/mrruntime/mr"
)

type key struct {
	User    int64
	IsEvent bool
}

func main() {
	mr.Main(mr.New("join", mr.Inputs(mr.Map(items), mr.Map(names).Named("users")), mr.ReducePairs(join)).
		GroupBy("User").Reducers(mr.Auto))
}

func items(_ *mr.Context, _ int64, line []byte, emit mr.Emit[key, []byte]) error {
	e, err := event.Parse(line)
	emit(key{e.User, true}, e.Item)
	return err
}

func names(_ *mr.Context, _ int64, line []byte, emit mr.Emit[key, []byte]) error {
	user, name, err := event.Number(line)
	emit(key{user, false}, name)
	return err
}

func join(_ *mr.Context, _ key, rows iter.Seq2[key, []byte], emit mr.Emit[string, []byte]) error {
	var name string
	for k, text := range rows {
		if !k.IsEvent {
			name = string(text)
		} else if name != "" {
			emit(name, text)
		}
	}
	return nil
}
