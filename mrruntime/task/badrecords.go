package task

import (
	"encoding/json"
	"fmt"
	"unicode/utf8"

	"github.com/weftmr/weft/mrruntime/counters"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

const (
	badRecordsDir       = "_bad_records"
	maxSavedRecordBytes = 64 << 10
	maxShownRecordBytes = 200
)

type badRecord struct {
	File   string `json:"file"`
	Offset int64  `json:"offset"`
	Error  string `json:"error"`
	Record string `json:"record"`
	// Bytes is set for a record that is not UTF-8, which JSON text cannot hold.
	Bytes []byte `json:"bytes,omitempty"`
}

// Skip counts and saves a bad record if the job allows one more, and otherwise
// fails the attempt. The AppMaster holds the step's total to the same limit.
func (a *Attempt) Skip(record []byte, cause error) error {
	allowed := int64(settings.MaxBadRecords.Get(a.Conf))
	count := a.Counters.Get(counters.BadRecords)
	if count.Value() >= allowed {
		err := Permanent(fmt.Errorf("bad record %q: %w (%s allows %d)",
			clip(string(record), maxShownRecordBytes), cause, settings.MaxBadRecords.Key, allowed))
		a.Fail(err)
		return err
	}
	count.Add(1)
	at := a.position()
	saved := badRecord{
		File: at.GetPath(), Offset: at.GetOffset(),
		Error: clip(fmt.Sprint(cause), maxMessageBytes), Record: clip(string(record), maxSavedRecordBytes),
	}
	if !utf8.Valid(record) {
		saved.Bytes = record[:min(len(record), maxSavedRecordBytes)]
	}
	line, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	if a.badRecords == nil {
		a.badRecords = NewSideOutput(a, badRecordsDir, "part", format.Text[format.None, string]())
	}
	a.badRecords.Write(format.None{}, string(line))
	return nil
}
