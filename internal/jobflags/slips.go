package jobflags

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/weftmr/weft/api/client"
)

// NoArguments refuses the words that follow no flag. They usually come from a
// glob that the shell expanded, or from a command without quotes.
func NoArguments(words []string) error {
	if len(words) == 0 {
		return nil
	}
	return fmt.Errorf("unexpected argument %q: give each input its own -i, and quote a glob or a command, as in -i 'logs/*.txt'", words[0])
}

// CheckDashes refuses a long flag with one dash, as Hadoop and Go's own tools
// spell them. The parser would take -overwrite for -o verwrite.
func CheckDashes(set *pflag.FlagSet, args []string) error {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		word, _, hasValue := strings.Cut(args[i], "=")
		var flag *pflag.Flag
		switch {
		case !strings.HasPrefix(word, "-"):
		case strings.HasPrefix(word, "--"):
			flag = set.Lookup(word[2:])
		case len(word) == 2:
			flag = set.ShorthandLookup(word[1:])
		case set.Lookup(word[1:]) != nil:
			return fmt.Errorf("%s needs two dashes: -%[1]s", word)
		}
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++ // its value may look like anything
		}
	}
	return nil
}

// Unsent warns of the files in the working directory that commands name, but
// that are not among the side files, and so will not be where the commands run.
func Unsent(commands, sideFiles []string) []string {
	var known, warnings []string
	for _, text := range sideFiles {
		_, name := client.SplitFileName(text)
		known = append(known, name)
	}
	isBreak := func(r rune) bool { return strings.ContainsRune(" \t\n'\"|&;<()", r) }
	for _, word := range strings.FieldsFunc(strings.Join(commands, " "), isBreak) {
		path := filepath.Clean(word)
		top, _, _ := strings.Cut(path, "/")
		// A plain word such as "sort" or "in" is more likely the shell's.
		if filepath.IsAbs(word) || !strings.ContainsAny(word, "./") || slices.Contains(known, top) || slices.Contains(known, path) {
			continue
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			known = append(known, path)
			warning := fmt.Sprintf("commands run in a directory of their own, without %s: send it with --file %s", word, path)
			if name := filepath.Base(path); name != path {
				warning += ", and call it " + name
			}
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
