package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"math/bits"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode"
)

const (
	letters      = "abcdefghijklmnopqrstuvwxyz"
	alphanumeric = letters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
)

func appendRandom(line []byte, random *rand.Rand, alphabet string, length int) []byte {
	for range length {
		line = append(line, alphabet[random.IntN(len(alphabet))])
	}
	return line
}

// zipfText draws from a million words, of which the common ones are short.
func zipfText(random *rand.Rand) (func([]byte) []byte, error) {
	words := make([][]byte, 1_000_000)
	for rank := range words {
		words[rank] = appendRandom(nil, random, letters, 2+bits.Len(uint(rank))/4+random.IntN(6))
	}
	ranks := rand.NewZipf(random, 1.1, 1, uint64(len(words)-1))
	return func(line []byte) []byte {
		for range 5 + random.IntN(15) {
			line = append(append(line, words[ranks.Uint64()]...), ' ')
		}
		return line[:len(line)-1]
	}, nil
}

// goSource repeats the Go installation's sources. Control characters become
// spaces, and bad UTF-8 is replaced, so that DuckDB can read and split them.
func goSource(*rand.Rand) (func([]byte) []byte, error) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return nil, err
	}
	var lines [][]byte
	tree := os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src"))
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) != ".go" {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		for line := range bytes.Lines(content) {
			if len(line) < 64<<10 {
				lines = append(lines, bytes.Map(controlToSpace, bytes.TrimSuffix(line, []byte("\n"))))
			}
		}
		return err
	})
	next := -1
	return func(line []byte) []byte {
		next = (next + 1) % len(lines)
		return append(line, lines[next]...)
	}, err
}

func controlToSpace(r rune) rune {
	if unicode.IsControl(r) {
		return ' '
	}
	return r
}

var randomLines = linesOf(99)

// urlLines agree for their first 30 to 70 bytes.
func urlLines(random *rand.Rand) (func([]byte) []byte, error) {
	hosts, sections := rand.NewZipf(random, 1.3, 1, 99), rand.NewZipf(random, 1.2, 1, 999)
	return func(line []byte) []byte {
		line = fmt.Appendf(line, "https://www.example.org/sites/%02d/catalogue/departments/%03d/products/", hosts.Uint64(), sections.Uint64())
		return appendRandom(line, random, alphanumeric, 10+random.IntN(30))
	}, nil
}

func digitLines(random *rand.Rand) (func([]byte) []byte, error) {
	return func(line []byte) []byte { return appendRandom(line, random, "0123456789", 1) }, nil
}

const userCount = 1_000_000

// eventLines have a user, a time that never repeats, an amount, an item and a note.
func eventLines(random *rand.Rand) (func([]byte) []byte, error) {
	var serial uint64
	return func(line []byte) []byte {
		serial++
		// Multiplying by an odd number shuffles the numbers below a power of two.
		line = fmt.Appendf(line, "%d\t%d\t%d\t", random.IntN(userCount), serial*0x9e3779b97f4a7c15%(1<<40), random.IntN(100_000))
		line = append(appendRandom(append(line, "item-"...), random, letters, 6), '\t')
		return appendRandom(line, random, letters, 10+random.IntN(40))
	}, nil
}

// userLines have a user and a name.
func userLines(random *rand.Rand) (func([]byte) []byte, error) {
	user := -1
	return func(line []byte) []byte {
		user++
		return appendRandom(fmt.Appendf(line, "%d\t", user), random, letters, 12)
	}, nil
}

// documentLines start with the number of their document, which has a thousand of them.
func documentLines(random *rand.Rand) (func([]byte) []byte, error) {
	words, err := zipfText(random)
	lines := -1
	return func(line []byte) []byte {
		lines++
		return words(fmt.Appendf(line, "%d\t", lines/1000))
	}, err
}
