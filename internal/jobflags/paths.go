package jobflags

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// SideFile is a file on this machine that every task finds in its working
// directory, under Name.
type SideFile struct {
	Path, Name string
	// Archive files are unpacked into a directory.
	Archive    bool
	Executable bool
}

var (
	urlScheme  = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*://`)
	globSyntax = regexp.MustCompile(`[*?[\]{}\\]`)
)

// Absolute makes a relative path mean the same in any process. URLs pass through.
func Absolute(path string) (string, error) {
	return fromWorkingDir(path, func(dir string) string { return dir })
}

// absolutePattern is Absolute for a path that may be a glob, in which the
// working directory's name must match only itself.
func absolutePattern(pattern string) (string, error) {
	if _, err := os.Stat(pattern); err == nil || !globSyntax.MatchString(pattern) {
		return Absolute(pattern)
	}
	return fromWorkingDir(pattern, func(dir string) string { return globSyntax.ReplaceAllString(dir, `\$0`) })
}

func fromWorkingDir(path string, spell func(dir string) string) (string, error) {
	if urlScheme.MatchString(path) || filepath.IsAbs(path) {
		return path, nil
	}
	// Getwd may answer through a symbolic link, from which ".." leads elsewhere.
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return "", fmt.Errorf("%s is relative to the working directory: %w", path, err)
	}
	return filepath.Join(spell(dir), path), nil
}

func sideFiles(files, archives []string) ([]SideFile, error) {
	var all []SideFile
	paths := map[string]string{}
	for _, kind := range []struct {
		flag  string
		texts []string
	}{{"--file", files}, {"--archive", archives}} {
		for _, text := range kind.texts {
			file, err := sideFile(text)
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", kind.flag, text, err)
			}
			if other, taken := paths[file.Name]; taken {
				return nil, fmt.Errorf("%s and %s would both be called %s: rename one with FILE#NAME", other, file.Path, file.Name)
			}
			paths[file.Name] = file.Path
			file.Archive = kind.flag == "--archive"
			all = append(all, file)
		}
	}
	return all, nil
}

// sideFile reads FILE[#NAME]. A file that has a # in its own name is taken whole.
func sideFile(text string) (SideFile, error) {
	path, name := text, filepath.Base(text)
	info, err := os.Stat(path)
	if mark := strings.LastIndexByte(text, '#'); err != nil && mark >= 0 {
		path, name = text[:mark], text[mark+1:]
		info, err = os.Stat(path)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return SideFile{}, errors.New("there is no such file on this machine")
	case err != nil:
		return SideFile{}, err
	case info.IsDir():
		return SideFile{}, errors.New("it is a directory: pack it with tar or zip, and pass that to --archive")
	case !info.Mode().IsRegular():
		return SideFile{}, errors.New("it is not a regular file")
	case name == "." || name != filepath.Base(name) || !filepath.IsLocal(name):
		return SideFile{}, fmt.Errorf("%q is not a plain file name", name)
	}
	path, err = Absolute(path)
	return SideFile{Path: path, Name: name, Executable: info.Mode()&0o100 != 0}, err
}
