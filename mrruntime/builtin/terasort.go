package builtin

import (
	"io"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/mr"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	recordBytes = 100
	keyBytes    = 10
)

var terasortJob = mr.New("terasort",
	mr.Map(splitRecord).From(format.FixedLength(recordBytes)),
	mr.Write[[]byte, []byte](rawRecords{}),
).TotalOrder().Reducers(mr.Auto)

func splitRecord(_ *mr.Context, _ int64, record []byte, emit mr.Emit[[]byte, []byte]) error {
	emit(record[:keyBytes], record[keyBytes:])
	return nil
}

// rawRecords writes keys and values with nothing between them.
type rawRecords struct{ w io.Writer }

func (rawRecords) Extension() string { return "" }

func (rawRecords) NewWriter(w io.Writer, _ settings.Conf) (format.Writer[[]byte, []byte], error) {
	return rawRecords{w}, nil
}

func (r rawRecords) Write(key, value []byte) error {
	if _, err := r.w.Write(key); err != nil {
		return err
	}
	_, err := r.w.Write(value)
	return err
}

func (rawRecords) Close() error { return nil }
