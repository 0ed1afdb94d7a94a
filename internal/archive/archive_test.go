package archive_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftmr/weft/internal/archive"
)

// member is a file, or with ModeSymlink a link to its content.
type member struct {
	name    string
	mode    fs.FileMode
	content string
}

var formats = map[string]func(*testing.T, ...member) []byte{"zip": packZip, "tar": packTar, "tar.gz": packTarGzip}

func packZip(t *testing.T, members ...member) []byte {
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, m := range members {
		header := &zip.FileHeader{Name: m.name, Method: zip.Deflate}
		header.SetMode(m.mode)
		content, err := w.CreateHeader(header)
		check(t, err)
		_, err = io.WriteString(content, m.content)
		check(t, err)
	}
	check(t, w.Close())
	return packed.Bytes()
}

func packTar(t *testing.T, members ...member) []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, m := range members {
		if m.mode.Type() == fs.ModeSymlink {
			check(t, w.WriteHeader(&tar.Header{Name: m.name, Typeflag: tar.TypeSymlink, Linkname: m.content}))
			continue
		}
		check(t, w.WriteHeader(&tar.Header{Name: m.name, Mode: int64(m.mode.Perm()), Size: int64(len(m.content))}))
		_, err := io.WriteString(w, m.content)
		check(t, err)
	}
	check(t, w.Close())
	return packed.Bytes()
}

func packTarGzip(t *testing.T, members ...member) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write(packTar(t, members...))
	check(t, err)
	check(t, w.Close())
	return packed.Bytes()
}

func unpack(t *testing.T, packed []byte) (string, error) {
	path, dir := filepath.Join(t.TempDir(), "nameless"), filepath.Join(t.TempDir(), "out")
	check(t, os.WriteFile(path, packed, 0o600))
	_, err := archive.Unpack(t.Context(), path, dir, archive.Limits{Bytes: 10_000, Entries: 10})
	return dir, err
}

func TestVirtualenv(t *testing.T) {
	for name, pack := range formats {
		t.Run(name, func(t *testing.T) {
			dir, err := unpack(t, pack(t,
				member{"./", fs.ModeDir | 0o755, ""},
				member{"./bin/tool", 0o700, "#!/bin/sh"},
				member{"bin/python", fs.ModeSymlink, "/usr/bin/python3"},
				member{"lib/module.py", 0o600, "old"},
				member{"lib/module.py", 0o600, "new"},
				member{"lib64", fs.ModeSymlink, "lib"},
			))
			check(t, err)
			module, err := os.ReadFile(filepath.Join(dir, "lib64/module.py"))
			check(t, err)
			python, err := os.Readlink(filepath.Join(dir, "bin/python"))
			check(t, err)
			tool, err := os.Stat(filepath.Join(dir, "bin/tool"))
			check(t, err)
			if string(module) != "new" || python != "/usr/bin/python3" || tool.Mode()&0o100 == 0 {
				t.Errorf("module %q, python %q, tool %v", module, python, tool.Mode())
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	outside := t.TempDir()
	half := strings.Repeat("x", 5001)
	for saying, members := range map[string][]member{
		`"../file": it lies outside`: {{"../file", 0o644, ""}},
		`/file": it lies outside`:    {{outside + "/file", 0o644, ""}},
		`"link/file"`:                {{"link", fs.ModeSymlink, outside}, {"link/file", 0o644, ""}},
		"unpacks to more than":       {{"a", 0o644, half}, {"b", 0o644, half}},
		"more than 10 entries":       {{strings.Repeat("d/", 10) + "file", 0o644, ""}},
	} {
		for name, pack := range formats {
			if _, err := unpack(t, pack(t, members...)); err == nil || !strings.Contains(err.Error(), saying) {
				t.Errorf("%s: %v, want %q", name, err, saying)
			}
		}
	}
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 {
		t.Errorf("written outside: %v", escaped)
	}
}

func TestDamage(t *testing.T) {
	file := member{"file", 0o644, strings.Repeat("content", 1000)}
	zipped, gzipped := packZip(t, file), packTarGzip(t, file)
	badChecksum := bytes.Clone(gzipped)
	badChecksum[len(badChecksum)-5] ^= 1
	for _, test := range []struct {
		packed []byte
		saying string
	}{
		{nil, "not a zip"},
		{[]byte(file.content), "not a zip"},
		{zipped[:len(zipped)-9], "cut short"},
		{packTar(t, file)[:2000], "cut short"},
		{gzipped[:len(gzipped)-2], "cut short"},
		{badChecksum, "checksum"},
	} {
		if _, err := unpack(t, test.packed); err == nil || !strings.Contains(err.Error(), test.saying) {
			t.Errorf("%v, want %q", err, test.saying)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
