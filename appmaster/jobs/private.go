package jobs

import (
	"context"
	"os"
	"path"
	"slices"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/storage"
)

// A user's private area is open only to that user's requests that name it, and
// to that user's jobs that write to it. So no link that another user plants can
// lead a change into it, or its data out.

// rulesFor returns the rules for a request about a path, or for a job with that
// output, and a context in which storage reaches what they allow.
func (s *Service) rulesFor(ctx context.Context, given string) (context.Context, *pathRules, error) {
	area := s.store.UserDir(access.FromContext(ctx).User)
	// Jobs' outputs are shown, and come back, as plain paths.
	if _, named := api.CutPrivateArea(given); !named && (storage.IsRemote(area) || !storage.Within(path.Clean(given), area)) {
		return ctx, s.paths, nil
	}
	switch {
	case s.embedded:
		return nil, nil, api.NoPrivateArea(given)
	case storage.IsRemote(area):
		return nil, nil, api.CodeForbiddenPath.Errorf("%s: this cluster has no private areas, as all jobs reach a store on S3 or HDFS "+
			"with the same credentials; use a bucket and credentials of your own", given)
	}
	// Landlock grants only what exists.
	if err := os.MkdirAll(area, 0o770); err != nil {
		return nil, nil, err
	}
	rules := *s.paths
	rules.area, rules.private = area, append(slices.Clip(rules.private), scratchIn(area))
	return s.rm.Confine(ctx, area), &rules, nil
}

// forOutput returns a context in which to read a job's output, unless that is in another user's area.
func (s *Service) forOutput(ctx context.Context, output string) (context.Context, error) {
	if !storage.Within(output, s.store.UsersDir()) {
		return ctx, nil
	}
	ctx, rules, err := s.rulesFor(ctx, output)
	if err != nil {
		return nil, err
	}
	return ctx, rules.check("the output", output)
}
