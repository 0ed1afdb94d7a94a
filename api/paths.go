package api

import (
	"regexp"
	"strings"
)

// StoreScheme starts a path in the cluster store's data area.
const StoreScheme = "weft://"

var globSyntax = regexp.MustCompile(`[*?[\]{}\\]`)

// MayBeGlob reports whether an input is read as a glob when no file has that very name.
func MayBeGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

// EscapeGlob returns the part of a glob that matches only this path.
func EscapeGlob(path string) string { return globSyntax.ReplaceAllString(path, `\$0`) }
