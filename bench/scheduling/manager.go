package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/auth"
)

// manager is a running `weft resourcemanager`, with its defaults.
type manager struct {
	dir, url, address, token string
	authority                *auth.Authority
	command                  *exec.Cmd
}

var (
	servingLine = regexp.MustCompile(` rest=(\S+) rpc=(\S+)`)
	cpuLine     = regexp.MustCompile(`(?m)^process_cpu_seconds_total (\S+)`)
)

// startManager builds weft in dir, and keeps the cluster there.
func startManager(dir string) (*manager, error) {
	weft, queueFile := filepath.Join(dir, "weft"), filepath.Join(dir, "queues.json")
	if output, err := exec.Command("go", "build", "-o", weft, "github.com/weftmr/weft/cmd/weft").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, output)
	}
	tree, _ := json.Marshal(api.QueueTree{Queues: queueDefinitions()})
	if err := os.WriteFile(queueFile, tree, 0o666); err != nil {
		return nil, err
	}
	m := &manager{dir: filepath.Join(dir, "rm")}
	m.command = exec.Command(weft, "resourcemanager", "--dir", m.dir, "--queues", queueFile, "--listen", "127.0.0.1:0", "--rpc-listen", "127.0.0.1:0")
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	m.command.Stderr = log
	if err := m.command.Start(); err != nil {
		return nil, err
	}
	if err := m.awaitServing(log.Name()); err != nil {
		return nil, errors.Join(err, m.stop())
	}
	return m, nil
}

func (m *manager) awaitServing(logPath string) error {
	for deadline := time.Now().Add(time.Minute); m.url == ""; time.Sleep(10 * time.Millisecond) {
		log, err := os.ReadFile(logPath)
		if err != nil || time.Now().After(deadline) {
			return errors.Join(err, fmt.Errorf("the ResourceManager did not start:\n%s", log))
		}
		if match := servingLine.FindStringSubmatch(string(log)); match != nil {
			m.url, m.address = match[1], match[2]
		}
	}
	secret, secretErr := auth.ReadSecret(filepath.Join(m.dir, "secret"))
	var tokenErr, authorityErr error
	m.token, tokenErr = auth.ReadSecret(filepath.Join(m.dir, "token"))
	m.authority, authorityErr = auth.NewAuthority(secret)
	return errors.Join(secretErr, tokenErr, authorityErr)
}

func (m *manager) submitAll(ctx context.Context) error {
	cluster, err := client.New(m.url, m.token)
	if err != nil {
		return err
	}
	size := api.Resources{MemoryMB: containerSize.MemoryMb, VCores: float64(containerSize.Millicores) / 1000}
	var group errgroup.Group
	group.SetLimit(64)
	for i := range applications {
		group.Go(func() error {
			submission := api.ApplicationSubmission{Command: []string{"master"}, Queue: leafName(i), Resources: size, LargestContainer: &size}
			_, err := cluster.SubmitApplication(ctx, client.ApplicationRequest{ApplicationSubmission: submission})
			return err
		})
	}
	return group.Wait()
}

func (m *manager) cpuTime() (time.Duration, error) {
	request, err := http.NewRequest(http.MethodGet, m.url+"/metrics", nil)
	if err != nil {
		return 0, err
	}
	request.Header.Set("Authorization", "Bearer "+m.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	metrics, err := io.ReadAll(response.Body)
	match := cpuLine.FindSubmatch(metrics)
	if match == nil {
		return 0, errors.Join(err, errors.New("the metrics give no CPU time"))
	}
	seconds, err := strconv.ParseFloat(string(match[1]), 64)
	return time.Duration(seconds * float64(time.Second)), err
}

func (m *manager) stop() error {
	err := m.command.Process.Kill()
	_ = m.command.Wait() // it says only that it was killed
	return err
}

// peakBytes is known once it has stopped.
func (m *manager) peakBytes() int64 {
	peak := m.command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "linux" {
		peak <<= 10 // Linux counts kilobytes, and macOS bytes
	}
	return peak
}
