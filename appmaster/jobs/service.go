// Package jobs is MapReduce as a ResourceManager's clients see it. It turns a
// submission into an application, derives every report from that application
// and its journal, and finalizes it. All that it keeps is caches.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/settings"
	"github.com/weftmr/weft/nm"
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

// Config describes a Service. RM, Store and Logs are required.
type Config struct {
	RM       *rm.Server
	Store    *store.Store
	Logs     *nm.LogReader
	Builtins []Builtin
	// SharedRoots are the directories that are the same on every node; on one
	// machine, "/". Other plain paths are refused.
	SharedRoots []string
	// PrivateDirs hold the daemons' state and secrets, which no job may name.
	PrivateDirs []string
	// SiteConf lies between the defaults and each job's own settings.
	SiteConf settings.Conf
}

// Service works on the leading member. Its refusals are *api.Error, or rm's errors.
type Service struct {
	rm       *rm.Server
	store    *store.Store
	logs     *nm.LogReader
	builtins []Builtin
	siteConf settings.Conf
	paths    *pathRules

	// lastLogs is the latest listing of logs. It spares a client that reads
	// them all from a listing for each.
	lastLogs atomic.Pointer[map[string]nm.LogFile]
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
		rm: config.RM, store: config.Store, logs: config.Logs,
		builtins: config.Builtins, siteConf: config.SiteConf, paths: paths,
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
	parsed, err := api.ParseAppID(id)
	if err != nil {
		return rm.Application{}, api.CodeNotFound.Errorf("%v", err)
	}
	// Killing a task's ID must not kill its job.
	if id != parsed.Job() && id != parsed.String() {
		return rm.Application{}, api.CodeNotFound.Errorf("%s is not a job's ID; did you mean %s?", id, parsed.Job())
	}
	app, err := s.rm.Application(ctx, parsed.String())
	if errors.Is(err, rm.ErrNotFound) || (err == nil && app.Spec.Type != Type) {
		return rm.Application{}, api.CodeNotFound.Errorf("there is no job %s on this cluster or in its history", id)
	}
	return app, err
}
