//go:build linux

package chaos

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/weftmr/weft/api/client"
	"github.com/weftmr/weft/e2e/harness"
)

const (
	managerCount, nodeCount = 3, 3
	// Machines is how many a Network must have.
	Machines = managerCount + nodeCount

	restPort, rpcPort, nodePort = ":18088", ":18030", ":18042"
	token                       = "a token for one chaos run"
	// silenceTimeout is the cluster's patience with a node or an AppMaster.
	silenceTimeout = 3 * time.Second
	// logTail is how much of each daemon's log a failed run shows.
	logTail = 12 << 10
)

// cluster is started daemon by daemon, as on plain machines.
type cluster struct {
	*harness.Sandbox
	t               *testing.T
	network         Network
	managers, nodes []*machine
}

// machine runs one daemon.
type machine struct {
	index int
	name  string
	args  []string
	// lives has a command for each time that the daemon was started.
	lives []*harness.Command
	// outage is set while a fault has the daemon.
	outage bool
}

func (m *machine) daemon() *harness.Command { return m.lives[len(m.lives)-1] }

func startCluster(t *testing.T, box *harness.Sandbox, network Network, store string) *cluster {
	box.Write("secret", "a secret for one chaos run")
	box.Write("token", token)
	var peers, urls []string
	for i := range managerCount {
		peers, urls = append(peers, network.Address(i)+rpcPort), append(urls, "http://"+network.Address(i)+restPort)
	}
	c := &cluster{
		Sandbox: box.With(client.ClusterVariable+"="+strings.Join(urls, ","), client.TokenVariable+"="+token),
		t:       t, network: network,
	}
	t.Cleanup(c.stop)
	for i := range managerCount {
		c.managers = append(c.managers, c.add(i, fmt.Sprint("rm-", i), "resourcemanager",
			"--listen", network.Address(i)+restPort, "--rpc-listen", peers[i], "--peers", strings.Join(peers, ","),
			"--plain-http", "--store", store, "--token-file", box.Path("token"), "--shared-root", "/",
			"--node-timeout", silenceTimeout.String(), "--appmaster-timeout", silenceTimeout.String()))
	}
	for i := range nodeCount {
		c.nodes = append(c.nodes, c.add(managerCount+i, fmt.Sprint("nm-", i), "nodemanager",
			"--listen", network.Address(managerCount+i)+nodePort, "--resourcemanagers", strings.Join(peers, ","),
			"--vcores", "1", "--memory", "4g"))
	}
	rest, err := client.New(strings.Join(urls, ","), token)
	must(t, err)
	harness.Eventually(t, "the nodes to join", func() bool {
		nodes, _ := rest.Nodes(t.Context()) // there are none until there is a leader
		return len(nodes) == nodeCount
	})
	return c
}

func (c *cluster) add(index int, name string, args ...string) *machine {
	m := &machine{index: index, name: name, args: append(args, "--dir", c.Path(name), "--secret-file", c.Path("secret"))}
	c.start(m)
	return m
}

func (c *cluster) start(m *machine) {
	command := c.network.Command(m.index, append([]string{harness.Weft(c.t)}, m.args...)...)
	m.lives = append(m.lives, c.StartProgram(command[0], command[1:]...))
}

func (c *cluster) machines() []*machine { return slices.Concat(c.managers, c.nodes) }

// stop runs last, after a failure too, when processes may be in any state.
func (c *cluster) stop() {
	for _, m := range c.machines() {
		m.daemon().Signal(syscall.SIGKILL)
		m.daemon().Wait()
		if c.t.Failed() {
			var log []byte
			for _, life := range m.lives {
				log = append(log, life.Stderr()...)
			}
			c.t.Logf("%s's log ends:\n%s", m.name, log[max(len(log)-logTail, 0):])
		}
	}
	for _, shim := range c.InRole("shim") {
		shim.Signal(syscall.SIGTERM)
		shim.Signal(syscall.SIGCONT)
	}
}

// leader returns nil unless a member that no fault has says that it leads.
func (c *cluster) leader() *machine {
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Second)
	defer cancel()
	for _, m := range healthy(c.managers) {
		rest, err := client.New("http://"+c.network.Address(m.index)+restPort, token)
		must(c.t, err)
		rest.Patience = 0
		if about, err := rest.Cluster(ctx); err == nil && about.Leader == c.network.Address(m.index)+rpcPort {
			return m
		}
	}
	return nil
}

func healthy(machines []*machine) []*machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m *machine) bool { return m.outage })
}

// tenants lists the processes of a node's containers, shims included.
func (c *cluster) tenants(node *machine) []harness.Process { return c.Under(c.Path(node.name)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
