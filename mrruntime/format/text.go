package format

import (
	"bufio"
	"io"
	"reflect"

	"github.com/weftmr/weft/mrruntime/format/internal/textual"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Text writes a line for each record: the key, a tab and the value.
//
// Strings and byte slices are written as they are, and numbers in decimal. A
// type with an AppendText, MarshalText or String method is written by that. A
// struct is its exported fields with tabs between them, and a slice its
// elements with commas.
func Text[K, V any]() Output[K, V] { return text[K, V]{} }

type text[K, V any] struct{}

func (text[K, V]) Extension() string { return "" }

func (text[K, V]) NewWriter(w io.Writer, conf settings.Conf) (Writer[K, V], error) {
	writer := &textWriter[K, V]{out: bufio.NewWriter(w), separator: settings.OutputSeparator.Get(conf)}
	style := textual.NewStyle(writer.separator)
	for _, slot := range []reflect.Value{reflect.ValueOf(&writer.key).Elem(), reflect.ValueOf(&writer.value).Elem()} {
		if slot.Type() == reflect.TypeFor[None]() {
			continue
		}
		appender, err := style.For(slot.Type())
		if err != nil {
			return nil, err
		}
		writer.columns = append(writer.columns, textColumn{slot, appender})
	}
	return writer, nil
}

type textWriter[K, V any] struct {
	// out is the runtime's own buffer, which bufio.NewWriter does not wrap again.
	out       *bufio.Writer
	separator string
	// A record is copied to key and value, which the columns already reflect, so
	// that nothing is boxed.
	key     K
	value   V
	columns []textColumn
}

type textColumn struct {
	slot   reflect.Value
	append textual.Appender
}

func (w *textWriter[K, V]) Write(key K, value V) (err error) {
	if len(w.columns) == 0 {
		return nil
	}
	w.key, w.value = key, value
	line := w.out.AvailableBuffer()
	for i, column := range w.columns {
		if i > 0 {
			line = append(line, w.separator...)
		}
		if line, err = column.append(line, column.slot); err != nil {
			return err
		}
	}
	_, err = w.out.Write(append(line, '\n'))
	return err
}

func (w *textWriter[K, V]) Close() error { return w.out.Flush() }
