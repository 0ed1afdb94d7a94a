//go:build oracle

package oracle

import (
	"fmt"
	"testing"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/mr"
)

func TestSequenceFiles(t *testing.T) {
	d := newDice(7)
	// Each class is a key once and a value once.
	exchange(t, text, blobs, pairs(d, text, blobs, 1500))
	exchange(t, blobs, ints, pairs(d, blobs, ints, 200))
	exchange(t, ints, longs, pairs(d, ints, longs, 200))
	exchange(t, longs, floats, pairs(d, longs, floats, 200))
	exchange(t, floats, doubles, pairs(d, floats, doubles, 200))
	exchange(t, doubles, bools, pairs(d, doubles, bools, 200))
	exchange(t, bools, nulls, pairs(d, bools, nulls, 200))
	exchange(t, nulls, text, pairs(d, nulls, text, 200))
	t.Run("a value larger than the codecs' buffers", func(t *testing.T) {
		exchange(t, ints, text, "1\t\n2\t"+text.spell(d.bytes(300_000)+repeat(40_000, d.word))+"\n3\t\n")
	})
	t.Run("no records", func(t *testing.T) { exchange(t, text, text, "") })
}

func pairs[K, V any](d dice, key writable[K], value writable[V], n int) string {
	return repeat(n, func() string { return key.draw(d) + "\t" + value.draw(d) + "\n" })
}

// exchange has each side write the pairs for the other, compressed in every way.
func exchange[K, V any](t *testing.T, key writable[K], value writable[V], spelled string) {
	write := mr.New("write", mr.Map(func(_ *mr.Context, k, v string, emit mr.Emit[K, V]) error {
		emit(key.parse(k), value.parse(v))
		return nil
	}).From(format.KeyValueLines), mr.Write(seqfile.Output[K, V]()))
	read := mr.New("read", mr.Map(func(_ *mr.Context, k K, v V, emit mr.Emit[string, string]) error {
		emit(key.spell(k), value.spell(v))
		return nil
	}).From(seqfile.Input[K, V]()), nil)

	both := func(unit string, c hadoopCodec) {
		t.Run(fmt.Sprintf("%s,%s/%s,%s", key.class, value.class, unit, c.name), func(t *testing.T) {
			given := conf{
				"key": key.class, "value": value.class, reducers: 0,
				compress: true, compressType: unit, codec: c.class(), "io.seqfile.compress.blocksize": len(spelled)/10 + 1,
			}
			theirs := runHadoop(t, "write-sequence", files{"data": spelled}, given).files
			wantText(t, "Hadoop's file", runWeft(t, read, theirs, conf{reducers: 0, splitSize: sizeFor(3, theirs["data"])}).Text(), spelled)
			if c.readOnly {
				return
			}
			ours := runWeft(t, write, files{"data": spelled}, given).Text()
			wantFiles(t, runHadoop(t, "read-sequence", files{"data": ours}, nil).files,
				files{"data": spelled, "header": key.class + " " + value.class + " " + unit})
		})
	}
	both("NONE", codecs[0])
	for _, c := range codecs {
		both("RECORD", c)
		both("BLOCK", c)
	}
}
