package commit

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/weftmr/weft/api/mrpb"
	"github.com/weftmr/weft/internal/storage"
)

// Scope is all that a job's commit may touch.
type Scope struct {
	JobID, Output string
	Scratch       []string
}

// Check refuses a list that reaches beyond the scope, with ErrImpossible. It is
// for a daemon, which must not take a container's word for what to move or delete.
func (s Scope) Check(encoded []byte, decision string) error {
	list, err := decode(encoded, decision)
	if err != nil {
		return err
	}
	if err := s.check(list); err != nil {
		return fmt.Errorf("%w: %w", ErrImpossible, err)
	}
	return nil
}

func (s Scope) check(list *mrpb.CommitList) error {
	beyond := func(name string) error {
		return fmt.Errorf("the list of its files names %.500q, which is not part of the output %s of %s", name, s.Output, s.JobID)
	}
	switch {
	case list.Output != s.Output || s.Output == "":
		return beyond(list.Output)
	case list.JobId != s.JobID || !isBelow(list.Owner, s.JobID):
		return beyond(list.JobId + " " + list.Owner)
	case list.Success.GetPath() != storage.Join(s.Output, SuccessFile):
		return beyond(list.Success.GetPath())
	}
	for _, old := range list.Retire {
		// A deeper path could lead through a link.
		if !isBelow(old, s.Output) || old != storage.Join(s.Output, path.Base(old)) {
			return beyond(old)
		}
	}
	for _, dir := range list.Scratch {
		if !slices.Contains(s.Scratch, dir) {
			return beyond(dir)
		}
	}
	// Elsewhere it is the job's own credentials that limit what a handle reaches.
	for _, file := range append(slices.Clip(list.Files), list.Success) {
		if !storage.IsRemote(s.Output) && !isBelow(file.Handle, storage.Join(s.Output, storage.StagingDir, s.JobID)) {
			return beyond(file.Handle)
		}
	}
	return checkPaths(s.Output, list.Files)
}

// isBelow reports whether name is dir followed by plain names.
func isBelow(name, dir string) bool {
	rest, inside := strings.CutPrefix(name, storage.Join(dir))
	return inside && rest != "" && "/"+rest == path.Clean("/"+rest)
}
