package stepfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/weftmr/weft/mrruntime/format"
)

func write(t *testing.T, records [][2]string) []byte {
	t.Helper()
	var file bytes.Buffer
	w := NewWriter(&file)
	for _, record := range records {
		if err := w.Write([]byte(record[0]), []byte(record[1])); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func read(file []byte, rangeBytes int64) (records [][2]string, err error) {
	size := int64(len(file))
	for start := int64(0); err == nil && start < max(size, 1); start += rangeBytes {
		source := &format.Source{
			Range: format.Range{Start: start, Length: min(rangeBytes, size-start), FileSize: size},
			File:  bytes.NewReader(file), MaxRecordBytes: 8 * frameBytes,
		}
		err = Read(source, func(key, value []byte) bool {
			records = append(records, [2]string{string(key), string(value)})
			return true
		})
	}
	return records, err
}

func TestEachRecordIsReadExactlyOnce(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		// The third size makes records end at and around the ends of frames.
		sizes := []int{0, random.IntN(50), frameBytes - headerBytes - random.IntN(6), random.IntN(3 * frameBytes)}
		var want [][2]string
		for i := range random.IntN(20) {
			want = append(want, [2]string{"k"[:random.IntN(2)], strings.Repeat(string(rune('a'+i)), sizes[random.IntN(len(sizes))])})
		}
		for _, rangeBytes := range []int64{500 + random.Int64N(3*frameBytes), frameBytes, 1 << 30} {
			if got, err := read(write(t, want), rangeBytes); err != nil || !slices.Equal(got, want) {
				t.Fatalf("seed %d, ranges of %d: %d of %d records, %v", seed, rangeBytes, len(got), len(want), err)
			}
		}
	}
}

func TestDamageIsNeverAShortResult(t *testing.T) {
	// Each record fills a frame, so that some cuts fall between records.
	file := write(t, slices.Repeat([][2]string{{"", strings.Repeat("v", frameBytes-headerBytes-3)}}, 3))
	want := func(what string, at int, damaged []byte) {
		if _, err := read(damaged, 5000); !errors.Is(err, errDamaged) {
			t.Fatalf("%s at %d: %v", what, at, err)
		}
	}
	for at := range file {
		want("cut", at, file[:at])
		file[at] ^= 1
		want("flipped", at, file)
		file[at] ^= 1
	}
	want("a frame dropped", 0, file[frameBytes:])
	want("doubled", len(file), slices.Concat(file, file))
}

func TestRefusals(t *testing.T) {
	later := write(t, nil)
	later[versionAt]++
	binary.BigEndian.PutUint32(later, checksum(later, 0))
	for phrase, file := range map[string][]byte{
		"version 2, and this job reads version 1": later,
		"larger than the limit":                   write(t, [][2]string{{"k", strings.Repeat("v", 8*frameBytes)}}),
	} {
		if _, err := read(file, frameBytes); err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}
