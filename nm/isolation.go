package nm

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/sandbox"
)

var (
	// systemDirs are what programs need in order to run.
	systemDirs = []string{
		"/bin", "/sbin", "/usr", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix", "/snap", "/proc", "/sys",
		"/etc/resolv.conf", // often a link into /run
	}
	// scratchFiles are open to every program. The devices leave out the disks.
	scratchFiles = []string{"/tmp", "/var/tmp", "/dev/shm", "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"}
)

// cannotIsolate says why this node must not serve a cluster with several users.
func (c *Config) cannotIsolate() string {
	if err := sandbox.Available(); err != nil && !c.Unconfined {
		return fmt.Sprintf("the cluster has several users, and this node cannot keep them apart: %v; --unconfined waives that", err)
	}
	return ""
}

// confinement returns nil for a container that runs with all of the daemon's access.
func (m *Manager) confinement(t *tenant, logDir string) (*sandbox.Policy, error) {
	if err := sandbox.Available(); err != nil || m.cfg.Unconfined {
		if t.tenancy != nil && !m.cfg.Unconfined {
			return nil, err
		}
		return nil, nil
	}
	var territory *platformpb.Territory
	m.view(func() { territory = m.territory })
	policy := &sandbox.Policy{
		Writable: slices.Concat(territory.GetShared(), []string{m.dir.work(t.grant.Id), logDir, m.dir.application(t.grant.ApplicationId)}),
		Readable: []string{m.cfg.Binary},
		Hidden:   slices.Concat(territory.GetPrivate(), m.cfg.PrivatePaths, []string{m.cfg.Dir}),
	}
	for _, entry := range t.artifacts {
		policy.Readable = append(policy.Readable, entry.content())
	}
	// The one user is the admin, whose scripts expect the machine as it is.
	if t.tenancy == nil {
		policy.Writable, policy.OnlyHide = append(policy.Writable, "/"), true
		return policy, nil
	}
	policy.Writable = slices.Concat(policy.Writable, scratchFiles, m.cfg.WritablePaths)
	policy.Readable = slices.Concat(policy.Readable, systemDirs, m.cfg.ReadablePaths,
		filepath.SplitList(os.Getenv("PATH")), []string{os.Getenv("HADOOP_CONF_DIR")})
	policy.Claims = t.tenancy.Claims
	return policy, policy.MakeClaims()
}

// forScrapers admits other daemons, and the tokens that the leader has named.
func (m *Manager) forScrapers(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var scrapers *platformpb.Scrapers
		m.view(func() { scrapers = m.scrapers })
		digest := auth.DigestOf(auth.RequestToken(r))
		if !auth.IsPeer(r.TLS) && !slices.ContainsFunc(scrapers.GetSha256(), func(known []byte) bool { return slices.Equal(known, digest[:]) }) {
			http.Error(w, "this needs a token with the role metrics or admin", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	}
}
