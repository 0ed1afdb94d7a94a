//go:build linux

package harness

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Text returns about size bytes of lines that depend only on the seed. A few
// words are common and most are rare, and some are not UTF-8.
func Text(seed uint64, size int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	ranks := rand.NewZipf(random, 1.1, 1, 1<<20)
	prefixes := []string{"", "a", "é", "\xff", "https://example.org/a/long/shared/prefix/"}
	var text strings.Builder
	for text.Len() < size {
		for range random.IntN(12) {
			rank := ranks.Uint64()
			text.WriteString(prefixes[rank%uint64(len(prefixes))] + strconv.FormatUint(rank, 36))
			text.WriteByte(" \t\v\f"[random.IntN(4)])
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// WordCounts is what wordcount must write for these files, in order of the
// words. Like Sorted, it shares no code with the runtime.
func WordCounts(files ...string) []string {
	counts := map[string]int{}
	for _, file := range files {
		for word := range strings.FieldsFuncSeq(file, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) }) {
			counts[word]++
		}
	}
	var lines []string
	for _, word := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, fmt.Sprintf("%s\t%d", word, counts[word]))
	}
	return lines
}

// Sorted returns the lines of these files in byte order.
func Sorted(files ...string) []string { return slices.Sorted(slices.Values(Lines(files...))) }

// Lines returns the lines of these files, which end them with line feeds.
func Lines(files ...string) []string {
	var lines []string
	for _, file := range files {
		for line := range strings.Lines(file) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// WantLines fails the test at the first line that differs.
func WantLines(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("line %d is %q, want %q", i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d lines, want %d", len(got), len(want))
	}
}

// WantWordCounts checks that an output directory holds the counts of the words
// in these files, with each part in order.
func (s *Sandbox) WantWordCounts(output string, files ...string) {
	s.t.Helper()
	byWord := func(a, b string) int {
		wordA, _, _ := strings.Cut(a, "\t")
		wordB, _, _ := strings.Cut(b, "\t")
		return strings.Compare(wordA, wordB)
	}
	parts := s.Parts(output)
	for i, part := range parts {
		if !slices.IsSortedFunc(Lines(part), byWord) {
			s.t.Fatalf("part %d of %s is out of order", i, output)
		}
	}
	WantLines(s.t, slices.SortedFunc(slices.Values(Lines(parts...)), byWord), WordCounts(files...))
}
