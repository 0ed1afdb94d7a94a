//go:build oracle

package oracle

import (
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
)

// These jobs have no reducers, so the parts also show which split got each record.

const byteOrderMark = "\uFEFF"

var copyLines = twins{hadoop: "lines", weft: mr.New("copy", mr.Read(format.Lines), nil)}

// messyLines has every ending, blank lines, and bytes that are not UTF-8.
func (d dice) messyLines(n int) string {
	return repeat(n, func() string {
		return d.pick("", d.word(), d.word()+"\t"+d.word()+"\t=", "\t", "=\xff\x00", byteOrderMark) + d.pick("\n", "\r\n", "\r")
	})
}

func TestLines(t *testing.T) {
	t.Run("cut at every byte", func(t *testing.T) {
		copyLines.agree(t, files{"lines": byteOrderMark + "a\r\n\r\r\n\nb\rc"}, conf{reducers: 0, splitSize: 1})
	})
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			d := newDice(seed)
			lines := d.pick("", byteOrderMark) + d.messyLines(40) + d.pick("", "unended")
			copyLines.agree(t, files{"lines": lines}, conf{reducers: 0, splitSize: sizeFor(9, lines)})
		})
	}
	t.Run("files of next to nothing", func(t *testing.T) {
		input := files{"mark": byteOrderMark, "blank": byteOrderMark + "\n", "cr": "\r", "empty": ""}
		countLines := twins{hadoop: "wordcount", weft: builtinJob("wordcount"), combines: true}
		countLines.agree(t, input, conf{reducers: 1})
	})
}

func TestCustomDelimiters(t *testing.T) {
	const delimiter = "textinputformat.record.delimiter"
	for seed, ending := range []string{"|", "\r\n", "</é>"} {
		t.Run(ending, func(t *testing.T) {
			d := newDice(uint64(seed))
			records := byteOrderMark + repeat(40, func() string { return d.pick("", d.word(), "\n", "<", "</", "\r") + ending }) + "end"
			copyLines.agree(t, files{"records": records}, conf{reducers: 0, splitSize: sizeFor(9, records), delimiter: ending})
		})
	}
	t.Run("cut at every byte", func(t *testing.T) {
		copyLines.agree(t, files{"records": "a<=>b<<=><=>c<="}, conf{reducers: 0, splitSize: 1, delimiter: "<=>"})
	})
	t.Run("that overlaps itself", func(t *testing.T) {
		d := newDice(9)
		paragraphs := repeat(200, func() string { return d.pick(d.word(), "\n", "\n") })
		copyLines.agree(t, files{"paragraphs": paragraphs}, conf{reducers: 0, delimiter: "\n\n"})
	})
}

func TestKeyValueLines(t *testing.T) {
	job := twins{hadoop: "key-value", weft: copyPairs}
	input := files{"pairs": byteOrderMark + newDice(10).messyLines(200)}
	job.agree(t, input, conf{reducers: 0, splitSize: sizeFor(5, input["pairs"])})
	job.agree(t, input, conf{reducers: 0, "mapreduce.input.keyvaluelinerecordreader.key.value.separator": "="})
}

func TestNLines(t *testing.T) {
	for _, n := range []int{1, 7} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			d := newDice(11)
			// No file starts with a line of one byte, which Hadoop would read twice.
			input := files{"marked": byteOrderMark + d.messyLines(5*n) + "unended", "blank": "\r\n\n\r", "empty": ""}
			job := twins{hadoop: "n-lines", weft: mr.New("copy", mr.Read(format.NLines(n)), nil), unevenSplits: true}
			job.agree(t, input, conf{reducers: 0, "mapreduce.input.lineinputformat.linespermap": n})
		})
	}
}

func TestFixedLength(t *testing.T) {
	const length = 13
	job := twins{hadoop: "fixed-length", weft: mr.New("hex", mr.Map(func(_ *mr.Context, offset int64, record []byte, emit mr.Emit[int64, string]) error {
		emit(offset, hex.EncodeToString(record))
		return nil
	}).From(format.FixedLength(length)), nil)}
	for _, size := range []int{9, 2 * length, 31} {
		job.agree(t, files{"records": newDice(12).bytes(7 * length)}, conf{reducers: 0, splitSize: size, "fixedlengthinputformat.record.length": length})
	}
}
