//go:build storage

package storage

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
)

func TestJobsUseTheirOwnKeysAndNoneIsShown(t *testing.T) {
	t.Parallel()
	s := newSite(t, s3.Root)
	user, cluster := s.up()
	id, secret := s3.UserEnv[storage.AccessKeyVariable], s3.UserEnv[storage.SecretKeyVariable]
	own, shared := s3.Env[storage.SecretKeyVariable], s3.Env["STORE_DATA_"+storage.SecretKeyVariable]
	user.put(s.url("in"), "a\n")
	shown := map[string]string{}
	var jobs []string
	// The mapper prints its environment to its log, and to its output.
	printEnv := func(flags ...string) *harness.Command {
		out := s.url(fmt.Sprint("out", len(jobs)))
		return user.job(append(flags, "streaming", "-i", s.url("in"), "-o", out, "-r", "0", "--mapper", "cat; env >&2; env | tr A-Z a-z")...)
	}
	wantUserKey := func(run *harness.Command) {
		t.Helper()
		job := harness.JSON[api.Job](run.Want(0))
		jobs, shown["the run of "+job.ID] = append(jobs, job.ID), run.Stdout()+run.Stderr()
		env := user.Run("fs", "cat", job.Output+"/part-*").Want(0).Stdout()
		if !strings.Contains(env, strings.ToLower(secret)) || strings.Contains(env, strings.ToLower(own)) {
			t.Errorf("want the user's key and not the store's in:\n%s", env)
		}
	}

	printEnv().Want(2, "the job has no credentials for S3")
	printEnv("-Dfs.s3a.access.key="+id, "-Dfs.s3a.secret.key=wrong").Want(2, "refused these credentials")
	user.job(append(withKey, "wordcount", "-i", s.store+"/system", "-o", s.url("stolen"))...).Want(2, "the cluster's own")
	wantUserKey(printEnv(withKey...))
	wantUserKey(printEnv("-Dfs.s3a.access.key="+id, "-Dfs.s3a.secret.key="+secret))
	wantUserKey(printEnv("--env", storage.AccessKeyVariable+"="+id, "--env", storage.SecretKeyVariable+"="+secret))
	for _, name := range []string{storage.AccessKeyVariable, storage.SecretKeyVariable} {
		user.Run("secret", "set", "default", name).Want(0)
	}
	wantUserKey(printEnv())

	paths := []string{"/api/v1/jobs", "/api/v1/queues", "/api/v1/cluster", "/api/v1/backup", "/ws/v1/cluster/apps", "/"}
	for _, job := range jobs {
		shown["the logs of "+job] = user.Run("job", "logs", job).WantStdout(storage.SecretKeyVariable + "=").Stdout()
		paths = append(paths, "/jobs/"+job)
		for _, part := range []string{"", "/conf", "/spec", "/plan", "/tasks", "/output"} {
			paths = append(paths, "/api/v1/jobs/"+job+part)
		}
	}
	for _, path := range paths {
		var status int
		if status, shown[path] = cluster.HTTP(http.DefaultClient, http.MethodGet, cluster.URLs[0]+path, cluster.Token, ""); status != http.StatusOK {
			t.Errorf("%s answered %d", path, status)
		}
	}
	cluster.Stop()
	cluster.Run("fs", "get", s.store+"/system", "cluster/stored").Want(0)
	check(t, filepath.WalkDir(s.Path("cluster"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			shown[path] = string(must(os.ReadFile(path)))
		}
		return err
	}))
	for where, text := range shown {
		for whose, key := range map[string]string{"user's": secret, "store's": own, "shared": shared} {
			if strings.Contains(text, key) {
				t.Errorf("the %s key is in %s", whose, where)
			}
		}
	}
}

func TestADaemonWillNotShareItsOwnKey(t *testing.T) {
	t.Parallel()
	s := newSite(t, s3.Root)
	asDaemon(s.Sandbox).With("STORE_DATA_"+storage.AccessKeyVariable+"="+s3.Env[storage.AccessKeyVariable]).
		Run("up", "--dir", "cluster", "--listen", "127.0.0.1:0", "--", "--store", s.store).Want(2, "is the store's own key")
}

func TestOnHDFSAJobActsAsItsUser(t *testing.T) {
	t.Parallel()
	s := newSite(t, hdfs.Root)
	user, _ := s.up()
	user.With(storage.HDFSUserVariable+"=alice").Run("fs", "put", "cluster/cluster.json", s.url("in")).Want(0)
	run := func(flags ...string) *harness.Command {
		return user.job(append(flags, "wordcount", "-i", s.url("in"), "-o", s.url("out"))...)
	}
	run().Want(1, "permission denied to the HDFS user admin")
	run("--env", storage.HDFSUserVariable+"=alice").Want(0)
	user.With(storage.HDFSUserVariable+"=weft-data").Run("fs", "ls", s.store+"/system").Want(2, "denied")
}
