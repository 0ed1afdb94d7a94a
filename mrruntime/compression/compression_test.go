package compression_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/klauspost/compress/snappy"
	"github.com/pierrec/lz4/v4"

	"github.com/weftmr/weft/mrruntime/compression"
)

var writable = []*compression.Codec{compression.Gzip, compression.Deflate, compression.Zstd, compression.Snappy, compression.LZ4}

const greeting = "hello, hello, hello\n"

// bzip2Greeting is the output of the bzip2 tool.
const bzip2Greeting = "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\xcb\x52\xe5\x67\x00\x00\x05\x51\x00\x00\x10\x40\x04\x02\x44\xa0\x00\x21" +
	"\x24\x31\x08\x60\x2f\x18\x44\xc7\x15\x17\x8b\xb9\x22\x9c\x28\x48\x65\xa9\x72\xb3\x80"

func writeAll(t *testing.T, w io.WriteCloser, data []byte, pieceBytes int) {
	t.Helper()
	for piece := range slices.Chunk(data, pieceBytes) {
		if _, err := w.Write(piece); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
}

func compress(t *testing.T, codec *compression.Codec, data []byte, pieceBytes int) []byte {
	t.Helper()
	var stored bytes.Buffer
	w, err := codec.NewWriter(&stored)
	if err != nil {
		t.Fatal(err)
	}
	writeAll(t, w, data, pieceBytes)
	return stored.Bytes()
}

func decompress(codec *compression.Codec, stored []byte) ([]byte, error) {
	return io.ReadAll(codec.NewReader(bytes.NewReader(stored)))
}

func TestRoundTripIsDeterministic(t *testing.T) {
	noise := make([]byte, 256<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, codec := range writable {
		for _, data := range [][]byte{nil, {0}, noise, make([]byte, 300_000), slices.Concat(noise[:999], bytes.Repeat([]byte(greeting), 20_000))} {
			stored := compress(t, codec, data, 1<<20)
			if got, err := decompress(codec, stored); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%s: %d bytes came back as %d: %v", codec.Name, len(data), len(got), err)
			}
			if !bytes.Equal(stored, compress(t, codec, data, 1<<20)) {
				t.Errorf("%s: the same %d bytes were stored differently", codec.Name, len(data))
			}
		}
	}
}

type sample struct {
	name   string
	codec  *compression.Codec
	stored []byte
}

// samples holds greeting in every framing.
func samples(t *testing.T) []sample {
	var lz4Frame, snappyFrame bytes.Buffer
	writeAll(t, lz4.NewWriter(&lz4Frame), []byte(greeting), 100)
	writeAll(t, snappy.NewBufferedWriter(&snappyFrame), []byte(greeting), 100)
	// Hadoop makes one block of several chunks from a large write.
	chunked := binary.BigEndian.AppendUint32(nil, uint32(len(greeting)))
	for piece := range slices.Chunk([]byte(greeting), 8) {
		chunk := snappy.Encode(nil, piece)
		chunked = append(binary.BigEndian.AppendUint32(chunked, uint32(len(chunk))), chunk...)
	}
	all := []sample{
		{"bzip2", compression.Bzip2, []byte(bzip2Greeting)},
		{"lz4 frame", compression.LZ4, lz4Frame.Bytes()},
		{"snappy frame", compression.Snappy, snappyFrame.Bytes()},
		{"snappy chunks", compression.Snappy, chunked},
	}
	for _, codec := range writable {
		all = append(all, sample{codec.Name, codec, compress(t, codec, []byte(greeting), 100)})
	}
	return all
}

func TestConcatenatedAndTruncated(t *testing.T) {
	const snappyHeaderBytes = 10
	for _, s := range samples(t) {
		twice := slices.Concat(s.stored, s.stored)
		for size := range len(twice) + 1 {
			got, err := decompress(s.codec, twice[:size])
			switch within := size % len(s.stored); {
			case within == 0, s.name == "snappy frame" && within == snappyHeaderBytes:
				if err != nil || string(got) != strings.Repeat(greeting, size/len(s.stored)) {
					t.Errorf("%s: %d bytes gave %q, %v", s.name, size, got, err)
				}
			case err == nil || !strings.Contains(err.Error(), s.codec.Name) || errors.Is(err, io.EOF):
				t.Errorf("%s: cut at %d of %d gave %q, %v", s.name, size, len(twice), got, err)
			}
		}
	}
}

func TestEmptyStreamsBetweenOthers(t *testing.T) {
	for _, codec := range writable {
		empty, full := compress(t, codec, nil, 1), compress(t, codec, []byte(greeting), 1)
		if got, err := decompress(codec, slices.Concat(empty, full, empty, full)); err != nil || string(got) != greeting+greeting {
			t.Errorf("%s: got %q, %v", codec.Name, got, err)
		}
	}
}

func TestOtherDataIsRefused(t *testing.T) {
	for _, s := range samples(t) {
		for _, stored := range [][]byte{[]byte(greeting), slices.Concat(s.stored, []byte(greeting))} {
			if _, err := decompress(s.codec, stored); err == nil || !strings.Contains(err.Error(), s.codec.Name) {
				t.Errorf("%s: %q gave %v", s.name, stored, err)
			}
		}
	}
}

func TestStorageFaultIsNotBlamedOnTheData(t *testing.T) {
	fault := errors.New("disk on fire")
	for _, s := range samples(t) {
		reader := s.codec.NewReader(io.MultiReader(bytes.NewReader(s.stored[:12]), iotest.ErrReader(fault)))
		if _, err := io.ReadAll(reader); !errors.Is(err, fault) || strings.Contains(err.Error(), "corrupt") {
			t.Errorf("%s: got %v", s.name, err)
		}
		reader.Reset(bytes.NewReader(s.stored))
		if got, err := io.ReadAll(reader); err != nil || string(got) != greeting {
			t.Errorf("%s: after Reset, got %q, %v", s.name, got, err)
		}
	}
}

func TestNames(t *testing.T) {
	for _, codec := range append(writable, compression.Bzip2) {
		if compression.ForPath("/a/B"+strings.ToUpper(codec.Suffix)) != codec || compression.Named(codec.Name) != codec || compression.Named(codec.Class()) != codec {
			t.Errorf("%s is not found by its suffix, name and class", codec.Name)
		}
	}
	if compression.ForPath("/a.gz/b") != nil || compression.Named("lzo") != nil {
		t.Error("found a codec that is not there")
	}
}

func TestRandomizedBzip2IsNamed(t *testing.T) {
	data := []byte(bzip2Greeting)
	data[14] |= 0x80 // the bit after the first block's checksum
	_, err := io.ReadAll(compression.Bzip2.NewReader(bytes.NewReader(data)))
	if err == nil || !strings.Contains(err.Error(), "randomized blocks") {
		t.Errorf("got %v", err)
	}
}
