package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/bench/jobs/event"
)

// summary is the same for the same lines in any order.
type summary struct {
	lines, hashSum uint64
}

func (s *summary) add(line []byte) {
	s.lines++
	s.hashSum += xxh3.Hash(line)
}

// eachLine reads a file, or the files of a directory in order, but not Hadoop's hidden checksums.
func eachLine(root string, visit func(line []byte)) error {
	buffer := make([]byte, 1<<20)
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || entry.Name()[0] == '.' {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		lines := bufio.NewScanner(file)
		for lines.Buffer(buffer, len(buffer)); lines.Scan(); {
			visit(lines.Bytes())
		}
		return lines.Err()
	})
}

func summarizeOutput(_, output string) (s summary, err error) {
	err = eachLine(output, s.add)
	return s, err
}

// verifySorted needs no peer: the output must be the input's lines, in order.
func verifySorted(input, output string) (summary, error) {
	var (
		given, written summary
		last           []byte
		disorder       error
	)
	err := errors.Join(eachLine(input, given.add), eachLine(output, func(line []byte) {
		if written.add(line); disorder == nil && bytes.Compare(line, last) < 0 {
			disorder = fmt.Errorf("line %d is out of order", written.lines)
		}
		last = append(last[:0], line...)
	}))
	if err == nil && given != written {
		err = fmt.Errorf("the input has %+v, and the output %+v", given, written)
	}
	return summary{}, errors.Join(err, disorder)
}

// verifyHotKey repeats the job's hash, which depends on the order of the values.
func verifyHotKey(input, output string) (summary, error) {
	var hash uint64
	var got string
	err := errors.Join(
		eachLine(input, func(line []byte) { hash = 31*hash + uint64(line[0]) }),
		eachLine(output, func(line []byte) { got += string(line) }))
	if want := fmt.Sprint("all\t", hash); err == nil && got != want {
		err = fmt.Errorf("got %q, want %q", got, want)
	}
	return summary{}, err
}

// verifyLargestFirst checks the order within each part.
func verifyLargestFirst(_, output string) (s summary, err error) {
	parts, err := filepath.Glob(filepath.Join(output, "part-*"))
	for _, part := range parts {
		var lastAmount, lastTime int64 = math.MaxInt64, 0
		ordered := true
		err = errors.Join(err, eachLine(part, func(line []byte) {
			s.add(line)
			amount, rest, _ := event.Number(line)
			time, _, _ := event.Number(rest)
			ordered = ordered && (amount < lastAmount || amount == lastAmount && time > lastTime)
			lastAmount, lastTime = amount, time
		}))
		if !ordered {
			err = errors.Join(err, fmt.Errorf("%s is out of order", part))
		}
	}
	return s, err
}
