package nm

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	diskCheckInterval = time.Second
	// A sync makes the file system flush the containers' writes too, so a healthy
	// disk gets one only on every so many checks.
	checksPerSync = 60
	diskHangTime  = 2 * time.Minute
)

func (m *Manager) watchDisk() {
	for check := 1; sleep(m.running, diskCheckInterval); check++ {
		m.checkDisk(check%checksPerSync == 0)
	}
}

// checkDisk records and returns what is wrong with the disk, if anything.
func (m *Manager) checkDisk(sync bool) (problem string) {
	hang := time.AfterFunc(diskHangTime, func() {
		m.setDiskProblem(fmt.Sprintf("the disk under %s has not answered for %v", m.dir, diskHangTime))
	})
	var recovering bool
	m.view(func() { recovering = m.diskProblem != "" })
	problem = m.findDiskProblem(sync, recovering)
	hang.Stop()
	m.setDiskProblem(problem)
	return problem
}

// findDiskProblem asks more of a disk that is recovering, so that it does not flap.
func (m *Manager) findDiskProblem(sync, recovering bool) string {
	needed := uint64(m.cfg.MinFreeBytes)
	if recovering {
		needed += needed / 4
	}
	free, err := freeBytes(m.cfg.Dir)
	if err == nil && free < needed {
		m.cache.shrink(0)
		free, err = freeBytes(m.cfg.Dir)
	}
	if err == nil && free < needed {
		return fmt.Sprintf("the disk under %s is full: it has less than %s free", m.dir, humanize.IBytes(uint64(m.cfg.MinFreeBytes)))
	}
	if err == nil {
		err = probe(m.dir.path("cache"), sync || recovering)
	}
	if err == nil {
		return ""
	}
	// The probe's name changes, and the same problem must read the same.
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fmt.Sprintf("the disk under %s is failing: %v", m.dir, err)
}

func (m *Manager) setDiskProblem(problem string) {
	var previous string
	m.update(func() { previous, m.diskProblem = m.diskProblem, problem })
	switch problem {
	case previous:
	case "":
		m.log.Info("the disk is healthy again")
	default:
		m.log.Error("the node takes no work", "problem", problem)
	}
}

// memoryWarning is empty unless the node's files use up its containers' memory.
func (m *Manager) memoryWarning() string {
	if !inMemory(m.cfg.Dir) {
		return ""
	}
	return fmt.Sprintf("%s is kept in memory (tmpfs), so the files that a container writes there count toward its memory: move it to a disk", m.dir)
}

func freeBytes(dir string) (uint64, error) {
	var stat syscall.Statfs_t
	err := syscall.Statfs(dir, &stat)
	return stat.Bavail * uint64(stat.Bsize), err
}

func probe(dir string, sync bool) error {
	file, err := os.CreateTemp(dir, "probe")
	if err != nil {
		return err
	}
	if _, err = file.WriteString("probe"); err == nil && sync {
		err = file.Sync()
	}
	return errors.Join(err, file.Close(), os.Remove(file.Name()))
}
