package quorum

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

const (
	directoryVersion = "1"
	identityKey      = "weft.member" // holds "VERSION ID"
	keptSnapshots    = 2
	lockPatience     = time.Second
)

// disk is what a member stores. Its ID lasts exactly as long as its votes and log.
type disk struct {
	id        string
	logs      raft.LogStore
	stable    raft.StableStore
	snapshots raft.SnapshotStore
	close     func() error
}

func openDisk(dir string, log io.Writer) (*disk, error) {
	if dir == "" {
		memory := raft.NewInmemStore()
		return &disk{rand.Text(), memory, memory, raft.NewInmemSnapshotStore(), func() error { return nil }}, nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	db, err := raftboltdb.New(raftboltdb.Options{
		Path:        filepath.Join(dir, "raft.db"),
		BoltOptions: &bbolt.Options{Timeout: lockPatience},
	})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, errors.New("another ResourceManager is using it")
	} else if err != nil {
		return nil, err
	}
	d := &disk{logs: db, stable: db, close: db.Close}
	if d.id, err = identify(db); err == nil {
		d.snapshots, err = raft.NewFileSnapshotStore(dir, keptSnapshots, log)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return d, nil
}

func identify(db raft.StableStore) (string, error) {
	stored, err := db.Get([]byte(identityKey))
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		id := rand.Text()
		return id, db.Set([]byte(identityKey), []byte(directoryVersion+" "+id))
	} else if err != nil {
		return "", err
	}
	version, id, _ := strings.Cut(string(stored), " ")
	if version != directoryVersion {
		return "", fmt.Errorf("it has format version %s, and this weft reads version %s", version, directoryVersion)
	}
	return id, nil
}
