//go:build storage

package storage

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/weftmr/weft/e2e/hadoop"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/e2e/servers"
	"github.com/weftmr/weft/internal/storage"
	"github.com/weftmr/weft/internal/storage/storagetest"
)

// This process and those it starts have these servers' variables.
var (
	s3   *servers.S3
	hdfs *servers.HDFS
)

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "weft-storage-"))
	defer os.RemoveAll(dir)
	s3 = must(servers.StartS3(context.Background(), filepath.Join(dir, "s3")))
	defer s3.Close()
	hdfs = must(servers.StartHDFS(context.Background(), filepath.Join(dir, "hdfs"), hadoop.QuickStart))
	defer hdfs.Close()
	env := maps.Clone(s3.Env)
	maps.Copy(env, hdfs.Env)
	for name, value := range env {
		must(0, os.Setenv(name, value))
	}
	harness.MainWaiting(m, 4)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onBoth gives a test a directory of its own on each server.
func onBoth(t *testing.T, test func(t *testing.T, dir string)) {
	t.Parallel()
	for name, root := range map[string]string{"S3": s3.Root, "HDFS": hdfs.Root} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newDir(t, root))
		})
	}
}

func newDir(t *testing.T, root string) string {
	return storage.Join(root, filepath.Base(filepath.Dir(t.TempDir())))
}

// uploads lists the keys of the unfinished uploads under a directory.
func uploads(t *testing.T, dir string) (keys []string) {
	t.Helper()
	// MinIO takes no prefix that is less than a whole key.
	for _, upload := range must(minio.Core{Client: s3.Client}.ListMultipartUploads(t.Context(), s3.Bucket, "", "", "", "", 10000)).Uploads {
		if storage.Within(storage.Join(s3.Root, upload.Key), dir) {
			keys = append(keys, upload.Key)
		}
	}
	return keys
}

func wantNoUploads(t *testing.T, dir string) {
	t.Helper()
	if keys := uploads(t, dir); keys != nil {
		t.Errorf("uploads to %q were neither completed nor aborted", keys)
	}
}

func TestConformance(t *testing.T) {
	onBoth(t, func(t *testing.T, dir string) {
		storagetest.Run(t, dir)
		wantNoUploads(t, dir)
	})
}
