package api

import (
	"strings"

	"github.com/weftmr/weft/api/lazy"
)

// StoreScheme starts a path in the cluster store's data area.
const StoreScheme = "weft://"

var globSyntax = lazy.Regexp(`[*?[\]{}\\]`)

// MayBeGlob reports whether an input is read as a glob when no file has that very name.
func MayBeGlob(path string) bool { return strings.ContainsAny(path, "*?[{") }

// EscapeGlob returns the part of a glob that matches only this path.
func EscapeGlob(path string) string { return globSyntax().ReplaceAllString(path, `\$0`) }

// WithSlashes writes hdfs:/x, weft:/x and s3:/bucket/x in full. Hadoop prints the
// first, and joining paths makes the others; none means a directory named "hdfs:".
func WithSlashes(path string) string {
	scheme, rest, found := strings.Cut(path, ":/")
	if !found || strings.HasPrefix(rest, "/") {
		return path
	}
	switch scheme {
	case "hdfs", "weft":
		return scheme + ":///" + rest
	case "s3", "s3a", "s3n":
		return scheme + "://" + rest
	}
	return path
}
