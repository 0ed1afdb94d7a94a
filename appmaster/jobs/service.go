// Package jobs is MapReduce as a ResourceManager's clients see it. It turns a
// submission into an application, derives every report from that application
// and its journal, and finalizes it. All that it keeps is caches.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/apps"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/rm"
)

// Type is that of the applications that are jobs.
const Type = "MAPREDUCE"

// Builtin is a job that the weft binary holds.
type Builtin struct {
	Name       string
	NeedsInput bool
	// Check, if set, says why the job cannot run with these settings.
	Check func(conf map[string]string) error
}

// Config describes a Service. RM, Store and Apps are required.
type Config struct {
	RM       *rm.Server
	Store    *store.Store
	Apps     *apps.Service
	Builtins []Builtin
	// SharedRoots are the directories that are the same on every node; on one
	// machine, "/". Other plain paths are refused.
	SharedRoots []string
	// PrivateDirs hold the daemons' state and secrets, which no job may name.
	PrivateDirs []string
	// SiteConf lies between the defaults and each job's own settings.
	SiteConf settings.Conf
	// Embedded says that the cluster ends with its one job's command.
	Embedded bool
}

// Service works on the leading member. Its refusals are *api.Error, or rm's errors.
type Service struct {
	rm       *rm.Server
	store    *store.Store
	apps     *apps.Service
	builtins []Builtin
	siteConf settings.Conf
	paths    *pathRules
	embedded bool

	// replays and names are by application ID.
	replays *lru.Cache[string, *replay]
	names   *lru.Cache[string, string]
}

// New checks the configuration and returns a Service.
func New(ctx context.Context, config Config) (*Service, error) {
	if err := errors.Join(config.SiteConf.Check(), checkNoCredentials(config.SiteConf)); err != nil {
		return nil, fmt.Errorf("the site's settings: %w", err)
	}
	paths, err := newPathRules(config)
	if err != nil {
		return nil, err
	}
	return &Service{
		rm: config.RM, store: config.Store, apps: config.Apps,
		builtins: config.Builtins, siteConf: config.SiteConf, paths: paths, embedded: config.Embedded,
		replays: newCache[*replay](keptHistories), names: newCache[string](keptNames),
	}, nil
}

// Builtins names the built-in jobs, in order.
func (s *Service) Builtins() []string {
	names := make([]string, len(s.builtins))
	for i, builtin := range s.builtins {
		names[i] = builtin.Name
	}
	slices.Sort(names)
	return names
}

// SharedRoots lists the directories that plain paths must lie in.
func (s *Service) SharedRoots() []string { return append([]string{}, s.paths.shared...) }

// application finds the application that is the job with this ID.
func (s *Service) application(ctx context.Context, id string) (rm.Application, error) {
	app, err := s.apps.Find(ctx, id)
	if err == nil && app.Spec.Type != Type {
		return rm.Application{}, api.CodeNotFound.Errorf("%s is not a job but an application of type %s: see `weft app status %s`", id, app.Spec.Type, app.Id)
	}
	return app, err
}
