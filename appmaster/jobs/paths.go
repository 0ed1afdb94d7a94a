package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/storage"
)

// scratchIn holds the intermediate data of pipelines, in the data area or in a
// private one. Its name hides it from inputs.
func scratchIn(area string) string { return storage.Join(area, "_scratch") }

// pathRules says which paths a job may name. Its directories are canonical.
type pathRules struct {
	data            string
	shared, private []string
	// users holds the private areas, of which only area, if it is set, is open.
	users, area string
}

func newPathRules(config Config) (*pathRules, error) {
	var problems []error
	canonicalAll := func(dirs ...string) (resolved []string) {
		for _, dir := range dirs {
			dir, err := storage.Canonical(dir)
			resolved, problems = append(resolved, dir), append(problems, err)
		}
		return resolved
	}
	rules := &pathRules{
		data:    canonicalAll(config.Store.DataDir())[0],
		shared:  canonicalAll(config.SharedRoots...),
		private: append(canonicalAll(config.PrivateDirs...), canonicalAll(config.Store.SystemDir(), scratchIn(config.Store.DataDir()))...),
		users:   canonicalAll(config.Store.UsersDir())[0],
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("shared roots and private directories: %w", err)
	}
	return rules, nil
}

// check refuses a canonical path that no job may name. subject is how the user
// named it. On S3 and HDFS a job's own credentials decide what else it reaches.
func (r *pathRules) check(subject, name string) error {
	if r.users != "" && storage.Within(name, r.users) && !r.inStore(name) {
		return api.CodeForbiddenPath.Errorf("%s is in a private area, which only its user reaches, "+
			"and only by its own name or in a job whose output is in %s/", subject, api.PrivateArea)
	}
	for _, dir := range r.private {
		// A private directory may hold the whole store, whose data area stays open.
		if storage.Within(name, dir) && (!r.inStore(name) || r.inStore(dir)) {
			return api.CodeForbiddenPath.Errorf("%s is in %s, which is the cluster's own", subject, dir)
		}
	}
	switch {
	case r.isOffered(name) || storage.IsRemote(name):
		return nil
	case len(r.shared) == 0:
		return api.CodeForbiddenPath.Errorf("%s is a plain path, and this cluster's nodes share no directory: use a weft:/// path", subject)
	}
	return api.CodeForbiddenPath.Errorf("%s is outside the directories that all nodes share (%s): move it there, or use a weft:/// path",
		subject, strings.Join(r.shared, ", "))
}

// inStore reports whether a canonical path is in the data area, or the private one that is open.
func (r *pathRules) inStore(name string) bool {
	return storage.Within(name, r.data) || r.area != "" && storage.Within(name, r.area)
}

// isOffered reports whether a canonical path is in one of those, or in a shared root.
func (r *pathRules) isOffered(name string) bool {
	return r.inStore(name) || slices.ContainsFunc(r.shared, func(root string) bool { return storage.Within(name, root) })
}

// resolve returns the canonical form of a path that a job may name.
func (r *pathRules) resolve(role, name string) (string, error) {
	resolved, err := storage.Canonical(name)
	if err != nil {
		return "", pathError(role, name, err)
	}
	subject := role + " " + name
	if !storage.IsRemote(name) && resolved != path.Clean(name) {
		subject += ", which leads to " + resolved + ","
	}
	return resolved, r.check(subject, resolved)
}

// resolveListed is resolve for one of many input files. It looks for links in a
// directory's path only once, and notes in canonicalDirs those that have none.
func (r *pathRules) resolveListed(file storage.File, canonicalDirs map[string]bool) (string, error) {
	dir, _ := path.Split(file.Path)
	if canonicalDirs[dir] && !file.IsLink {
		return file.Path, r.check("input "+file.Path, file.Path)
	}
	resolved, err := r.resolve("input", file.Path)
	if resolved == file.Path {
		canonicalDirs[dir] = true
	}
	return resolved, err
}

func pathError(role, name string, err error) error {
	code := api.CodeInvalid
	if role == "input" && errors.Is(err, fs.ErrNotExist) {
		code = api.CodeMissingInput
	}
	if storage.IsRemote(name) && errors.Is(err, fs.ErrInvalid) {
		return code.Errorf("%s: %v", role, err) // the name may hold a key
	}
	if inner, ok := errors.AsType[*fs.PathError](err); ok && inner.Path == name {
		err = inner.Err
	}
	return code.Errorf("%s %s: %v", role, name, err)
}

