package fileops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/storage"
)

// Glob describes what a name stands for, which is at least one file or
// directory. It is a pattern only if nothing has that very name.
func (f Files) Glob(ctx context.Context, name string) ([]api.FileInfo, error) {
	file, err := f.Stat(ctx, name)
	if err == nil {
		return []api.FileInfo{file}, nil
	}
	if !errors.Is(err, fs.ErrNotExist) || !api.MayBeGlob(name) {
		return nil, err
	}
	dir, pattern := doublestar.SplitPattern(strings.TrimRight(name, "/"))
	if strings.HasSuffix(dir, "://") {
		dir += "/"
	}
	var matches []api.FileInfo
	err = f.Walk(ctx, dir, func(entry api.FileInfo) error {
		relative := strings.TrimPrefix(entry.Path, storage.Join(dir))
		if doublestar.MatchUnvalidated(pattern, relative) {
			matches = append(matches, entry)
		}
		if !mayMatchBelow(pattern, relative) {
			return fs.SkipDir
		}
		return nil
	})
	if err == nil && len(matches) == 0 {
		return nil, fmt.Errorf("%s: nothing matches the pattern: %w", name, fs.ErrNotExist)
	}
	return matches, err
}

// mayMatchBelow spares a walk the directories that cannot hold a match.
func mayMatchBelow(pattern, dir string) bool {
	patterns, names := strings.Split(pattern, "/"), strings.Split(dir, "/")
	if slices.Contains(patterns, "**") {
		return true
	}
	if len(names) >= len(patterns) {
		return false
	}
	// A slash inside braces leaves a start that is no pattern by itself.
	start := path.Join(patterns[:len(names)]...)
	return !doublestar.ValidatePattern(start) || doublestar.MatchUnvalidated(start, dir)
}
