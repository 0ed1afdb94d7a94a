package nm

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/container"
)

const (
	parallelUploads  = 8
	maxUploadBackoff = 30 * time.Second
)

// storeLogs uploads an ended container's logs, and tries until the Manager is
// closed. It reports whether the store has them all.
func (m *Manager) storeLogs(t *tenant) bool {
	process := t.process.Load()
	if process == nil {
		return true
	}
	for backoff := 100 * time.Millisecond; ; backoff = min(2*backoff, maxUploadBackoff) {
		lastTry := m.running.Err() != nil
		err := m.uploadLogs(t, process.Logs())
		if err == nil {
			return true
		}
		m.metrics.failedUploads.Inc()
		m.log.Warn("cannot store a container's logs, so they stay on this node for now", "container", t.grant.Id, "error", err)
		if lastTry {
			return false
		}
		sleep(m.running, backoff)
	}
}

func (m *Manager) uploadLogs(t *tenant, logs container.Logs) error {
	files := logs.List()
	if len(files) == 0 {
		return nil
	}
	clusterStore, err := m.openStore(m.finishing)
	if err != nil {
		return err
	}
	var uploads errgroup.Group
	for _, file := range files {
		select {
		case m.uploadSlots <- struct{}{}:
		case <-m.finishing.Done():
			return errors.Join(m.finishing.Err(), uploads.Wait())
		}
		uploads.Go(func() error {
			defer func() { <-m.uploadSlots }()
			log, err := logs.Open(file.Name, 0)
			if errors.Is(err, fs.ErrPermission) {
				m.log.Warn("skipping a log that its container made unreadable", "container", t.grant.Id, "error", err)
				return nil
			}
			if err != nil {
				return err
			}
			defer log.Close()
			return clusterStore.PutStream(m.finishing, storedLog(t.grant.ApplicationId, t.grant.Id, file.Name), log)
		})
	}
	return uploads.Wait()
}
