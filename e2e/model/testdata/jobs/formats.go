package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/csv"
	"github.com/weftmr/weft/mrruntime/format/jsonl"
	"github.com/weftmr/weft/mrruntime/format/parquet"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

type row struct{ Key, Value string }

var (
	csvRows     = mr.NamedOutput("csv", csv.Output[row]())
	jsonRows    = mr.NamedOutput("jsonl", jsonl.Output[row]())
	parquetRows = mr.NamedOutput("parquet", parquet.Output[row]())
	sequence    = mr.NamedOutput("seq", seqfile.Output[string, string]())
)

// writeJob writes its input in every format.
var writeJob = mr.New("write", mr.Map(func(ctx *mr.Context, key, value string, emit mr.Emit[string, string]) error {
	for _, output := range []mr.Output[mr.None, row]{csvRows, jsonRows, parquetRows} {
		output.Write(ctx, mr.None{}, row{key, value})
	}
	sequence.Write(ctx, key, value)
	emit(key, value)
	return nil
}).From(format.KeyValueLines), nil)

// readJob lists each key's value as read from each of writeJob's files.
var readJob = mr.New("read", mr.Inputs(
	mr.Map(emitRow).From(csv.Input[row]()).Named("csv"),
	mr.Map(emitRow).From(jsonl.Input[row]()).Named("jsonl"),
	mr.Map(emitRow).From(parquet.Input[row]()).Named("parquet"),
	mr.Read(seqfile.Input[string, string]()).Named("seq"),
	pairs.Named("part"),
), mr.Reduce(join))

func emitRow(_ *mr.Context, _ int64, r row, emit mr.Emit[string, string]) error {
	emit(r.Key, r.Value)
	return nil
}

// plainJob shows the records of the formats that have no output to match.
var plainJob = mr.New("plain", mr.Inputs(
	mr.Map(show[int64, string]).From(format.NLines(2)).Named("nlines"),
	mr.Map(show[int64, []byte]).From(format.FixedLength(3)).Named("fixed"),
	mr.Map(show[string, []byte]).From(format.WholeFile).Named("whole"),
), nil).Reducers(0)

func show[K, V any](ctx *mr.Context, _ K, value V, emit mr.Emit[string, string]) error {
	emit(fmt.Sprintf("%q", filepath.Base(ctx.Split().Path)), fmt.Sprintf("%q", any(value)))
	return nil
}

var routeJob = mr.New("route", pairs, mr.Write(format.Text[string, string]()).Route(func(key, _ string) string { return "dt=" + key }))

// squares is an input of three splits, with no file behind them.
type squares struct{}

func (squares) Generates() {}

func (squares) Split(context.Context, format.SplitRequest) ([][]format.Range, error) {
	return [][]format.Range{{{Custom: []byte{3}}}, {{Custom: []byte{1}}}, {{Custom: []byte{2}}}}, nil
}

func (squares) Read(source *format.Source, yield func(int, int) bool) error {
	n := int(source.Custom[0])
	yield(n, n*n)
	return nil
}

// brackets is an output with a start and an end.
type brackets struct{ w io.Writer }

func (brackets) Extension() string { return ".list" }

func (brackets) NewWriter(w io.Writer, _ settings.Conf) (format.Writer[int, int], error) {
	_, err := fmt.Fprint(w, "[")
	return brackets{w}, err
}

func (b brackets) Write(key, value int) error {
	_, err := fmt.Fprintf(b.w, "(%d %d)", key, value)
	return err
}

func (b brackets) Close() error {
	_, err := fmt.Fprint(b.w, "]")
	return err
}
