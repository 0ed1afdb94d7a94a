package parquet

import (
	"io"
	"reflect"

	"github.com/klauspost/compress/s2"
	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/snappy"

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
	w := &writer[Row]{groupBytes: settings.ParquetRowGroupBytes.Get(conf)}
	w.fields = reflect.ValueOf(&w.row).Elem()
	if w.batch, err = newBatch(w.fields.Type(), schema); err != nil {
		return nil, err
	}
	return w, guarded(func() error {
		w.file = pq.NewGenericWriter[any](out, schema, pq.Compression(codecFor(conf)))
		return nil
	})
}

// quickSnappy is twice as fast as the library's, whose files are a little smaller.
type quickSnappy struct{ snappy.Codec }

func (*quickSnappy) Encode(buffer, page []byte) ([]byte, error) {
	return s2.EncodeSnappy(buffer[:cap(buffer)], page), nil
}

func codecFor(conf settings.Conf) compress.Codec {
	if settings.CompressOutput.IsSet(conf) && !settings.CompressOutput.Get(conf) {
		return &pq.Uncompressed
	}
	if !settings.OutputCodec.IsSet(conf) {
		return &quickSnappy{}
	}
	return map[*compression.Codec]compress.Codec{
		compression.Gzip: &pq.Gzip, compression.Deflate: &pq.Gzip, compression.Zstd: &pq.Zstd,
		compression.Snappy: &quickSnappy{}, compression.LZ4: &pq.Lz4Raw,
	}[settings.OutputCodec.Get(conf)]
}

// batchBytes of rows are handed to the library at once.
const batchBytes = 128 << 10

type writer[Row any] struct {
	file  *pq.GenericWriter[any]
	batch *batch
	// Each record is copied to row, which fields already reflects.
	row    Row
	fields reflect.Value
	// The open row group is what the file has beyond flushedBytes.
	groupBytes   int
	flushedBytes int64
	// err ends the file, since the batch may hold part of a row.
	err error
}

func (w *writer[Row]) Write(_ format.None, row Row) error {
	if w.row = row; w.err == nil {
		w.err = w.batch.add(w.fields, 0)
	}
	if w.err == nil && w.batch.size() >= min(batchBytes, w.groupBytes) {
		w.err = w.drain()
	}
	return w.err
}

func (w *writer[Row]) drain() error {
	if err := w.batch.drain(w.file.ColumnWriters()); err != nil || w.file.Size()-w.flushedBytes < int64(w.groupBytes) {
		return err
	}
	err := w.file.Flush()
	w.flushedBytes = w.file.Size()
	return err
}

func (w *writer[Row]) Close() error {
	if w.err == nil {
		w.err = w.drain()
	}
	if w.err != nil {
		return w.err
	}
	return w.file.Close()
}
