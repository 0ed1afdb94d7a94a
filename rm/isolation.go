package rm

import (
	"context"
	"os"
	"slices"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/access"
	"github.com/weftmr/weft/internal/sandbox"
	"github.com/weftmr/weft/internal/storage"
)

// territory says which files are the jobs' and which the daemons'.
func (c *Config) territory() *platformpb.Territory {
	return &platformpb.Territory{
		Shared:  append(slices.Clone(c.SharedRoots), c.Store.DataDir()),
		Private: append(slices.Clone(c.PrivatePaths), c.Store.SystemDir(), c.Store.UsersDir()),
	}
}

// Confine is for this daemon's work on local files that users control, where a
// link may lead anywhere. Until ctx ends, storage reaches under the result only
// the shared files and the claims given, with its user's private area if the
// first is there. That takes several users, and Landlock.
func (s *Server) Confine(ctx context.Context, claims ...string) context.Context {
	return s.confine(ctx, access.FromContext(ctx).User, claims)
}

func (s *Server) confine(ctx context.Context, user string, claims []string) context.Context {
	if !s.machine.SeveralUsers() || sandbox.Available() != nil {
		return ctx
	}
	territory := s.config.territory()
	writable := append(slices.Clip(territory.Shared), s.config.Store.AreaHolding(user, claims))
	policy := &sandbox.Policy{Writable: writable, Hidden: territory.Private, Claims: claims}
	return storage.WithConfiner(ctx, policy.Thread(ctx))
}

// confined is Confine for one call.
func (s *Server) confined(ctx context.Context, app *platformpb.Application, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return work(s.confine(ctx, app.Spec.GetUser(), app.Spec.GetClaims()))
}

// makeDataDir makes the store's data area if it is local, since Landlock grants only what exists.
func (c *Config) makeDataDir() error {
	if storage.IsRemote(c.Store.DataDir()) {
		return nil
	}
	return os.MkdirAll(c.Store.DataDir(), 0o777)
}

// equip adds to a launch what no AppMaster may choose.
func (l *leader) equip(start *platformpb.StartContainer) {
	spec := l.apps[start.Container.ApplicationId].record.Spec
	start.Secrets = l.server.QueueTree().SecretsOf(spec)
	start.PrivateArea = l.config.Store.AreaHolding(spec.User, spec.Claims)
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
