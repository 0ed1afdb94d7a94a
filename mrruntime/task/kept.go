package task

import (
	"io"
	"path"
	"strings"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/mrruntime/format"
	"github.com/weftmr/weft/mrruntime/input"
)

// Only a pipeline's last step commits, but its earlier ones can write named
// outputs and bad records. They put those under keptDir, and the maps of each
// later step copy them forward. Being inputs, they also survive a resume.
const keptDir = "_kept"

// sideDir is where the attempt stages a file that belongs in dir of the job's output.
func (a *Attempt) sideDir(dir string) string {
	if a.Spec.Intermediate {
		return path.Join(keptDir, dir)
	}
	return dir
}

// separateKept divides the files that a step left into its records and its kept files.
func separateKept(left []*mrpb.Input) (records []*mrpb.Input, kept []string) {
	for _, file := range left {
		if strings.Contains(file.Path, "/"+keptDir+"/") {
			kept = append(kept, file.Path)
		} else {
			records = append(records, file)
		}
	}
	return records, kept
}

// planKept deals the kept files out to the splits.
func (a *Attempt) planKept(plan *mrpb.Plan, paths []string) error {
	files, err := input.List(a, paths, a.Conf)
	if len(files) > 0 && len(plan.Splits) == 0 {
		plan.Splits = []*mrpb.Split{{}}
	}
	for i, file := range files {
		split := plan.Splits[i%len(plan.Splits)]
		split.Ranges = append(split.Ranges, &mrpb.Range{
			Input: keptDir, Path: file.Path, Length: file.Size, FileSize: file.Size, FileVersion: file.Version,
		})
	}
	return err
}

func (a *Attempt) isKept(r *mrpb.Range) bool { return a.Spec.Step > 0 && r.Input == keptDir }

func (a *Attempt) copyKept(_ string, source *format.Source) error {
	name := source.Path[strings.LastIndex(source.Path, "/"+keptDir+"/")+len(keptDir)+2:]
	w, finish, err := a.stage(a.sideDir(name))
	for stored := io.NewSectionReader(source.File, 0, source.Length); err == nil && a.Continue(); {
		if _, err = io.CopyN(w, stored, 1<<20); err == io.EOF { //nolint:errorlint // CopyN returns it bare
			return finish()
		}
	}
	return err
}
