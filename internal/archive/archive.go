// Package archive unpacks zip, tar and tar.gz files, recognizing them by content.
package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// ErrUnknownFormat means that a file is not an archive.
var ErrUnknownFormat = errors.New("not a zip, tar or tar.gz archive")

// Limits bounds what an archive may unpack to.
type Limits struct {
	Bytes int64
	// Entries counts files, directories and links.
	Entries int
}

// DefaultLimits leaves room for a large Python environment.
var DefaultLimits = Limits{Bytes: 32 << 30, Entries: 1_000_000}

// Unpack extracts the archive at path into dir, which it creates, and returns
// the bytes written. Nothing is written outside dir. Symbolic links are kept
// wherever they point, since a virtualenv links to the system's interpreter.
// After an error, dir may hold part of the archive.
func Unpack(ctx context.Context, path, dir string, limits Limits) (int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()

	out := &tree{ctx: ctx, root: root, limits: limits, dirs: map[string]bool{".": true}}
	err = unpack(file, out)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the archive is cut short: %w", err)
	}
	return out.bytes, err
}

func unpack(file *os.File, out *tree) error {
	content := bufio.NewReaderSize(file, 64<<10)
	// A file too short for this is refused below.
	magic, _ := content.Peek(4)
	switch {
	case string(magic) == "PK\x03\x04", string(magic) == "PK\x05\x06":
		return unpackZip(file, out)
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		return unpackTarGzip(content, out)
	case len(magic) == 0:
		return ErrUnknownFormat
	default:
		return unpackTar(content, out)
	}
}

func unpackZip(file *os.File, out *tree) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return fmt.Errorf("the zip archive is damaged or cut short: %w", err)
	}
	for _, member := range archive.File {
		if err := unpackZipMember(member, out); err != nil {
			return fmt.Errorf("entry %q: %w", member.Name, err)
		}
	}
	return nil
}

func unpackZipMember(member *zip.File, out *tree) error {
	content, err := member.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	e := entry{name: member.Name, mode: member.Mode(), modified: member.Modified, size: member.UncompressedSize64, content: content}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, maxNameBytes+1))
		if err != nil {
			return err
		}
		e.link = string(target)
	}
	return out.add(e)
}

func unpackTarGzip(compressed io.Reader, out *tree) error {
	content, err := gzip.NewReader(compressed)
	if err != nil {
		return err
	}
	if err := unpackTar(content, out); err != nil {
		return err
	}
	// The checksum comes after tar's padding. Some tars also pad the compressed
	// stream, which looks like a bad header after the checksum has matched.
	const maxPadding = 16 << 20
	if _, err := io.CopyN(io.Discard, content, maxPadding); !errors.Is(err, io.EOF) && !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

func unpackTar(content io.Reader, out *tree) error {
	archive := tar.NewReader(content)
	for first := true; ; first = false {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case first && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return ErrUnknownFormat
		case err != nil:
			return err
		case header.Typeflag == tar.TypeXGlobalHeader: // git archive writes one
			continue
		}
		err = out.add(entry{
			name:     header.Name,
			mode:     header.FileInfo().Mode(),
			modified: header.ModTime,
			size:     uint64(header.Size),
			content:  archive,
			link:     header.Linkname,
			hardLink: header.Typeflag == tar.TypeLink,
		})
		if err != nil {
			return fmt.Errorf("entry %q: %w", header.Name, err)
		}
	}
}
