package textual

import (
	"fmt"
	"strings"
	"unicode"
)

// FindColumn returns the index of a name among a file's column names, or -1.
// Unless one is spelled exactly so, letter case, spaces, hyphens and
// underscores do not count. It is an error if two fit equally well.
func FindColumn(names []string, name string) (int, error) {
	for _, spell := range []func(string) string{strings.TrimSpace, loosely} {
		found, wanted := -1, spell(name)
		for i, candidate := range names {
			if spell(candidate) != wanted {
				continue
			}
			if found >= 0 {
				return found, fmt.Errorf("columns %d (%q) and %d (%q) could both be %q", found+1, names[found], i+1, candidate, name)
			}
			found = i
		}
		if found >= 0 {
			return found, nil
		}
	}
	return -1, nil
}

func loosely(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
