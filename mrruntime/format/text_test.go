package format_test

import (
	"errors"
	"io"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/format/internal/formattest"
	"github.com/weftmr/weft/mrruntime/settings"
)

func expectText[K, V any](t *testing.T, key K, value V, want string) {
	t.Helper()
	got := formattest.Write(t, format.Text[K, V](), nil, []formattest.Record[K, V]{{Key: key, Value: value}})
	if string(got) != want {
		t.Errorf("%#v and %#v were written as %q, want %q", key, value, got, want)
	}
}

type (
	word    string
	traffic struct {
		Up, Down int64
		note     string
	}
	visit struct {
		traffic
		From netip.Addr
		Took *time.Duration
	}
	tree struct {
		Name     string
		Children []*tree
	}
	marshaled struct{ text string }
)

func (m *marshaled) MarshalText() ([]byte, error) { return []byte("<" + m.text + ">"), nil }

func TestTextSpellsValues(t *testing.T) {
	second := time.Second
	expectText(t, "k", "", "k\t\n")
	expectText(t, "k", format.None{}, "k\n")
	expectText(t, format.None{}, []byte("\xff"), "\xff\n")
	expectText(t, format.None{}, format.None{}, "")
	expectText(t, word("w"), int8(-3), "w\t-3\n")
	expectText(t, true, uint64(1<<63), "true\t9223372036854775808\n")
	expectText(t, float32(0.1), []float64{2e6, 1e-9, 1e30}, "0.1\t2000000,1e-09,1e+30\n")
	expectText(t, time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), marshaled{"m"}, "2026-01-02T03:04:05Z\t<m>\n")
	expectText(t, visit{traffic{1, 2, "unexported"}, netip.MustParseAddr("::1"), &second}, (*int)(nil), "1\t2\t::1\t1s\t\n")
	expectText[any, any](t, nil, traffic{Up: 1}, "\t1\t0\n")
	expectText(t, [2]byte{'o', 'k'}, tree{"a", []*tree{{Name: "b"}}}, "ok\ta\tb\t\n")
}

func TestTextRefusesTypesWithoutText(t *testing.T) {
	_, forMap := format.Text[string, map[string]int]().NewWriter(io.Discard, nil)
	_, forHidden := format.Text[struct{ hidden int }, int]().NewWriter(io.Discard, nil)
	for _, err := range []error{forMap, forHidden} {
		if err == nil || !strings.Contains(err.Error(), "String method") {
			t.Errorf("got %v, want advice", err)
		}
	}
}

func TestTextDoesNotAllocate(t *testing.T) {
	writer, err := format.NewFile(format.Text[[]byte, traffic](), io.Discard, nil)
	if err != nil {
		t.Fatal(err)
	}
	key := []byte("key")
	if allocations := testing.AllocsPerRun(1000, func() { err = writer.Write(key, traffic{Up: 1 << 40}) }); allocations > 0 || err != nil {
		t.Errorf("a record took %v allocations: %v", allocations, err)
	}
}

func TestOutputSettings(t *testing.T) {
	compress, codec := settings.CompressOutput.Key, settings.OutputCodec.Key
	output := format.Text[string, int]()
	for suffix, conf := range map[string]settings.Conf{
		"":         {compress: "false", codec: "gzip"},
		".deflate": {compress: "true"},
		".gz":      {compress: "true", codec: "org.apache.hadoop.io.compress.GzipCodec"},
		".zst":     {codec: "ZSTD"},
	} {
		conf[settings.OutputSeparator.Key] = "="
		if got := format.Suffix(output, conf); got != suffix {
			t.Errorf("%v gives the suffix %q, want %q", conf, got, suffix)
		}
		content := formattest.Write(t, output, conf, []formattest.Record[string, int]{{Key: "a", Value: 1}})
		formattest.Expect(t, format.Lines, formattest.File{Name: suffix, Content: content}, []line{{Value: "a=1"}})
	}
	if err := (settings.Conf{codec: "bzip2"}).Check(); err == nil {
		t.Error("bzip2 was accepted for output")
	}
}

func TestFailedWriteReachesClose(t *testing.T) {
	closed, err := os.Create(filepath.Join(t.TempDir(), "closed"))
	if err != nil {
		t.Fatal(err)
	}
	closed.Close()
	for _, conf := range []settings.Conf{nil, {settings.OutputCodec.Key: "lz4"}} {
		writer, err := format.NewFile(format.Text[int, int](), closed, conf)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(writer.Write(1, 2), writer.Close()); !errors.Is(err, os.ErrClosed) {
			t.Errorf("with %v, got %v", conf, err)
		}
	}
}

func BenchmarkText(b *testing.B) {
	writer, err := format.NewFile(format.Text[[]byte, format.None](), io.Discard, nil)
	record := make([]byte, 99)
	b.SetBytes(100)
	for err == nil && b.Loop() {
		err = writer.Write(record, format.None{})
	}
	if err != nil {
		b.Fatal(err)
	}
}
