// Package onebox runs whole clusters on one machine: one whose daemons are
// processes of their own (Up), and one inside this process for a single job
// (StartEmbedded).
package onebox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/internal/daemon"
	"github.com/weftmr/weft/internal/lockfile"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/mrruntime/commit"
	"github.com/weftmr/weft/nm"
)

// Home is the directory in which weft keeps a user's state.
//
//	token            for the REST ports of embedded clusters
//	store/           their one cluster store, and so their history
//	clock            the last cluster timestamp given out; its lock guards runs/
//	runs/TIMESTAMP/  an embedded cluster, until it ends or is swept
//	builds/          job binaries
//	cluster/         the default directory of `weft up`
type Home string

// FindHome returns $WEFT_HOME, or else weft's XDG state directory.
func FindHome() (Home, error) {
	if dir := os.Getenv("WEFT_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home(dir), err
	}
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return Home(filepath.Join(dir, "weft")), nil
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: set WEFT_HOME to a directory for weft's state", err)
	}
	return Home(filepath.Join(dir, ".local", "state", "weft")), nil
}

// Builds is where job binaries are built.
func (h Home) Builds() string { return h.path("builds") }

// DataDir is what weft:/// stands for in embedded runs.
func (h Home) DataDir() string { return store.DataDirOf(h.path(storeDir)) }

// Cluster is the default directory of Up.
func (h Home) Cluster() string { return h.path("cluster") }

func (h Home) path(name string) string { return filepath.Join(string(h), name) }

// tick returns a cluster timestamp that no other cluster of this home has had,
// and holds the lock on runs/ until unlock is closed.
func (h Home) tick() (timestamp int64, unlock io.Closer, err error) {
	clock, err := lockfile.Wait(h.path("clock"))
	if err != nil {
		return 0, nil, fmt.Errorf("%w: set WEFT_HOME to a directory for weft's state", err)
	}
	var last int64
	_, _ = fmt.Fscan(clock, &last) // a new clock is empty
	timestamp = max(time.Now().UnixMilli(), last+1)
	if _, err := clock.WriteAt(fmt.Appendln(nil, timestamp), 0); err != nil {
		clock.Close()
		return 0, nil, err
	}
	return timestamp, clock, nil
}

// excludeOthers returns the lock on runs/, or nil if any run but one's own is live.
func (h Home) excludeOthers(own int64) io.Closer {
	clock, err := lockfile.Wait(h.path("clock"))
	if err != nil {
		return nil
	}
	runs, err := h.runs()
	if err != nil || slices.ContainsFunc(runs, func(r run) bool { return r.timestamp != own && r.live() }) {
		clock.Close()
		return nil
	}
	return clock
}

// run is the directory of one embedded cluster, which runs one job.
type run struct {
	dir       string
	timestamp int64
}

// The files of a run, beside daemon.PIDFile.
const (
	urlFile    = "url"
	outputFile = "output"
	nodeDir    = "node"
)

func (h Home) run(timestamp int64) run {
	return run{filepath.Join(h.path("runs"), strconv.FormatInt(timestamp, 10)), timestamp}
}

// runs lists those that are live or have crashed.
func (h Home) runs() ([]run, error) {
	entries, err := os.ReadDir(h.path("runs"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var runs []run
	for _, entry := range entries {
		if timestamp, err := strconv.ParseInt(entry.Name(), 10, 64); err == nil {
			runs = append(runs, h.run(timestamp))
		}
	}
	return runs, nil
}

// sweep cleans up after crashed runs, and returns the live ones. It needs the lock on runs/.
func (h Home) sweep(ctx context.Context) (live []run, err error) {
	runs, err := h.runs()
	for _, r := range runs {
		if lock, err := lockfile.Try(r.path(daemon.PIDFile)); err != nil {
			live = append(live, r)
		} else if err := errors.Join(nm.StopContainers(ctx, r.path(nodeDir)), r.remove(ctx), lock.Close()); err != nil {
			slog.Warn("cannot clean up after a crashed run", "dir", r.dir, "error", err)
		}
	}
	return live, err
}

func (r run) job() string { return api.AppID{Cluster: r.timestamp, Sequence: 1}.Job() }

func (r run) path(name string) string { return filepath.Join(r.dir, name) }

// read gives "" for a file that is not written yet, or has gone with its run.
func (r run) read(name string) string {
	content, _ := os.ReadFile(r.path(name))
	return string(content)
}

func (r run) write(name, content string) error {
	return os.WriteFile(r.path(name), []byte(content), 0o600)
}

// live is only for other processes' runs: asking would drop this one's lock.
func (r run) live() bool {
	pid, _ := lockfile.Holder(r.path(daemon.PIDFile))
	return pid != 0
}

// liveURL is "" unless the run's cluster is serving.
func (r run) liveURL() string {
	if !r.live() {
		return ""
	}
	return r.read(urlFile)
}

// remove drops all that a run has left. Output that its job had staged is
// dropped too, or published if that had been decided.
func (r run) remove(ctx context.Context) error {
	var abortErr error
	// An output without staged data may be someone else's, which the job was refused.
	if output := r.read(outputFile); output != "" {
		if _, err := os.Stat(filepath.Join(output, storage.StagingDir, r.job())); err == nil {
			abortErr = commit.Abort(ctx, output, r.job())
		}
	}
	return errors.Join(abortErr, nm.Remove(r.dir))
}
