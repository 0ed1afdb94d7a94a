package commit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/weftmr/weft/internal/storage"
)

// ErrExists is matched by the refusal of an output that is already there.
var ErrExists = errors.New("already exists")

// Check refuses an output that a job may not write. The output is canonical,
// and the inputs are absolute paths or globs. It first completes any commit that
// an interrupted job has recorded there.
func Check(ctx context.Context, output string, overwrite bool, inputs []string) error {
	if overwrite {
		for _, input := range inputs {
			if overlaps(input, output) || overlaps(resolve(input), output) {
				return fmt.Errorf("output %s overlaps input %s, and --overwrite never replaces an input", output, input)
			}
		}
	}
	fsys, err := storage.For(ctx, output)
	if err != nil {
		return err
	}
	_, staged, err := oldOutput(ctx, fsys, output, overwrite)
	if !staged {
		return err
	}
	if err := finishAllRecorded(ctx, fsys, output); err != nil {
		return err
	}
	_, _, err = oldOutput(ctx, fsys, output, overwrite)
	return err
}

// resolve follows an input's links. An input that cannot be resolved cannot be
// read either, which planning explains.
func resolve(input string) string {
	if canonical, err := storage.Canonical(input); err == nil {
		return canonical
	}
	return input
}

// overlaps reports whether input could name the output, or something above or
// below it.
func overlaps(input, output string) bool {
	if storage.Within(input, output) || storage.Within(output, input) {
		return true
	}
	patterns, names := strings.Split(input, "/"), strings.Split(output, "/")
	for i := range min(len(patterns), len(names)) {
		if patterns[i] == "**" {
			break
		}
		if !doublestar.MatchUnvalidated(patterns[i], names[i]) {
			return false
		}
	}
	return true
}

// oldOutput returns what must make way in the output, its marker first, or
// refuses the output. It does not look inside directories, where a link could
// lead to files that are not the output's. staged says whether it holds staging.
func oldOutput(ctx context.Context, fsys storage.FS, output string, overwrite bool) (old []string, staged bool, err error) {
	info, err := fsys.Stat(ctx, output)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, staged, nil
	}
	if err != nil {
		return nil, staged, fmt.Errorf("output: %w", err)
	}
	if !info.IsDir {
		return nil, staged, fmt.Errorf("output %s %w, and is a file", output, ErrExists)
	}
	entries, err := fsys.List(ctx, output)
	if err != nil {
		return nil, staged, fmt.Errorf("output: %w", err)
	}
	marked := false
	for _, entry := range entries {
		switch path.Base(entry.Path) {
		case storage.StagingDir:
			staged = true
		case SuccessFile:
			old, marked = slices.Insert(old, 0, entry.Path), true
		default:
			old = append(old, entry.Path)
		}
	}
	switch {
	case len(old) == 0 && (overwrite || len(entries) > 0): // at most a crashed run's staging
		return nil, staged, nil
	case len(old) == 0:
		return nil, staged, fmt.Errorf("output %s %w: remove it, or add --overwrite", output, ErrExists)
	case !marked:
		return nil, staged, fmt.Errorf("output %s %w and holds %s; with no %s it is not a job's output, so not even --overwrite replaces it",
			output, ErrExists, path.Base(old[0]), SuccessFile)
	case !overwrite:
		return nil, staged, fmt.Errorf("output %s %w: add --overwrite to replace it", output, ErrExists)
	}
	return old, staged, nil
}
