package streaming

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const byteOrderMark = "\ufeff"

// linkSideFiles makes a working directory in which a command meets no other's files.
func linkSideFiles(from, to string) error {
	entries, err := os.ReadDir(from)
	if err = errors.Join(err, os.Mkdir(to, 0o700)); err != nil {
		return err
	}
	for _, entry := range entries {
		if name := entry.Name(); !strings.HasPrefix(name, ".weft-") {
			if err := placeSideFile(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// placeSideFile links a file, unless it is a script saved on Windows. Neither the
// kernel nor a shell could run that, so it is copied with plain line endings.
func placeSideFile(from, to string) error {
	head, _ := readHead(from) // an archive's directory has none
	line, _, _ := strings.Cut(head, "\n")
	if !strings.HasPrefix(line, byteOrderMark+"#!") && (!strings.HasPrefix(line, "#!") || !strings.HasSuffix(line, "\r")) {
		return os.Symlink(from, to)
	}
	script, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	plain := strings.ReplaceAll(strings.TrimPrefix(string(script), byteOrderMark), "\r\n", "\n")
	// A process forked while the script is open for writing would keep it from running.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(to, []byte(plain), 0o500)
}

// readHead returns as much of a file as the kernel searches for an interpreter.
func readHead(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	head := make([]byte, 256)
	n, _ := file.Read(head) // what cannot be read will not run either
	return string(head[:n]), nil
}

// findProgram returns the words that start a program. The working directory
// comes before the command's own PATH.
func findProgram(name, workDir, searchPath string) ([]string, error) {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(workDir, path)
	}
	if info, err := os.Stat(absolute(name)); err == nil && !info.IsDir() || strings.Contains(name, "/") {
		return withInterpreter(absolute(name))
	}
	for _, dir := range filepath.SplitList(searchPath) {
		if path, err := exec.LookPath(absolute(filepath.Join(dir, name))); err == nil {
			return []string{path}, nil
		}
	}
	return nil, fmt.Errorf("%s is neither among the job's files nor in the node's PATH (%s)", name, searchPath)
}

// withInterpreter runs a script whatever its mode or line endings. Hadoop makes it
// executable, but a file in an archive is shared and read-only.
func withInterpreter(path string) ([]string, error) {
	head, err := readHead(path)
	if err != nil {
		return nil, err
	}
	line := strings.TrimPrefix(head, byteOrderMark)
	if end := strings.IndexAny(line, "\r\n"); end >= 0 {
		line = line[:end]
	}
	interpreter, named := strings.CutPrefix(line, "#!")
	switch interpreter = strings.TrimSpace(interpreter); {
	case named && interpreter != "":
		if end := strings.IndexAny(interpreter, " \t"); end >= 0 {
			return []string{interpreter[:end], strings.TrimSpace(interpreter[end:]), path}, nil
		}
		return []string{interpreter, path}, nil
	case strings.ContainsRune(head, 0):
		return []string{path}, nil
	}
	return []string{shell, path}, nil
}
