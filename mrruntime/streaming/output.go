package streaming

import (
	"io"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/seqfile"
	"github.com/weftmr/weft/mrruntime/settings"
)

type output = format.Output[[]byte, []byte]

// outputFormats stand in for Hadoop's classes. NullOutputFormat's is nil.
var outputFormats = map[string]func(keysAlone bool) output{
	"TextOutputFormat": func(keysAlone bool) output {
		if keysAlone {
			return converted[[]byte, format.None]{format.Text[[]byte, format.None](), asBytes, asNone}
		}
		return format.Text[[]byte, []byte]()
	},
	"SequenceFileOutputFormat": func(keysAlone bool) output {
		if keysAlone {
			return container{converted[string, format.None]{seqfile.Output[string, format.None](), asString, asNone}}
		}
		return container{converted[string, string]{seqfile.Output[string, string](), asString, asString}}
	},
	"NullOutputFormat": nil,
}

func asBytes(text []byte) []byte  { return text }
func asString(text []byte) string { return string(text) }
func asNone([]byte) format.None   { return format.None{} }

// converted writes records through an output of other types.
type converted[K, V any] struct {
	format.Output[K, V]
	key   func([]byte) K
	value func([]byte) V
}

func (c converted[K, V]) NewWriter(w io.Writer, conf settings.Conf) (format.Writer[[]byte, []byte], error) {
	writer, err := c.Output.NewWriter(w, conf)
	return &convertedWriter[K, V]{writer, c.key, c.value}, err
}

type convertedWriter[K, V any] struct {
	format.Writer[K, V]
	key   func([]byte) K
	value func([]byte) V
}

func (w *convertedWriter[K, V]) Write(key, value []byte) error {
	return w.Writer.Write(w.key(key), w.value(value))
}

type container struct{ output }

func (container) CompressesInside() {}
