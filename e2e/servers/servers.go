// Package servers runs real S3 and HDFS servers on loopback, for suites and
// benchmarks. It needs minio on the PATH, and what package hadoop needs.
package servers

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/weftmr/weft/e2e/hadoop"
)

const patience = 3 * time.Minute

// Server is a running server.
type Server struct {
	// Root is a path under which it takes files.
	Root string
	// Env holds the variables that a client needs.
	Env map[string]string

	dir   string
	cmd   *exec.Cmd
	ended chan struct{}
	// orders is the server's standard input.
	orders io.Writer
}

func (s *Server) start(cmd *exec.Cmd) error {
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	s.cmd, s.ended, cmd.Stdout, cmd.Stderr = cmd, make(chan struct{}), log, log
	if s.orders, err = cmd.StdinPipe(); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() {
		_ = cmd.Wait() // the log says why
		close(s.ended)
	}()
	return nil
}

// await stops the server if the condition does not come to hold.
func (s *Server) await(condition func() bool) error {
	for deadline := time.After(patience); !condition(); {
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-s.ended:
		case <-deadline:
		}
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return errors.Join(fmt.Errorf("%s is not ready:\n%s", s.cmd.Path, log), s.Close())
	}
	return nil
}

// Close stops the server and removes its data.
func (s *Server) Close() error {
	_ = s.cmd.Process.Kill() // it may have ended
	<-s.ended
	return os.RemoveAll(s.dir)
}

// S3 is a MinIO server with one bucket.
type S3 struct {
	Server
	Bucket string
	// Client has the credentials in Env, which may do anything.
	Client *minio.Client
}

// StartS3 keeps its data in dir.
func StartS3(ctx context.Context, dir string) (*S3, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	listener.Close()
	address, id, secret := listener.Addr().String(), rand.Text()[:20], rand.Text()
	s := &S3{Bucket: "weft", Server: Server{Root: "s3://weft", dir: dir, Env: map[string]string{
		"AWS_ENDPOINT_URL_S3": "http://" + address, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": id, "AWS_SECRET_ACCESS_KEY": secret, "AWS_SESSION_TOKEN": "",
	}}}
	if s.Client, err = minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(id, secret, ""), Region: "us-east-1"}); err != nil {
		return nil, err
	}
	cmd := exec.Command("minio", "server", "--quiet", "--address", address, filepath.Join(dir, "data"))
	cmd.Env = []string{"HOME=" + dir, "MINIO_ROOT_USER=" + id, "MINIO_ROOT_PASSWORD=" + secret, "MINIO_BROWSER=off", "MINIO_UPDATE=off"}
	if err := s.start(cmd); err != nil {
		return nil, err
	}
	return s, s.await(func() bool {
		response, err := http.Get("http://" + address + "/minio/health/cluster")
		if err != nil {
			return false
		}
		response.Body.Close()
		return response.StatusCode == http.StatusOK && s.Client.MakeBucket(ctx, s.Bucket, minio.MakeBucketOptions{}) == nil
	})
}

//go:embed *.java
var sources embed.FS

// HDFS has two name nodes, one of them on standby, and a data node.
type HDFS struct{ Server }

// StartHDFS keeps its data and its clients' configuration in dir.
func StartHDFS(ctx context.Context, dir string, jvmFlags []string) (*HDFS, error) {
	classes, err := hadoop.Compile(sources)
	if err != nil {
		return nil, err
	}
	cmd, err := hadoop.JVM{Classes: []string{classes}, Flags: jvmFlags}.Command(ctx, "Hdfs", dir)
	if err != nil {
		return nil, err
	}
	h := &HDFS{Server{Root: "hdfs://weft", dir: dir, Env: map[string]string{"HADOOP_CONF_DIR": dir}}}
	if err := h.start(cmd); err != nil {
		return nil, err
	}
	return h, h.awaitReady()
}

func (h *HDFS) awaitReady() error {
	return h.await(func() bool { return os.Remove(filepath.Join(h.dir, "ready")) == nil })
}

// FailOver makes the name nodes change places.
func (h *HDFS) FailOver() error {
	if _, err := io.WriteString(h.orders, "\n"); err != nil {
		return err
	}
	return h.awaitReady()
}
