package mr

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"os"

	"github.com/weftmr/weft/mrruntime/codec"
)

// Mark reads the values that are left, and returns them as a sequence that can
// be ranged over any number of times, also inside itself. Those that do not fit
// in memory go to disk. The result is valid until the next group.
func Mark[V any](ctx *Context, values iter.Seq[V]) iter.Seq[V] {
	a := ctx.attempt
	encoding, ok := ctx.valueScheme.(codec.Scheme[V])
	if !ok {
		var err error
		if encoding, err = codec.Value[V](); err != nil {
			a.Fail(Permanent(err))
			return func(func(V) bool) {}
		}
	}
	coder := encoding.NewCoder(a.Fail)
	buffer := &markBuffer{dir: a.Spec.Site.GetTempDir(), limit: a.SideMemory()}
	ctx.marks = append(ctx.marks, buffer)
	for value := range values {
		if err := buffer.add(coder.Encode(value)); err != nil {
			a.Fail(err)
			break
		}
	}
	return func(yield func(V) bool) {
		a.KeepAlive()
		err := buffer.each(func(record []byte) bool { return yield(coder.Decode(record)) })
		if err != nil {
			a.Fail(err)
		}
	}
}

func (c *Context) endGroup() {
	for _, buffer := range c.marks {
		buffer.release()
	}
	c.marks = nil
}

// markBuffer holds records, each after its length: the first in a file, the rest in memory.
type markBuffer struct {
	dir      string
	limit    int
	file     *os.File
	spilled  int64
	memory   []byte
	count    int64
	released bool
}

func (b *markBuffer) add(record []byte) (err error) {
	b.memory = append(binary.AppendUvarint(b.memory, uint64(len(record))), record...)
	b.count++
	if len(b.memory) < b.limit {
		return nil
	}
	if b.file == nil {
		if b.file, err = os.CreateTemp(b.dir, "mark"); err != nil {
			return err
		}
	}
	n, err := b.file.Write(b.memory)
	b.spilled, b.memory = b.spilled+int64(n), b.memory[:0]
	return err
}

func (b *markBuffer) each(yield func(record []byte) bool) error {
	if b.released {
		return Permanent(errors.New("marked values were read after their group had ended"))
	}
	var in interface {
		io.Reader
		io.ByteReader
	} = bytes.NewReader(b.memory)
	if b.file != nil {
		in = bufio.NewReaderSize(io.MultiReader(io.NewSectionReader(b.file, 0, b.spilled), in), 64<<10)
	}
	var record []byte
	for range b.count {
		length, err := binary.ReadUvarint(in)
		if err != nil {
			return err
		}
		record = append(record[:0], make([]byte, length)...)
		if _, err := io.ReadFull(in, record); err != nil {
			return err
		}
		if !yield(record) {
			break
		}
	}
	return nil
}

func (b *markBuffer) release() {
	if b.file != nil {
		b.file.Close()
		os.Remove(b.file.Name())
	}
	*b = markBuffer{released: true}
}
