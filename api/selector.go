package api

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/lazy"
)

// Selector picks nodes by their labels, as in "ssd && !spot || gpu", where &&
// binds tighter than ||. The empty one picks every node.
type Selector string

const maxSelectorBytes = 256

const (
	labelPattern = `[A-Za-z0-9][A-Za-z0-9_./=-]{0,62}`
	termPattern  = ` *!?` + labelPattern + ` *`
)

var (
	validLabel    = lazy.Regexp(`^` + labelPattern + `$`)
	validSelector = lazy.Regexp(`^(` + termPattern + `((&&|\|\|)` + termPattern + `)*)?$`)
)

// CheckLabel refuses what cannot be the name of a label or a countable resource.
func CheckLabel(name string) error {
	if !validLabel().MatchString(name) {
		return fmt.Errorf("%.100q is not a name: one has up to 63 letters, digits or _./=- and starts with a letter or digit", name)
	}
	return nil
}

// Check refuses a selector that is malformed.
func (s Selector) Check() error {
	if len(s) > maxSelectorBytes || !validSelector().MatchString(string(s)) {
		return fmt.Errorf(`%.100q is not a label expression of up to %d bytes, such as "ssd && !spot || gpu"`, s, maxSelectorBytes)
	}
	return nil
}

// Matches reports whether a node with these labels will do.
func (s Selector) Matches(labels []string) bool {
	if s == "" {
		return true
	}
	for alternative := range strings.SplitSeq(string(s), "||") {
		holds := true
		for term := range strings.SplitSeq(alternative, "&&") {
			label, negated := strings.CutPrefix(strings.TrimSpace(term), "!")
			holds = holds && slices.Contains(labels, label) != negated
		}
		if holds {
			return true
		}
	}
	return false
}
