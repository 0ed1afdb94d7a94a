// Convert reads events in the format that the parameter "from" names. It writes
// them in the format that "to" names, or else adds them up in a thousand groups.
package main

import (
	"fmt"
	"strings"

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

// nested has what a row has, in an optional field, a list and a group.
type nested struct {
	Who   int64
	Fee   *int64
	Price float64
	Tags  []string `parquet:",list"`
	Sale  sale
}

type sale struct {
	Moment int64
	Word   string
}

var (
	nestedInputs  = map[string]format.Input[int64, nested]{"jsonl-nested": jsonl.Input[nested](), "parquet-nested": parquet.Input[nested]()}
	nestedOutputs = map[string]format.Output[mr.None, nested]{"jsonl-nested": jsonl.Output[nested](), "parquet-nested": parquet.Output[nested]()}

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
	case nestedOutputs[to] != nil:
		return mr.New("write", mr.Map(toNested), mr.Write(nestedOutputs[to])).Reducers(0), nil
	case nestedInputs[from] != nil:
		return total(mr.Map(weightOfNested).From(nestedInputs[from])), nil
	case from == "text":
		return total(mr.Map(weightOfLine)), nil
	case from == "seqfile":
		return total(mr.Map(weightOfLine).From(seqfile.Input[int64, []byte]())), nil
	case inputs[from] != nil:
		return total(mr.Map(weightOfRow).From(inputs[from])), nil
	default:
		return nil, fmt.Errorf("cannot convert %q to %q", from, to)
	}
}

func total(weights mr.Source[int64, int64]) mr.Runnable {
	return mr.New("total", weights, nil).Fold(mr.Sum)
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

func toNested(_ *mr.Context, _ int64, line []byte, emit mr.Emit[mr.None, nested]) error {
	e, err := event.Parse(line)
	kind, word, _ := strings.Cut(string(e.Item), "-")
	n := nested{Who: e.User, Price: float64(e.Amount-e.Amount%3) / 4, Tags: []string{kind, word}, Sale: sale{e.Time, word}}
	if e.Amount%3 != 0 {
		n.Fee = new(e.Amount % 3)
	}
	emit(mr.None{}, n)
	return err
}

func weightOfLine(_ *mr.Context, _ int64, line []byte, emit mr.Emit[int64, int64]) error {
	e, err := event.Parse(line)
	emit(e.User%1000, e.Time+e.Amount+int64(len(e.Item)))
	return err
}

func weightOfRow(_ *mr.Context, _ int64, r row, emit mr.Emit[int64, int64]) error {
	emit(r.Who%1000, r.Moment+r.Amount+int64(len(r.Item)))
	return nil
}

func weightOfNested(_ *mr.Context, _ int64, n nested, emit mr.Emit[int64, int64]) error {
	weight := n.Sale.Moment + int64(n.Price*4) + int64(len(n.Tags[0])+len(n.Sale.Word)+1)
	if n.Fee != nil {
		weight += *n.Fee
	}
	emit(n.Who%1000, weight)
	return nil
}
