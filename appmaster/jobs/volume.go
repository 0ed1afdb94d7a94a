package jobs

import (
	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/fileops"
	"github.com/weftmr/weft/internal/storage"
)

// Files are those that users reach through the REST port. The daemon reads and
// writes them with its own credentials, so they are only what the cluster
// offers: the data area and the shared roots.
func (s *Service) Files() fileops.Volume {
	return fileops.Direct{Access: s.store.Access(), Rules: s.paths}
}

// Resolve implements fileops.Rules.
func (r *pathRules) Resolve(given string) (string, error) { return r.offered(given, storage.Canonical) }

// Allows implements fileops.Rules.
func (r *pathRules) Allows(canonical string) bool { return r.check(canonical, canonical) == nil }

// Removable implements fileops.Rules.
func (r *pathRules) Removable(given string) (string, error) {
	name, err := r.offered(given, fileops.Entry)
	if err != nil {
		return "", err
	}
	if !r.isOffered(storage.Dir(name)) {
		return "", api.CodeForbiddenPath.Errorf("%s is one of the cluster's roots, which cannot be removed", given)
	}
	return name, r.checkHoldsNoPrivate(given+" holds", name)
}

func (r *pathRules) offered(given string, canonical func(string) (string, error)) (string, error) {
	name, err := expand("the path", given, r.data)
	if err != nil {
		return "", err
	}
	if name, err = canonical(name); err != nil {
		return "", pathError("the path", given, err)
	}
	if !r.isOffered(name) {
		return "", api.CodeForbiddenPath.Errorf("%s is outside the store's data area (weft:///) and the cluster's shared roots %q", given, r.shared)
	}
	return name, r.check(given, name)
}
