package report

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFirstLines(t *testing.T) {
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	if _, err := zipper.Write([]byte("a\n")); err != nil || zipper.Close() != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("x", maxPreviewBytes-2)
	for name, test := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"across parts": {map[string]string{"0": "", "1": "a\r\n\n", "dt=1/0": "b", "z": "c\n"}, []string{"a", "", "b"}},
		"hidden":       {map[string]string{"_bad_records/0": "a\n", ".crc": "a\n", "p": "b\n"}, []string{"b"}},
		"compressed":   {map[string]string{"0.gz": zipped.String()}, []string{"a"}},
		"binary":       {map[string]string{"0": "SEQ\x06\x00\n"}, nil},
		"long":         {map[string]string{"0": long + "\ncut\n", "1": "not next\n"}, []string{long[:maxLineBytes] + "…"}},
	} {
		dir := t.TempDir()
		for name, content := range test.files {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := Output(t.Context(), dir, 3); err != nil || !slices.Equal(got.Lines, test.want) {
			t.Errorf("%s: got %+v, %v; want %q", name, got, err, test.want)
		}
	}
}
