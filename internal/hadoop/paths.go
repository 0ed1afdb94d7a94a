package hadoop

import (
	"cmp"
	"os"
	"os/user"
	"strings"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/lazy"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/mrruntime/settings"
)

const defaultFSKey = "fs.defaultFS"

// uriRoot matches the scheme and any authority that a path starts with.
var uriRoot = lazy.Regexp(`^([a-zA-Z][a-zA-Z0-9+.-]*):(?://([^/]*)|(/))`)

// namespace turns Hadoop's paths into Weft's. The zero namespace is the local files.
type namespace struct {
	// root is the default file system's scheme and authority, or empty if that is local.
	root string
	// home is where relative paths start on it.
	home string
}

func newNamespace(conf settings.Conf) (namespace, error) {
	site, err := storage.HadoopConf()
	if err != nil {
		return namespace{}, err
	}
	defaultFS := cmp.Or(conf[defaultFSKey], settings.Conf(site).Respelled()[defaultFSKey], "local")
	if defaultFS == "local" {
		return namespace{}, nil
	}
	if !uriRoot().MatchString(defaultFS) {
		defaultFS = "hdfs://" + defaultFS
	}
	name := os.Getenv("HADOOP_USER_NAME")
	if me, err := user.Current(); err == nil {
		name = cmp.Or(name, me.Username)
	}
	return namespace{root: namespace{}.locate(defaultFS).root, home: "/user/" + name + "/"}, nil
}

// location is a path, with what it takes to spell those near it as the user did.
type location struct {
	// The user wrote spelled+rest, which means root+rest.
	spelled, root, rest string
}

func (l location) path() string { return l.root + l.rest }

// spell is the reverse of locate, for a path that was found from this one.
func (l location) spell(path string) string {
	if rest, under := strings.CutPrefix(path, l.root); under {
		return l.spelled + rest
	}
	return path
}

func (n namespace) locate(path string) location {
	match := uriRoot().FindStringSubmatch(path)
	if match == nil {
		if strings.HasPrefix(path, "/") {
			return location{root: n.root, rest: path}
		}
		if n.root != "" && (path == "." || strings.HasPrefix(path, "./")) {
			path = strings.TrimPrefix(path[1:], "/")
		}
		if n.root == "" {
			return location{rest: path}
		}
		return location{root: n.root + n.home, rest: path}
	}
	scheme, authority := match[1], match[2]
	l := location{spelled: strings.TrimSuffix(match[0], match[3]), root: scheme + "://" + authority}
	l.rest = cmp.Or(path[len(l.spelled):], "/")
	switch {
	case scheme == "file":
		l.root = ""
	case scheme == "hdfs" && authority == "" && strings.HasPrefix(n.root, "hdfs://"):
		l.root = n.root
	case scheme == "hdfs" && authority == "":
		l.root = api.StoreScheme
	}
	return l
}

// splitList cuts at the commas that are outside a glob's braces.
func splitList(list string) (paths []string) {
	depth, start := 0, 0
	for i, r := range list {
		switch {
		case r == '{':
			depth++
		case r == '}':
			depth = max(depth-1, 0)
		case r == ',' && depth == 0:
			paths, start = append(paths, list[start:i]), i+1
		}
	}
	return append(paths, list[start:])
}
