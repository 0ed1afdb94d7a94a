package format

import (
	"fmt"
	"io"
	"math"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Content returns the file from an offset to its end, decompressed if its
// suffix names a codec, and the offset in it at which the range ends. For a
// compressed file, from must be 0 and the range has no end.
func (s *Source) Content(from int64) (content io.Reader, end int64) {
	stored := io.NewSectionReader(s.File, from, max(s.FileSize-from, 0))
	if codec := compression.ForPath(s.Path); codec != nil {
		return codec.NewReader(stored), math.MaxInt64
	}
	return stored, s.End()
}

// TooLarge is the error for a record, such as a "line", past MaxRecordBytes.
func (s *Source) TooLarge(record string) error {
	return fmt.Errorf("the %s is larger than the limit of %d bytes; %s sets the limit, up to an eighth of the task's memory",
		record, s.MaxRecordBytes, settings.MaxRecordBytes.Key)
}
