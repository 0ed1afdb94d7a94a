package hadoop

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/mrruntime/compression"
)

func isMarker(file api.FileInfo) bool { return path.Base(file.Path) == directoryMarker }

// matches returns what a path or glob stands for.
func (s *shell) matches(operand string) ([]api.FileInfo, error) {
	matches, err := s.files.Glob(s.ctx, s.paths.locate(operand).path())
	if matches = slices.DeleteFunc(matches, isMarker); err == nil && len(matches) == 0 {
		err = fs.ErrNotExist
	}
	return matches, err
}

func (s *shell) eachMatch(operand string, visit func(api.FileInfo) error) error {
	matches, err := s.matches(operand)
	if err != nil {
		return err
	}
	for _, match := range matches {
		if err := visit(match); err != nil {
			return err
		}
	}
	return nil
}

// entries returns what is in a directory, or a file itself.
func (s *shell) entries(file api.FileInfo) ([]api.FileInfo, error) {
	if !file.IsDir {
		return []api.FileInfo{file}, nil
	}
	entries, err := s.files.List(s.ctx, file.Path)
	return slices.DeleteFunc(entries, isMarker), err
}

// list shows a mode, a replication and owners, which Weft does not keep, for the sake of the columns.
func (s *shell) list(operand string) error {
	where := s.paths.locate(operand)
	show := func(file api.FileInfo) (err error) {
		mode, name := "-rw-r--r--   1", where.spell(file.Path)
		if file.IsDir {
			mode, file.Size = "drwxr-xr-x   -", 0
		}
		if s.has("-C") && !isMarker(file) {
			_, err = fmt.Fprintln(s.Stdout, name)
		} else if !isMarker(file) {
			_, err = fmt.Fprintf(s.Stdout, "%s weft weft %10s %s %s\n", mode, s.size(file.Size), file.Modified.Local().Format("2006-01-02 15:04"), name)
		}
		return err
	}
	return s.eachMatch(operand, func(match api.FileInfo) error {
		if !match.IsDir || s.has("-d") {
			return show(match)
		}
		if s.has("-R") {
			return s.files.Walk(s.ctx, match.Path, show)
		}
		entries, err := s.entries(match)
		if len(entries) > 0 && !s.has("-C") {
			fmt.Fprintf(s.Stdout, "Found %d items\n", len(entries))
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			err = show(entries[i])
		}
		return err
	})
}

func (s *shell) size(bytes int64) string {
	if !s.has("-h") || bytes < 1024 {
		return strconv.FormatInt(bytes, 10)
	}
	size, units := float64(bytes)/1024, "KMGTPE"
	for size >= 1024 {
		size, units = size/1024, units[1:]
	}
	return fmt.Sprintf("%.1f %c", size, units[0])
}

func (s *shell) usage(operand string) error {
	where := s.paths.locate(operand)
	return s.eachMatch(operand, func(match api.FileInfo) (err error) {
		entries := []api.FileInfo{match}
		if !s.has("-s") {
			entries, err = s.entries(match)
		}
		for i := 0; i < len(entries) && err == nil; i++ {
			var total totals
			if total, err = s.count(entries[i]); err == nil {
				_, err = fmt.Fprintf(s.Stdout, "%s  %[1]s  %s\n", s.size(total.bytes), where.spell(entries[i].Path))
			}
		}
		return err
	})
}

func (s *shell) tally(operand string) error {
	return s.eachMatch(operand, func(match api.FileInfo) error {
		total, err := s.count(match)
		if err == nil {
			_, err = fmt.Fprintf(s.Stdout, "%12d %12d %18s %s\n", total.dirs, total.files, s.size(total.bytes), s.paths.locate(operand).spell(match.Path))
		}
		return err
	})
}

type totals struct{ dirs, files, bytes int64 }

// count adds up a file, or a directory with all that is under it.
func (s *shell) count(top api.FileInfo) (total totals, err error) {
	add := func(file api.FileInfo) error {
		if file.IsDir {
			total.dirs++
		} else if !isMarker(file) {
			total.files, total.bytes = total.files+1, total.bytes+file.Size
		}
		return nil
	}
	if err = add(top); top.IsDir {
		err = s.files.Walk(s.ctx, top.Path, add)
	}
	return total, err
}

func (s *shell) cat(operand string) error {
	files, err := s.matches(operand)
	if err != nil {
		return err
	}
	return s.files.Concatenate(s.ctx, files, s.Stdout)
}

// text is cat that decompresses.
func (s *shell) text(operand string) error {
	return s.eachMatch(operand, func(file api.FileInfo) error {
		codec := compression.ForPath(file.Path)
		if codec == nil {
			return s.files.Read(s.ctx, file.Path, s.Stdout)
		}
		stored := s.open(file)
		defer stored.Close()
		_, err := io.Copy(s.Stdout, codec.NewReader(stored))
		return err
	})
}

// open reads files one after another.
func (s *shell) open(files ...api.FileInfo) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { writer.CloseWithError(s.files.Concatenate(s.ctx, files, writer)) }()
	return reader
}

func (s *shell) test(operand string) error {
	if len(s.flags) != 1 {
		return errors.New("give one of -e, -d, -f, -s and -z")
	}
	err := s.eachMatch(operand, func(file api.FileInfo) error {
		empty := file.IsDir || file.Size == 0
		if !map[string]bool{"-e": true, "-d": file.IsDir, "-f": !file.IsDir, "-s": !empty, "-z": empty}[s.flags[0]] {
			return errFalse
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		return errFalse
	}
	return err
}
