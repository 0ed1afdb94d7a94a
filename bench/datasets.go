package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// dataset is an input: lines from a generator, until they fill a size.
type dataset struct {
	name  string
	bytes int64
	// files above 1 makes it a directory, with the same lines in the same order.
	files     int
	generator generator
}

// generator returns a function that appends the next line, without its end.
type generator func(random *rand.Rand) (func(line []byte) []byte, error)

// prepare returns the path of a dataset, which it makes if no earlier run has.
func (b *bench) prepare(d dataset) (string, error) {
	path := filepath.Join(b.dir, fmt.Sprintf("%s-%d-%d-seed%d", d.name, d.bytes, d.files, b.seed))
	if _, err := os.Stat(path); err == nil {
		return path, warm(path)
	}
	next, err := d.generator(rand.New(rand.NewPCG(b.seed, 0)))
	if err != nil {
		return "", err
	}
	draft := path + ".draft"
	var written int64
	for i := range int64(d.files) {
		name := draft
		if d.files > 1 {
			name = filepath.Join(draft, fmt.Sprintf("%06d", i))
		}
		n, err := writeLines(name, d.bytes*(i+1)/int64(d.files)-written, next)
		if err != nil {
			return "", err
		}
		written += n
	}
	return path, os.Rename(draft, path)
}

// warm brings files, and all that is in directories, into the page cache.
func warm(paths ...string) (err error) {
	for _, root := range paths {
		err = errors.Join(err, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			file, err := os.Open(path)
			if err != nil {
				return err
			}
			defer file.Close()
			_, err = io.Copy(io.Discard, file)
			return err
		}))
	}
	return err
}

func writeLines(path string, atLeast int64, next func([]byte) []byte) (written int64, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return 0, err
	}
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriterSize(file, 64<<10)
	for line := []byte(nil); written < atLeast && err == nil; written += int64(len(line)) {
		line = append(next(line[:0]), '\n')
		_, err = w.Write(line)
	}
	return written, errors.Join(err, w.Flush(), file.Close())
}
