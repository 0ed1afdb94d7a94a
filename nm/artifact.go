package nm

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/weftmr/weft/api/platformpb"
	"github.com/weftmr/weft/internal/archive"
)

// cacheKey names an artifact in the form that containers see it.
type cacheKey struct {
	SHA256              string
	Executable, Archive bool
	// Users share no entry, since a container can change the files it is given.
	User string
}

func keyOf(artifact *platformpb.Artifact, user string) cacheKey {
	return cacheKey{artifact.Sha256, artifact.Executable && !artifact.Archive, artifact.Archive, user}
}

func (m *Manager) fetchArtifact(ctx context.Context, key cacheKey, path string) error {
	m.metrics.fetches.Inc()
	if !key.Archive {
		return m.download(ctx, key, path)
	}
	packed := path + ".packed"
	if err := m.download(ctx, key, packed); err != nil {
		return err
	}
	_, err := archive.Unpack(ctx, packed, path, archive.DefaultLimits)
	return errors.Join(err, os.Remove(packed))
}

func (m *Manager) download(ctx context.Context, key cacheKey, path string) error {
	clusterStore, err := m.openStore(ctx)
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o444)
	if key.Executable {
		mode = 0o555
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = errors.Join(clusterStore.CopyArtifact(ctx, file, key.SHA256), file.Close())
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("node %s does not find it in the store %s, which all nodes must share: %w", m.node.ID, clusterStore.Root(), err)
	}
	if err != nil {
		return err
	}
	// File times are coarse: this makes even an immediate write break the seal.
	return os.Chtimes(path, time.Time{}, time.Now().Add(-time.Minute))
}

// seal describes a file or a tree well enough to notice a change to it.
type seal struct {
	// Bytes estimates the disk used.
	Bytes  int64
	Digest uint64
}

// sealContent makes a file or a tree read-only and describes it.
func sealContent(root string) (seal, error) {
	err := walk(root, func(path string, info fs.FileInfo) error {
		if info.Mode().Type() == fs.ModeSymlink {
			return nil
		}
		return os.Chmod(path, info.Mode()&^0o222)
	})
	if err != nil {
		return seal{}, err
	}
	return describe(root)
}

func (s seal) intact(root string) bool {
	now, err := describe(root)
	return err == nil && now == s
}

func describe(root string) (seal, error) {
	const blockBytes = 4 << 10
	var bytes int64
	digest := xxh3.New()
	err := walk(root, func(path string, info fs.FileInfo) error {
		bytes += max(info.Size(), blockBytes)
		_, err := fmt.Fprintln(digest, strings.TrimPrefix(path, root), info.Mode(), info.Size(), info.ModTime().UnixNano())
		return err
	})
	return seal{bytes, digest.Sum64()}, err
}

func walk(root string, visit func(path string, info fs.FileInfo) error) error {
	return filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(path, info)
	})
}
