//go:build linux

package harness

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/weftmr/weft/api"
	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/internal/lockfile"
)

const (
	clusterDir = "cluster"
	// logTail is how much of each daemon's log a failed test shows.
	logTail = 16 << 10
)

// Cluster is a running `weft up`. Commands in its Sandbox use the cluster.
type Cluster struct {
	*Sandbox
	// Up is the `weft up` command.
	Up     *Command
	Client *client.Client
	// URLs has one for each ResourceManager.
	URLs  []string
	Token string
}

// Up starts a cluster with these flags of `weft up`, on free ports, and stops it
// when the test ends. Unless the flags differ, a node runs one task at a time.
// Called again after Stop, it brings back the same cluster.
func (s *Sandbox) Up(flags ...string) *Cluster {
	s.t.Helper()
	env := filepath.Join(clusterDir, "env")
	must(s.t, os.RemoveAll(s.Path(env)))
	defaults := []string{"up", "--dir", s.Path(clusterDir), "--listen", "127.0.0.1:0", "--vcores", "1", "--memory", "4g"}
	c := &Cluster{Sandbox: s, Up: s.Start(append(defaults, flags...)...)}
	s.t.Cleanup(c.cleanup)
	c.Up.Until("the cluster to be ready", func() bool { return s.Exists(env) })

	values := s.StartProgram("sh", "-c", `. ./`+env+` && printenv WEFT_CLUSTER && printenv WEFT_TOKEN`).Want(0).Stdout()
	urls, token, _ := strings.Cut(strings.TrimSpace(values), "\n")
	c.Sandbox = s.With(client.ClusterVariable+"="+urls, client.TokenVariable+"="+token)
	c.URLs, c.Token = strings.Split(urls, ","), token
	var err error
	c.Client, err = client.New(urls, token)
	must(s.t, err)
	return c
}

// Stop presses Ctrl-C, which must end every process of the cluster.
func (c *Cluster) Stop() {
	c.t.Helper()
	c.Up.Signal(syscall.SIGINT)
	c.Up.Want(0)
}

func (c *Cluster) cleanup() {
	if !c.Up.Ended() {
		defer c.Stop()
	}
	if !c.t.Failed() {
		return
	}
	logs, _ := filepath.Glob(c.Path(clusterDir + "/*/log"))
	for _, path := range logs {
		log, _ := os.ReadFile(path)
		c.t.Logf("%s ends:\n%s", path, log[max(len(log)-logTail, 0):])
	}
}

// Tasks returns a job's tasks with their attempts.
func (c *Cluster) Tasks(jobID string) []api.Task {
	c.t.Helper()
	return JSON[[]api.Task](c.Run("job", "tasks", jobID, "--json").Want(0))
}

// Containers lists the processes that run inside containers.
func (s *Sandbox) Containers() []Process {
	s.t.Helper()
	return slices.DeleteFunc(s.Processes(), func(p Process) bool { return p.ContainerID == "" && p.Role() != "shim" })
}

// HTTP sends one request, with a bearer token unless that is empty, and returns
// the answer's status and body.
func (c *Cluster) HTTP(via *http.Client, method, url, token, body string) (int, string) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, url, strings.NewReader(body))
	must(c.t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := via.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(c.t, err)
	return response.StatusCode, string(answer)
}

// Daemon is one ResourceManager or NodeManager of a cluster.
type Daemon struct {
	// Dir is its directory.
	Dir     string
	cluster *Cluster
}

// RM returns a ResourceManager, counted from 0.
func (c *Cluster) RM(k int) Daemon { return c.daemon("rm", k) }

// Node returns a NodeManager, counted from 0.
func (c *Cluster) Node(k int) Daemon { return c.daemon("nm", k) }

func (c *Cluster) daemon(role string, k int) Daemon {
	return Daemon{c.Path(fmt.Sprintf("%s/%s-%d", clusterDir, role, k)), c}
}

// Leader returns the ResourceManager that leads, once one does.
func (c *Cluster) Leader() Daemon {
	c.t.Helper()
	about, err := c.Client.Cluster(c.t.Context())
	must(c.t, err)
	for k := range c.URLs {
		if c.RM(k).Flag("--rpc-listen") == about.Leader {
			return c.RM(k)
		}
	}
	c.t.Fatalf("the leader %s is none of the cluster's ResourceManagers", about.Leader)
	return Daemon{}
}

// Flag returns the value of a flag that the daemon is started with.
func (d Daemon) Flag(name string) string {
	d.cluster.t.Helper()
	script, err := os.ReadFile(filepath.Join(d.Dir, "start"))
	must(d.cluster.t, err)
	words := strings.Fields(string(script))
	return words[slices.Index(words, name)+1]
}

// ID is a NodeManager's ID, as attempts and processes give it.
func (d Daemon) ID() string {
	t := d.cluster.t
	t.Helper()
	nodes, err := d.cluster.Client.Nodes(t.Context())
	must(t, err)
	for _, node := range nodes {
		if node.URL == "https://"+d.Flag("--listen") {
			return node.ID
		}
	}
	t.Fatalf("%s is none of the nodes %v", d.Dir, nodes)
	return ""
}

// PID is zero while the daemon is not running.
func (d Daemon) PID() int {
	d.cluster.t.Helper()
	pid, err := lockfile.Holder(filepath.Join(d.Dir, "pid"))
	must(d.cluster.t, err)
	return pid
}

// Signal signals the daemon, which must be running. SIGSTOP pauses it.
func (d Daemon) Signal(signal syscall.Signal) {
	d.cluster.t.Helper()
	pid := d.PID()
	if pid == 0 {
		d.cluster.t.Fatalf("%s is not running", d.Dir)
	}
	must(d.cluster.t, syscall.Kill(pid, signal))
}

// Kill crashes the daemon. A NodeManager's containers run on.
func (d Daemon) Kill() {
	d.cluster.t.Helper()
	d.Signal(syscall.SIGKILL)
	d.AwaitExit()
}

// AwaitExit waits until the daemon is not running.
func (d Daemon) AwaitExit() {
	d.cluster.t.Helper()
	Eventually(d.cluster.t, d.Dir+" to end", func() bool { return d.PID() == 0 })
}

// Start runs the daemon again, as a person would.
func (d Daemon) Start() {
	d.cluster.t.Helper()
	d.cluster.StartProgram("sh", filepath.Join(d.Dir, "start")).Until("the daemon to start", func() bool { return d.PID() != 0 })
}