// expand returns the directory that a weft:// path starts from, and the rest.
func (r *pathRules) expand(role, name string) (dir, rest string, err error) {
	rest, inStore := strings.CutPrefix(name, api.StoreScheme)
	switch own, private := api.CutPrivateArea(name); {
	case private && own != "" && own[0] != '/':
		return "", "", api.CodeForbiddenPath.Errorf("%s %s: the only private area that you can name is your own, %s/", role, name, api.PrivateArea)
	case private && r.area == "":
		return "", "", api.CodeForbiddenPath.Errorf("%s %s is private, so the job's output must be in %s/ too", role, name, api.PrivateArea)
	case private:
		return r.area, own, nil
	case inStore && strings.HasPrefix(rest, "/"):
		return r.data, rest, nil
	case inStore:
		return "", "", api.CodeInvalid.Errorf("%s %s needs three slashes, as in weft:///%s", role, name, rest)
	case !strings.HasPrefix(name, "/") && !strings.Contains(name, "://"):
		return "", "", api.CodeInvalid.Errorf("%s %s is relative, and the cluster does not know your directory: give an absolute or a weft:/// path", role, name)
	}
	return "", name, nil
}

// output returns the canonical output directory.
func (r *pathRules) output(given string) (string, error) {
	dir, rest, err := r.expand("output", given)
	if err != nil {
		return "", err
	}
	name, err := r.resolve("output", dir+rest)
	if err != nil {
		return "", err
	}
	if r.area != "" && !storage.Within(name, r.area) {
		return "", api.CodeForbiddenPath.Errorf("output %s leads out of your private area, to %s", given, name)
	}
	return name, r.checkHoldsNoPrivate("output "+given+" would hold", name)
}

// checkUnmoved refuses an output that has come to lead elsewhere since it was checked.
func checkUnmoved(output string) error {
	if storage.IsRemote(output) {
		return nil
	}
	// What cannot be resolved cannot be reached either, which using it explains.
	if now, err := storage.Canonical(output); err == nil && now != output {
		return api.CodeForbiddenPath.Errorf("the output %s has been replaced by a link since the job was submitted", output)
	}
	return nil
}

// checkWritable tries the nearest directory that exists, as only trying tells
// what a file server, or a mount such as /proc, will allow.
func checkWritable(output string) error {
	if storage.IsRemote(output) {
		return nil
	}
	for dir := output; ; dir = path.Dir(dir) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// Inputs and commits pass over a directory of this name.
		probe := storage.Join(dir, storage.StagingDir)
		err := syscall.Mkdir(probe, 0o777)
		if err == nil {
			_ = syscall.Rmdir(probe) // unless a job has begun to use it
		} else if !errors.Is(err, fs.ErrExist) {
			return api.CodeInvalid.Errorf("output %s cannot be written: the cluster cannot make a directory in %s (%v)", output, dir, err)
		}
		return nil
	}
}

func (r *pathRules) checkHoldsNoPrivate(subject, name string) error {
	for _, dir := range r.private {
		if storage.Within(dir, name) {
			return api.CodeForbiddenPath.Errorf("%s %s, which is the cluster's own", subject, dir)
		}
	}
	return nil
}

// input returns an input with its directory made canonical, so that it means
// the same on every node. A file keeps its own name even if it is a link, since
// that picks its codec.
func (r *pathRules) input(ctx context.Context, given string) (string, error) {
	top, rest, err := r.expand("input", given)
	if err != nil {
		return "", err
	}
	name := top + rest
	fsys, err := storage.For(ctx, name)
	if err != nil {
		return "", api.CodeInvalid.Errorf("input %v", err)
	}
	file, err := fsys.Stat(ctx, name)
	if err != nil && api.MayBeGlob(given) {
		dir, pattern := doublestar.SplitPattern(api.EscapeGlob(top) + rest)
		dir, err := r.resolve("input", dir)
		return storage.Join(api.EscapeGlob(dir), pattern), err
	}
	resolved, refusal := r.resolve("input", name)
	if refusal != nil || err != nil || file.IsDir {
		return resolved, refusal
	}
	reader, err := fsys.Open(ctx, name)
	if err != nil {
		return "", pathError("input", name, err)
	}
	reader.Close()
	dir, base := path.Split(name)
	if dir, err = storage.Canonical(dir); err != nil {
		return "", pathError("input", name, err)
	}
	link := storage.Join(dir, base)
	return link, r.check("input "+name, link)
}
