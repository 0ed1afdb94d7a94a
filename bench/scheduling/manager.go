package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/internal/auth"
	"github.com/weftmr/weft/internal/store"
	"github.com/weftmr/weft/rm"
)

const secretVariable = "BENCH_SECRET"

// manager is a ResourceManager in a process of its own, so that its memory and
// CPU time can be told from those of its peers.
type manager struct {
	address   string
	authority *auth.Authority
	command   *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

func startManager(nodes int) (m *manager, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	secret := auth.NewSecret()
	m = &manager{command: exec.Command(self, "-serve", fmt.Sprint(nodes))}
	m.command.Env, m.command.Stderr = append(os.Environ(), secretVariable+"="+secret), os.Stderr
	if m.authority, err = auth.NewAuthority(secret); err != nil {
		return nil, err
	}
	if m.questions, err = m.command.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := m.command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := m.command.Start(); err != nil {
		return nil, err
	}
	m.answers = bufio.NewReader(stdout)
	_, err = fmt.Fscanln(m.answers, &m.address)
	return m, err
}

func (m *manager) usage() (cpu time.Duration, peakBytes int64, err error) {
	if _, err = fmt.Fprintln(m.questions); err == nil {
		_, err = fmt.Fscanln(m.answers, &cpu, &peakBytes)
	}
	return cpu, peakBytes, err
}

func (m *manager) stop() error { return errors.Join(m.questions.Close(), m.command.Wait()) }

// serveResourceManager prints its address, submits the applications once the
// nodes have joined, and answers each line of its input with its usage.
func serveResourceManager(nodes int) error {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "weft-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	config := rm.Config{Dir: filepath.Join(dir, "raft"), Log: slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn}))}
	var errs [4]error
	config.Listener, errs[0] = net.Listen("tcp", "127.0.0.1:0")
	config.Authority, errs[1] = auth.NewAuthority(os.Getenv(secretVariable))
	config.Store, errs[2] = store.Open(ctx, filepath.Join(dir, "store"))
	config.Queues, errs[3] = queueTree()
	if err := errors.Join(errs[:]...); err != nil {
		return err
	}
	server, err := rm.Start(ctx, config)
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Println(server.Address())

	failed := make(chan error, 2)
	go func() {
		if err := submitAll(ctx, server, nodes); err != nil {
			failed <- err
		}
	}()
	go func() {
		for input := bufio.NewScanner(os.Stdin); input.Scan(); {
			cpu, peak := ownUsage()
			fmt.Println(int64(cpu), peak)
		}
		failed <- nil
	}()
	return <-failed
}

func submitAll(ctx context.Context, server *rm.Server, nodes int) error {
	if err := server.WaitForNodes(ctx, nodes); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(64)
	for i := range applications {
		group.Go(func() error {
			_, _, err := server.Submit(ctx, applicationSpec(i))
			return err
		})
	}
	return group.Wait()
}
