package nm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/redact"
)

const (
	parallelFetches = 8
	// frozenLimit matches the default patience with a silent node or AppMaster.
	frozenLimit = 10 * time.Second
)

func (m *Manager) launch(t *tenant) error {
	ctx, cancel := context.WithCancel(t.wanted)
	defer cancel()
	defer context.AfterFunc(m.running, cancel)()

	id := t.grant.Id
	logs := container.Logs{Dir: filepath.Join(m.dir.container(id), "logs"), FileBytes: m.cfg.LogFileBytes}
	if name := t.spec.LogName; strings.Contains(name, "/") {
		return fmt.Errorf("the log's name %q is not a plain file name", name)
	} else if name != "" {
		logs.Output = name + ".log"
	}
	secrets, err := m.cfg.Authority.Unseal(t.sealed)
	if err != nil {
		return err
	}
	env, err := m.environment(t, logs.Dir, secrets)
	if err != nil {
		return err
	}
	for _, dir := range []string{m.dir.application(t.grant.ApplicationId), m.dir.work(id)} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if err := m.placeArtifacts(ctx, t); err != nil {
		return err
	}
	if err := m.recordGrant(t); err != nil {
		return err
	}
	policy, err := m.confinement(t, logs.Dir)
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	command := slices.Clone(t.spec.Command)
	if len(command) > 0 && command[0] == "weft" {
		command[0] = m.cfg.Binary
	}
	process, err := container.Start(container.Spec{
		Shim:    []string{m.cfg.Binary, "shim"},
		Dir:     m.dir.container(id),
		Command: command,
		Env:     env,
		WorkDir: m.dir.work(id),
		Logs:    logs,
		Secrets: redact.New(slices.Collect(maps.Values(secrets))...),
		Sandbox: policy,
		Limits: container.Limits{
			MemoryBytes: t.grant.Resources.GetMemoryMb() << 20,
			Millicores:  t.grant.Resources.GetMillicores(),
			Processes:   m.cfg.MaxProcesses,
			Frozen:      frozenLimit,
		},
		Cgroups: m.cgroups,
		Tied:    m.cfg.Embedded,
	})
	if err != nil {
		return err
	}
	t.process.Store(process)
	m.metrics.launches.Inc()
	m.log.Info("container started", "container", id)
	return nil
}

// environment passes on next to nothing of the daemon's, which may hold secrets.
func (m *Manager) environment(t *tenant, logDir string, secrets map[string]string) ([]string, error) {
	claims := auth.Claims{ApplicationID: t.grant.ApplicationId}
	if t.grant.Master {
		claims.MasterAttempt = t.grant.ApplicationAttempt
	}
	platform := api.ContainerEnv{
		ContainerID:       t.grant.Id,
		NodeID:            m.node.ID,
		NodeURL:           m.url,
		ResourceManagers:  strings.Join(m.cfg.ResourceManagers, ","),
		ApplicationDir:    m.dir.application(t.grant.ApplicationId),
		LogDir:            logDir,
		MemoryMB:          fmt.Sprint(t.grant.Resources.GetMemoryMb()),
		Attempt:           fmt.Sprint(t.grant.ApplicationAttempt),
		Token:             m.cfg.Authority.Sign(claims),
		TaskToken:         m.cfg.Authority.Sign(auth.Claims{ApplicationID: t.grant.ApplicationId}),
		ApplicationSecret: m.cfg.Authority.ApplicationSecret(t.grant.ApplicationId),
		Certificate:       m.cfg.Authority.Certificate(),
	}
	pairs := map[string]string{"PATH": "PATH=/usr/local/bin:/usr/bin:/bin"}
	for _, name := range []string{"PATH", "HOME", "TMPDIR", "LANG"} {
		if value := os.Getenv(name); value != "" {
			pairs[name] = name + "=" + value
		}
	}
	if t.tenancy != nil {
		pairs[api.UserVariable] = api.UserVariable + "=" + t.tenancy.User
		if !m.cfg.Unconfined { // the daemon's are then out of reach
			pairs["HOME"], pairs["TMPDIR"] = "HOME="+m.dir.work(t.grant.Id), "TMPDIR="+m.dir.work(t.grant.Id)
		}
	}
	for _, pair := range platform.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		pairs[name] = pair
	}
	for name, value := range t.spec.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.Contains(value, "\x00") {
			return nil, fmt.Errorf("environment variable %q: a name cannot be empty or hold \"=\", and neither name nor value a zero byte", name)
		}
		pairs[name] = name + "=" + value
	}
	for name, value := range secrets {
		pairs[name] = name + "=" + value
	}
	if len(secrets) > 0 {
		pairs[api.SecretsVariable] = api.SecretsVariable + "=" + strings.Join(slices.Sorted(maps.Keys(secrets)), ",")
	}
	return slices.Sorted(maps.Values(pairs)), nil
}

func (m *Manager) placeArtifacts(ctx context.Context, t *tenant) error {
	t.artifacts = make([]*cacheEntry, len(t.spec.Artifacts))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelFetches)
	for i, artifact := range t.spec.Artifacts {
		group.Go(func() (err error) {
			if t.artifacts[i], err = m.placeArtifact(ctx, t, artifact); err != nil {
				return fmt.Errorf("prepare %q for the container: %w", artifact.Name, err)
			}
			return nil
		})
	}
	err := group.Wait()
	t.artifacts = slices.DeleteFunc(t.artifacts, func(entry *cacheEntry) bool { return entry == nil })
	return err
}

// placeArtifact may return an entry to release along with an error.
func (m *Manager) placeArtifact(ctx context.Context, t *tenant, artifact *platformpb.Artifact) (*cacheEntry, error) {
	if name := artifact.Name; !filepath.IsLocal(name) || name == "." || strings.Contains(name, "/") {
		return nil, errors.New("it must have a plain file name")
	}
	entry, err := m.cache.acquire(ctx, keyOf(artifact, t.tenancy.GetUser()), t.grant.ApplicationId)
	if err != nil {
		return nil, err
	}
	// Python looks for modules beside a script's real path, so files are hard links.
	link := os.Link
	if artifact.Archive {
		link = os.Symlink
	}
	err = link(entry.content(), filepath.Join(m.dir.work(t.grant.Id), artifact.Name))
	if errors.Is(err, fs.ErrExist) {
		err = errors.New("two files have this name")
	}
	return entry, err
}
