package storage

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

const (
	s3Scheme   = "s3"
	hdfsScheme = "hdfs"
)

// IsRemote reports whether a path starts with a scheme.
func IsRemote(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && !strings.Contains(scheme, "/")
}

// IsHDFS reports whether a path is on HDFS.
func IsHDFS(path string) bool { return strings.HasPrefix(path, hdfsScheme+"://") }

// address is a remote path in parts. As in Hadoop, nothing in it is escaped.
type address struct {
	scheme string
	// host is a bucket, a name node or a name service.
	host string
	// key is clean, and has no slash at either end.
	key string
}

func parseURL(text string) (address, error) {
	scheme, rest, _ := strings.Cut(text, "://")
	host, key, _ := strings.Cut(rest, "/")
	at := address{scheme, host, path.Clean("/" + key)[1:]}
	switch scheme {
	case s3Scheme, "s3a", "s3n":
		at.scheme = s3Scheme
	case hdfsScheme:
	default:
		return at, explain(errors.ErrUnsupported, "there is no storage for %.20s:// paths; there is for s3://, s3a:// and hdfs://", scheme)
	}
	// A secret key may hold a slash, which would end the host before the "@".
	if strings.Contains(host, "@") || at.scheme == s3Scheme && strings.Contains(host, ":") {
		return at, explain(fs.ErrInvalid, "a %s:// path cannot hold credentials or a port: give them as variables", scheme)
	}
	if at.scheme == s3Scheme && host == "" {
		return at, explain(fs.ErrInvalid, "%s names no bucket", text)
	}
	return at, nil
}

func (a address) String() string { return strings.TrimSuffix(a.scheme+"://"+a.host+"/"+a.key, "/") }

func (a address) withKey(key string) address { return address{a.scheme, a.host, key} }

func (a address) join(names ...string) address {
	return a.withKey(path.Join(append([]string{a.key}, names...)...))
}

// prefix starts the keys of all that is under a directory.
func (a address) prefix() string { return strings.TrimPrefix(a.key+"/", "/") }

// Canonical returns the one spelling of a path, which need not exist. It needs
// no credentials.
func Canonical(name string) (string, error) {
	if !IsRemote(name) {
		return resolveLinks(name)
	}
	at, err := parseURL(name)
	if err == nil && at.scheme == hdfsScheme {
		var service nameService
		service, err = findNameService(at.host)
		at.host = service.name
	}
	return at.String(), err
}

// Dir returns the directory that holds a canonical path.
func Dir(name string) string {
	if at, err := parseURL(name); IsRemote(name) && err == nil {
		return at.withKey(path.Dir("/" + at.key)[1:]).String()
	}
	return path.Dir(name)
}
