// Package servers runs real S3 and HDFS servers on loopback, for suites and
// benchmarks. It needs SeaweedFS's weed or minio on the PATH, and what package hadoop needs.
package servers

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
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
	// orders is the server's standard input. It ends when that does, and so
	// cannot outlive a test that panics.
	orders io.WriteCloser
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
			_ = s.cmd.Process.Kill() // it may have ended
		}
		log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
		return errors.Join(fmt.Errorf("%s is not ready:\n%s", s.cmd.Path, log), s.Close())
	}
	return nil
}

// Close stops the server and removes its data.
func (s *Server) Close() error {
	s.orders.Close()
	<-s.ended
	return os.RemoveAll(s.dir)
}
