package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/weftmr/weft/api/client"
)

// weft runs a job on an embedded cluster, whose start and stop are timed too.
func (b *bench) weft(job string, flags ...string) runner {
	return func(input, output string) (measurement, error) {
		return b.embedded(slices.Concat([]string{"run", job, "-i", input, "-o", output}, flags)...)
	}
}

// embedded times a weft command that has no cluster.
func (b *bench) embedded(args ...string) (measurement, error) {
	home := filepath.Join(b.dir, "home")
	defer os.RemoveAll(home)
	command := exec.Command(b.program("weft"), args...)
	command.Env = append(os.Environ(), "WEFT_CLUSTER=", "WEFT_HOME="+home)
	return timeCommand(command)
}

// cluster is a running `weft up`.
type cluster struct {
	*client.Client
	bench *bench
	dir   string
	env   []string
	// exports are the variables that name the cluster and its token.
	exports map[string]string
}

// clusterRunner is a runner that is given a cluster.
type clusterRunner = func(c *cluster, input, output string) (measurement, error)

var exportLine = regexp.MustCompile(`(?m)^export (\w+)='?([^'\n]*)'?$`)

// onCluster starts a cluster with these flags for each run. Its start and stop are not timed.
func (b *bench) onCluster(flags []string, run clusterRunner) runner {
	return func(input, output string) (m measurement, err error) {
		c := &cluster{bench: b, dir: filepath.Join(b.dir, "cluster"), env: os.Environ()}
		if err := os.RemoveAll(c.dir); err != nil {
			return m, err
		}
		defer os.RemoveAll(c.dir)
		var log bytes.Buffer
		up := exec.Command(b.program("weft"), slices.Concat([]string{"up", "--dir", c.dir, "--listen", "127.0.0.1:0"}, flags)...)
		up.Stderr = &log
		if err := up.Start(); err != nil {
			return m, err
		}
		ended := make(chan error, 1)
		go func() { ended <- up.Wait() }()
		for !c.connect() {
			select {
			case err := <-ended:
				return m, fmt.Errorf("weft up: %w\n%s", err, &log)
			case <-time.After(10 * time.Millisecond):
			}
		}
		defer func() { err = errors.Join(err, up.Process.Signal(os.Interrupt), <-ended) }()
		return run(c, input, output)
	}
}

func (c *cluster) connect() bool {
	exports, _ := os.ReadFile(filepath.Join(c.dir, "env"))
	c.exports = map[string]string{}
	for _, match := range exportLine.FindAllStringSubmatch(string(exports), -1) {
		c.exports[match[1]] = match[2]
		c.env = append(c.env, match[1]+"="+match[2])
	}
	var err error
	c.Client, err = client.New(c.exports[client.ClusterVariable], c.exports[client.TokenVariable])
	return err == nil
}

// command is weft, set to use the cluster.
func (c *cluster) command(args ...string) *exec.Cmd {
	command := exec.Command(c.bench.program("weft"), args...)
	command.Env = c.env
	return command
}

// run times a whole `weft run`. Its tasks are not its children, so only the time is known.
func (c *cluster) run(job, input, output string, flags ...string) (measurement, error) {
	m, err := timeCommand(c.command(slices.Concat([]string{"run", job, "-i", input, "-o", output}, flags)...))
	return measurement{wall: m.wall}, err
}
