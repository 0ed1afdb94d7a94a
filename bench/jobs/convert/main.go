// Convert reads events in the format that the parameter "from" names. It writes
// them in the format that "to" names, or else adds them up in a thousand groups.
package main

import (
	"fmt"

	"github.com/weftmr/weft/bench/jobs/event"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/csv"
	"github.com/weftmr/weft/mrruntime/format/jsonl"
	"github.com/weftmr/weft/mrruntime/format/parquet"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/mr"
)

type row struct {
	Who, Moment, Amount int64
	Item                string
}

var (
	inputs  = map[string]format.Input[int64, row]{"csv": csv.Input[row](), "jsonl": jsonl.Input[row](), "parquet": parquet.Input[row]()}
	outputs = map[string]format.Output[mr.None, row]{
		"text": format.Text[mr.None, row](), "csv": csv.Output[row](), "jsonl": jsonl.Output[row](), "parquet": parquet.Output[row](),
	}
)

func main() { mr.Main(mr.Configured("convert", define)) }

func define(conf map[string]string) (mr.Runnable, error) {
	switch from, to := conf["from"], conf["to"]; {
	case to == "seqfile":
		return mr.New("write", mr.Map(toPair), mr.Write(seqfile.Output[int64, []byte]())).Reducers(0), nil
	case outputs[to] != nil:
		return mr.New("write", mr.Map(toRow), mr.Write(outputs[to])).Reducers(0), nil
	case from == "text":
		return total(mr.Map(amountOfLine)), nil
	case from == "seqfile":
		return total(mr.Map(amountOfLine).From(seqfile.Input[int64, []byte]())), nil
	case inputs[from] != nil:
		return total(mr.Map(amountOfRow).From(inputs[from])), nil
	default:
		return nil, fmt.Errorf("cannot convert %q to %q", from, to)
	}
}

func total(amounts mr.Source[int64, int64]) mr.Runnable {
	return mr.New("total", amounts, nil).Fold(mr.Sum)
}

func toPair(_ *mr.Context, offset int64, line []byte, emit mr.Emit[int64, []byte]) error {
	emit(offset, line)
	return nil
}

func toRow(_ *mr.Context, _ int64, line []byte, emit mr.Emit[mr.None, row]) error {
	e, err := event.Parse(line)
	emit(mr.None{}, row{e.User, e.Time, e.Amount, string(e.Item)})
	return err
}

func amountOfLine(_ *mr.Context, _ int64, line []byte, emit mr.Emit[int64, int64]) error {
	e, err := event.Parse(line)
	emit(e.User%1000, e.Amount)
	return err
}

func amountOfRow(_ *mr.Context, _ int64, r row, emit mr.Emit[int64, int64]) error {
	emit(r.Who%1000, r.Amount)
	return nil
}
