// Package formattest runs formats over files in memory, for their tests.
package formattest

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weftmr/weft/mrruntime/compression"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/settings"
)

// Check runs a property on the same cases every time, unless -rapid.seed asks for others.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == seed.DefValue {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// T is what testing.T and rapid.T have in common.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Record is a key and its value.
type Record[K, V any] struct {
	Key   K
	Value V
}

// File is an input file and how to read it. Zero fields mean one split, no
// compression, a generous limit and no skipping.
type File struct {
	Name           string
	Content        []byte
	Conf           settings.Conf
	SplitBytes     int
	MaxRecordBytes int
	Skip           func(record []byte, cause error) error
}

// Text is a File with the given content.
func Text(content string) File { return File{Content: []byte(content)} }

// Compressed returns the file as a codec stores it.
func (f File) Compressed(t T, codec *compression.Codec) File {
	t.Helper()
	var stored bytes.Buffer
	writer, err := codec.NewWriter(&stored)
	if err == nil {
		_, err = writer.Write(f.Content)
	}
	if err != nil || writer.Close() != nil {
		t.Fatalf("compressing with %s: %v", codec.Name, err)
	}
	f.Name, f.Content = f.Name+codec.Suffix, stored.Bytes()
	return f
}

// Codecs are those that can be written.
var Codecs = []*compression.Codec{compression.Gzip, compression.Deflate, compression.Zstd, compression.Snappy, compression.LZ4}

func (f File) source(r format.Range) *format.Source {
	source := &format.Source{
		Range: r, Context: context.Background(), Conf: f.Conf, File: bytes.NewReader(f.Content),
		MaxRecordBytes: cmp.Or(f.MaxRecordBytes, 1<<24), Skip: f.Skip,
	}
	if f.Skip == nil {
		source.Skip = func(_ []byte, cause error) error { return cause }
	}
	return source
}

// Splits plans the file.
func (f File) Splits(in any) ([][]format.Range, error) {
	size := int64(len(f.Content))
	request := format.SplitRequest{
		Files:   []format.Range{{Path: "/in/file" + f.Name, Length: size, FileSize: size}},
		Size:    cmp.Or(int64(f.SplitBytes), size+1),
		Conf:    f.Conf,
		Inspect: func(r format.Range, read func(*format.Source) error) error { return read(f.source(r)) },
	}
	if splitter, ok := in.(format.Splitter); ok {
		return splitter.Split(context.Background(), request)
	}
	return request.Cut()
}

// ReadRange returns the records of one range.
func ReadRange[K, V any](in format.Input[K, V], f File, r format.Range) (records []Record[K, V], err error) {
	err = in.Read(f.source(r), func(key K, value V) bool {
		records = append(records, Record[K, V]{keep(key), keep(value)})
		return true
	})
	return records, err
}

func keep[V any](value V) V {
	if borrowed, ok := any(value).([]byte); ok {
		return any(append([]byte{}, borrowed...)).(V)
	}
	return value
}

// Read plans the file and returns the records of all its splits.
func Read[K, V any](in format.Input[K, V], f File) (records []Record[K, V], err error) {
	splits, err := f.Splits(in)
	if err != nil {
		return nil, err
	}
	for _, r := range slices.Concat(splits...) {
		more, err := ReadRange(in, f, r)
		if records = append(records, more...); err != nil {
			return records, err
		}
	}
	return records, nil
}

// Values reads the file, which must succeed, and drops the keys.
func Values[K, V any](t T, in format.Input[K, V], f File) (values []V) {
	t.Helper()
	records, err := Read(in, f)
	if err != nil {
		t.Fatalf("reading %.200q: %v", f.Content, err)
	}
	for _, record := range records {
		values = append(values, record.Value)
	}
	return values
}

// Expect fails the test unless the file has exactly these records.
func Expect[K, V any](t T, in format.Input[K, V], f File, want []Record[K, V]) {
	t.Helper()
	got, err := Read(in, f)
	if err != nil || len(got)+len(want) > 0 && !reflect.DeepEqual(got, want) {
		t.Fatalf("reading %.200q in splits of %d: %v\n got %#v\nwant %#v", f.Content, f.SplitBytes, err, got, want)
	}
}

// ExpectError fails the test unless reading fails with a message that has a phrase.
func ExpectError[K, V any](t T, in format.Input[K, V], f File, phrase string) {
	t.Helper()
	if _, err := Read(in, f); err == nil || !strings.Contains(err.Error(), phrase) {
		t.Fatalf("reading %.200q gave the error %v, want one with %q", f.Content, err, phrase)
	}
}

// Write returns the file that an Output makes of records.
func Write[K, V any](t T, out format.Output[K, V], conf settings.Conf, records []Record[K, V]) []byte {
	t.Helper()
	var file bytes.Buffer
	writer, err := format.NewFile(out, &file, conf)
	for i := 0; i < len(records) && err == nil; i++ {
		err = writer.Write(records[i].Key, records[i].Value)
	}
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		t.Fatalf("writing: %v", err)
	}
	return file.Bytes()
}

// WriteRows is Write for records without keys.
func WriteRows[Row any](t T, out format.Output[format.None, Row], conf settings.Conf, rows []Row) []byte {
	t.Helper()
	records := make([]Record[format.None, Row], len(rows))
	for i, row := range rows {
		records[i].Value = row
	}
	return Write(t, out, conf, records)
}
