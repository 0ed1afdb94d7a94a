package rm

import (
	"slices"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/sandbox"
)

// territory says which files are the jobs' and which the daemons'.
func (c *Config) territory() *platformpb.Territory {
	return &platformpb.Territory{
		Shared:  append(slices.Clone(c.SharedRoots), c.Store.DataDir()),
		Private: append(slices.Clone(c.PrivatePaths), c.Store.SystemDir()),
	}
}

// Sandbox is for this daemon's work on local files that users control, where a
// link may lead anywhere. It reaches the shared files and the claims given. It is
// nil while the cluster has one user, and on a machine without Landlock.
func (s *Server) Sandbox(claims ...string) *sandbox.Policy {
	if !s.machine.SeveralUsers() || sandbox.Available() != nil {
		return nil
	}
	territory := s.config.territory()
	return &sandbox.Policy{Writable: territory.Shared, Hidden: territory.Private, Claims: claims}
}

// equip adds to a launch what no AppMaster may choose.
func (l *leader) equip(start *platformpb.StartContainer) {
	spec := l.apps[start.Container.ApplicationId].record.Spec
	start.Secrets = l.server.sealedSecrets(spec)
	if l.server.machine.SeveralUsers() {
		start.Tenancy = &platformpb.Tenancy{User: spec.User, Claims: spec.Claims}
	}
}

// checkLaunch keeps an AppMaster from fetching another user's artifact by its hash.
func checkLaunch(app *platformpb.ApplicationSpec, launch *platformpb.Launch) error {
	submitted := map[string]bool{}
	for _, artifact := range app.Master.GetArtifacts() {
		submitted[artifact.Sha256] = true
	}
	for _, artifact := range launch.Spec.GetArtifacts() {
		if !submitted[artifact.Sha256] {
			return invalid("the launch of %s names the artifact %.100s, which was not submitted with the application", launch.ContainerId, artifact.Name)
		}
	}
	return nil
}
