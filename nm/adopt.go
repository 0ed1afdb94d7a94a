package nm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/container"
	"github.com/weftmr/weft/internal/statefile"
)

// grantRecord is what the next Manager needs to adopt a container.
type grantRecord struct {
	// Grant is an encoded platformpb.Container.
	Grant []byte
	// Artifacts names the cache entries that the container uses.
	Artifacts []string
}

func (m *Manager) recordGrant(t *tenant) error {
	grant, err := proto.Marshal(t.grant)
	if err != nil {
		return err
	}
	record := grantRecord{Grant: grant}
	for _, entry := range t.artifacts {
		record.Artifacts = append(record.Artifacts, entry.name())
	}
	return statefile.Write(m.dir.grant(t.grant.Id), formatVersion, record)
}

// adopt takes over what the last Manager left, before any goroutine runs.
func (m *Manager) adopt() error {
	applications, err := os.ReadDir(m.dir.path("applications"))
	if err != nil {
		return err
	}
	for _, dir := range applications {
		if id, err := api.ParseAppID(dir.Name()); err == nil && id.String() == dir.Name() {
			m.applicationLocked(dir.Name())
		}
	}
	containers, err := os.ReadDir(m.dir.path("containers"))
	if err != nil {
		return err
	}
	for _, dir := range containers {
		err := m.adoptContainer(dir.Name())
		// The leader takes its absence as a loss.
		if incomplete(err) {
			m.log.Warn("dropping an incomplete container", "container", dir.Name(), "reason", err)
			remove(m.log, m.dir.container(dir.Name()))
		} else if err != nil {
			return fmt.Errorf("adopt %s: %w", dir.Name(), err)
		}
	}
	return nil
}

func (m *Manager) adoptContainer(id string) error {
	var record grantRecord
	if err := statefile.Read(m.dir.grant(id), formatVersion, &record); err != nil {
		return err
	}
	grant := new(platformpb.Container)
	if err := proto.Unmarshal(record.Grant, grant); err != nil {
		return err
	}
	process, err := container.Recover(m.dir.container(id))
	if err != nil {
		return err
	}
	t := m.admitLocked(grant)
	t.process.Store(process)
	t.artifacts = m.cache.pin(record.Artifacts)
	return nil
}

// incomplete reports whether err means that a container never ran, or that the
// power failed since.
func incomplete(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, statefile.ErrDamaged)
}

// StopContainers ends the containers that a dead NodeManager left in dir, and
// waits until their processes and cgroups are gone. It fails if a NodeManager
// is using dir. Logs and exits stay for the next one to report.
func StopContainers(ctx context.Context, dir string) error {
	d := directory(dir)
	containers, err := os.ReadDir(d.path("containers"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	lock, err := d.lock()
	if err != nil {
		return err
	}
	var stops errgroup.Group
	for _, entry := range containers {
		stops.Go(func() error {
			process, err := container.Recover(d.container(entry.Name()))
			if incomplete(err) {
				return nil
			}
			if err != nil {
				return err
			}
			process.Stop()
			_, err = process.Wait(ctx)
			return err
		})
	}
	return errors.Join(stops.Wait(), unlock(lock))
}
