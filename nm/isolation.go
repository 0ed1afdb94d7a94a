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
	// installationParts lie beside the bin of a prefix or a virtualenv, or the shims of pyenv and its kin.
	installationParts = []string{"lib", "lib64", "libexec", "pyvenv.cfg", "versions", "version", "plugins", "pyenv.d"}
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
	switch err := sandbox.Available(); {
	case m.cfg.Unconfined, t.tenancy == nil && err != nil:
		return nil, nil
	case err != nil:
		return nil, err
	}
	var territory *platformpb.Territory
	m.view(func() { territory = m.territory })
	policy := &sandbox.Policy{
		Writable: slices.Concat(territory.GetShared(), []string{m.dir.work(t.grant.Id), logDir, m.dir.application(t.grant.ApplicationId), t.privateArea}),
		Hidden:   slices.Concat(territory.GetPrivate(), m.cfg.PrivatePaths, []string{m.cfg.Dir}),
		Claims:   t.tenancy.GetClaims(),
	}
	programs := []string{m.cfg.Binary}
	for _, entry := range t.artifacts {
		if entry.key.Archive { // the others are in its directory
			programs = append(programs, entry.content())
		}
	}
	if t.tenancy == nil {
		// The one user is the admin, whose scripts expect the machine as it is.
		policy.Writable, policy.Lenient = slices.Concat(policy.Writable, programs, []string{"/"}), true
	} else {
		policy.Writable = slices.Concat(policy.Writable, scratchFiles, m.cfg.WritablePaths)
		policy.Readable = slices.Concat(programs, systemDirs, installations(), m.cfg.ReadablePaths)
		policy.Hidden = append(policy.Hidden, storageCredentials()...)
	}
	return policy, policy.MakeClaims()
}

// storageCredentials returns the files in which the daemon may find its own key to S3.
func storageCredentials() []string {
	paths := []string{filepath.Join(os.Getenv("HOME"), ".aws"), os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE")}
	// A hidden path closes the directories above it to new files, so only those that exist count.
	return slices.DeleteFunc(paths, func(path string) bool { return !exists(path) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// installations returns the directories in PATH, with what their programs need
// from beside them. The whole parent is too much: it may be a home directory.
func installations() (paths []string) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		dirs := []string{dir}
		// A virtualenv's interpreter is a link into another installation.
		if python, err := filepath.EvalSymlinks(filepath.Join(dir, "python3")); err == nil {
			dirs = append(dirs, filepath.Dir(python))
		}
		for _, dir := range dirs {
			paths = append(paths, dir)
			for _, name := range installationParts {
				if path := filepath.Join(dir, "..", name); exists(path) {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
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
