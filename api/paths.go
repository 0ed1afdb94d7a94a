package api

import (
	"path"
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

// PrivateArea is, for each user of a cluster, a directory that no other reaches.
const PrivateArea = StoreScheme + "/~"

// CutPrivateArea returns what follows PrivateArea in a path, however that is spelled.
func CutPrivateArea(name string) (rest string, found bool) {
	rest, inStore := strings.CutPrefix(name, StoreScheme)
	if !inStore {
		return "", false
	}
	return strings.CutPrefix(StoreScheme+path.Clean(rest), PrivateArea)
}

// NoPrivateArea refuses a path in PrivateArea where there is no cluster to say whose it is.
func NoPrivateArea(name string) error {
	return CodeForbiddenPath.Errorf("%s is in a private area, which takes a cluster and a token: set WEFT_CLUSTER and WEFT_TOKEN", name)
}
