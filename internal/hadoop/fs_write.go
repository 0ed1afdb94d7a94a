package hadoop

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/internal/storage"
)

// directoryMarker keeps an empty directory in being, on storage that has only
// files. Without it, `-mkdir d` and then `-put f d` would make a file named d.
const directoryMarker = ".weft-directory"

func (s *shell) mkdir(operand string) error {
	dir := s.paths.locate(operand)
	existing, err := s.files.Stat(s.ctx, dir.path())
	switch {
	case err == nil && existing.IsDir && s.has("-p"):
		return nil
	case err == nil:
		return fs.ErrExist
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case dir.root == "":
		return os.MkdirAll(dir.path(), 0o777)
	}
	return s.files.Write(s.ctx, storage.Join(dir.path(), directoryMarker), strings.NewReader(""), true)
}

func (s *shell) touch(operand string) error {
	path := s.paths.locate(operand).path()
	if existing, err := s.files.Stat(s.ctx, path); err == nil && !existing.IsDir && existing.Size == 0 {
		return nil
	}
	return s.files.Write(s.ctx, path, strings.NewReader(""), false)
}

func (s *shell) remove(operand string) error {
	where := s.paths.locate(operand)
	err := s.eachMatch(operand, func(file api.FileInfo) error {
		if file.IsDir && !s.has("-r", "-R") {
			return fmt.Errorf("`%s': Is a directory", where.spell(file.Path))
		}
		if err := s.files.Remove(s.ctx, file.Path, file.IsDir); err != nil {
			return err
		}
		_, err := fmt.Fprintln(s.Stdout, "Deleted", where.spell(file.Path))
		return err
	})
	if errors.Is(err, fs.ErrNotExist) && s.has("-f") {
		return nil
	}
	return err
}

func (s *shell) removeEmpty(operand string) error {
	return s.eachMatch(operand, func(dir api.FileInfo) error {
		switch entries, err := s.entries(dir); {
		case err != nil:
			return err
		case !dir.IsDir:
			return fmt.Errorf("`%s': Is not a directory", operand)
		case len(entries) > 0:
			return fmt.Errorf("`%s': Directory is not empty", operand)
		}
		return s.files.Remove(s.ctx, dir.Path, true)
	})
}

// destination takes the last operand off, unless it is the only one.
func destination(operands []string) (sources []string, to string) {
	if last := len(operands) - 1; last > 0 {
		return operands[:last], operands[last]
	}
	return operands, "./"
}

func (s *shell) put(operands []string) error {
	sources, to := destination(operands)
	if slices.Equal(sources, []string{"-"}) {
		return about(to, s.files.Write(s.ctx, s.paths.locate(to).path(), s.Stdin, s.has("-f")))
	}
	_, err := s.transfer(namespace{}, s.paths, operands)
	return err
}

func (s *shell) get(operands []string) error {
	_, err := s.transfer(s.paths, namespace{}, operands)
	return err
}

func (s *shell) copy(operands []string) error {
	_, err := s.transfer(s.paths, s.paths, operands)
	return err
}

func (s *shell) transfer(from, into namespace, operands []string) ([]fileops.Transfer, error) {
	sources, to := destination(operands)
	var patterns []string
	for _, source := range sources {
		patterns = append(patterns, from.locate(source).path())
	}
	target := into.locate(to)
	transfers, err := s.files.Plan(s.ctx, patterns, s.files, target.path())
	if err != nil {
		return nil, about(strings.Join(sources, " "), err)
	}
	sent := slices.DeleteFunc(slices.Clone(transfers), func(t fileops.Transfer) bool {
		return target.root == "" && isMarker(api.FileInfo{Path: t.To})
	})
	return transfers, about(to, s.files.Send(s.ctx, sent, s.files, fileops.CopyOptions{Overwrite: s.has("-f")}))
}

// move removes only what it has copied, so a move into a source loses nothing.
func (s *shell) move(operands []string) error {
	sources, _ := destination(operands)
	var dirs []api.FileInfo
	for _, source := range sources {
		err := s.eachMatch(source, func(match api.FileInfo) error {
			// Copying would follow the link, and removing would then empty its target.
			if _, err := os.Readlink(strings.TrimRight(match.Path, "/")); err == nil && match.IsDir {
				return fmt.Errorf("`%s': Is a link to a directory", match.Path)
			}
			if match.IsDir {
				dirs = append(dirs, match)
			}
			return nil
		})
		if err != nil {
			return about(source, err)
		}
	}
	transfers, err := s.transfer(s.paths, s.paths, operands)
	for i := 0; i < len(transfers) && err == nil; i++ {
		err = s.files.Remove(s.ctx, transfers[i].From, false)
	}
	for i := 0; i < len(dirs) && err == nil; i++ {
		if left, countErr := s.count(dirs[i]); countErr == nil && left.files == 0 {
			err = s.files.Remove(s.ctx, dirs[i].Path, true)
		}
	}
	return err
}

func (s *shell) merge(operands []string) error {
	sources, to := destination(operands)
	var files []api.FileInfo
	for _, source := range sources {
		err := s.eachMatch(source, func(match api.FileInfo) error {
			entries, err := s.entries(match)
			for _, entry := range entries {
				if !entry.IsDir {
					files = append(files, entry)
				}
			}
			return err
		})
		if err != nil {
			return about(source, err)
		}
	}
	content := s.open(files...)
	defer content.Close()
	return s.files.Write(s.ctx, namespace{}.locate(to).path(), content, true)
}
