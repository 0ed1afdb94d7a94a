//go:build storage

package storage

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"

	"github.com/weftmr/weft/e2e/hadoop"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/e2e/servers"
	"github.com/weftmr/weft/internal/storage"
)

// This process and those it starts have a daemon's variables for both servers.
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

// site is one test's part of a server.
type site struct {
	// Sandbox runs commands as a user, whose key for S3 reaches only dir.
	*harness.Sandbox
	t *testing.T
	// dir and store do not exist yet.
	dir, store string
}

func newSite(t *testing.T, root string) site {
	box := harness.New(t)
	name := filepath.Base(filepath.Dir(box.Dir))
	return site{asUser(box), t, storage.Join(root, "user", name), storage.Join(root, "stores", name)}
}

// asUser has the name in HDFS that the root token's jobs have.
func asUser(box *harness.Sandbox) *harness.Sandbox {
	return box.With(pairs(s3.UserEnv)...).With(storage.HDFSUserVariable + "=admin")
}

func asDaemon(box *harness.Sandbox) *harness.Sandbox {
	return box.With(pairs(s3.Env)...).With(pairs(hdfs.Env)...)
}

func pairs(variables map[string]string) (list []string) {
	for name, value := range variables {
		list = append(list, name+"="+value)
	}
	return list
}

func onBoth(t *testing.T, test func(t *testing.T, s site)) {
	t.Parallel()
	for name, root := range map[string]string{"S3": s3.Root, "HDFS": hdfs.Root} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, newSite(t, root))
		})
	}
}

func (s site) url(name string) string { return storage.Join(s.dir, name) }

// up starts a cluster on the site's store, and returns the site as its user sees it.
func (s site) up(flags ...string) (site, *harness.Cluster) {
	cluster := asDaemon(s.Sandbox).Up(append(flags, "--", "--store", s.store)...)
	s.Sandbox = asUser(cluster.Sandbox)
	return s, cluster
}

// withKey are the flags that give a job the user's key.
var withKey = []string{"--secret", storage.AccessKeyVariable, "--secret", storage.SecretKeyVariable}

// job starts `weft run`, with tasks in containers of their own and no speculation.
func (s site) job(args ...string) *harness.Command {
	return s.Start(slices.Concat([]string{"run"}, args, []string{
		"--json", "-Dmapreduce.job.ubertask.enable=false", "-Dmapreduce.map.speculative=false", "-Dmapreduce.reduce.speculative=false",
	})...)
}

func (s site) put(path, content string) {
	s.t.Helper()
	s.Write("upload", content)
	s.Run("fs", "put", "--overwrite", "upload", path).Want(0)
}

// fetch copies a directory to the sandbox, and returns its name there.
func (s site) fetch(dir string) string {
	s.t.Helper()
	s.Run("fs", "ls", storage.Join(dir, storage.StagingDir)).Want(2, "does not exist") // a copy leaves it out
	check(s.t, os.RemoveAll(s.Path("fetched")))
	s.Run("fs", "get", dir, "fetched").Want(0)
	return "fetched"
}

// uploads lists the keys of the unfinished uploads under a directory.
func uploads(t *testing.T, dir string) (keys []string) {
	t.Helper()
	prefix := strings.TrimPrefix(dir, s3.Root+"/") + "/"
	for _, upload := range must(minio.Core{Client: s3.Client}.ListMultipartUploads(t.Context(), servers.Bucket, prefix, "", "", "", 1000)).Uploads {
		keys = append(keys, upload.Key)
	}
	return keys
}

func wantNoUploads(t *testing.T, dir string) {
	t.Helper()
	if keys := uploads(t, dir); keys != nil {
		t.Errorf("uploads to %q were neither completed nor aborted", keys)
	}
}
