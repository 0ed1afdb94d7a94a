package parquet

import (
	"io"
	"reflect"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Output writes Rows, compressed with snappy unless the job's settings name
// another codec or turn compression off.
func Output[Row any]() format.Output[format.None, Row] { return output[Row]{} }

type output[Row any] struct{}

func (output[Row]) Extension() string { return ".parquet" }
func (output[Row]) CompressesInside() {}

func (output[Row]) NewWriter(out io.Writer, conf settings.Conf) (format.Writer[format.None, Row], error) {
	schema, err := schemaOf(reflect.TypeFor[Row]())
	if err != nil {
		return nil, err
	}
	w := &writer[Row]{groupBytes: int64(settings.ParquetRowGroupBytes.Get(conf))}
	return w, guarded(func() error {
		w.times = timeChecks("", schema, reflect.TypeFor[Row](), false)
		w.rows = pq.NewGenericWriter[Row](out, pq.Compression(codecFor(conf)))
		return nil
	})
}

func codecFor(conf settings.Conf) compress.Codec {
	if settings.CompressOutput.IsSet(conf) && !settings.CompressOutput.Get(conf) {
		return &pq.Uncompressed
	}
	if !settings.OutputCodec.IsSet(conf) {
		return &pq.Snappy
	}
	return map[*compression.Codec]compress.Codec{
		compression.Gzip: &pq.Gzip, compression.Deflate: &pq.Gzip, compression.Zstd: &pq.Zstd,
		compression.Snappy: &pq.Snappy, compression.LZ4: &pq.Lz4Raw,
	}[settings.OutputCodec.Get(conf)]
}

type writer[Row any] struct {
	rows *pq.GenericWriter[Row]
	// one is all that is batched, since a row's slices must be copied at once.
	one   [1]Row
	times []timeCheck
	// The open row group is what the file has beyond flushedBytes.
	groupBytes, flushedBytes int64
}

func (w *writer[Row]) Write(_ format.None, row Row) error {
	w.one[0] = row
	for _, check := range w.times {
		if err := check(reflect.ValueOf(&w.one[0]).Elem()); err != nil {
			return err
		}
	}
	if _, err := w.rows.Write(w.one[:]); err != nil || w.rows.Size()-w.flushedBytes < w.groupBytes {
		return err
	}
	err := w.rows.Flush()
	w.flushedBytes = w.rows.Size()
	return err
}

func (w *writer[Row]) Close() error { return w.rows.Close() }
