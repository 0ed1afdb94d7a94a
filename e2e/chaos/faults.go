//go:build linux

package chaos

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/weftmr/weft/appmaster/jobspec"
	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/nm"
)

// kind is one way to hurt a cluster.
type kind struct {
	name string
	// needsHealing is the role of which a job can do without only one for good, or always.
	needsHealing string
	// strike returns nil if there is no victim just now, and otherwise the repair.
	strike func(c *cluster, random *rand.Rand) (heal func())
}

const always = "always"

// A picker chooses a machine that no fault has, or nil.
type picker func(c *cluster, random *rand.Rand) *machine

func kinds(partitions bool) []kind {
	all := []kind{
		{"kill leader", "manager", onMachine(theLeader, kill)},
		{"pause leader", "manager", onMachine(theLeader, pause)},
		{"kill follower", "manager", onMachine(aFollower, kill)},
		{"pause follower", "manager", onMachine(aFollower, pause)},
		{"kill all members", always, killAllMembers},
		{"kill NodeManager", "node", onMachine(aNode, kill)},
		{"pause NodeManager", "node", onMachine(aNode, pause)},
		{"destroy node", "node", onMachine(aNode, destroy)},
		{"pause node", "node", onMachine(aNode, suspend)},
	}
	for _, role := range []string{"shim", "appmaster", "taskhost", "plugin"} {
		all = append(all,
			kind{"kill " + role, "", onProcess(role, syscall.SIGKILL)},
			kind{"pause " + role, "", onProcess(role, syscall.SIGSTOP)})
	}
	if !partitions {
		return all
	}
	everyone := (*cluster).machines
	managers := func(c *cluster) []*machine { return c.managers }
	nodes := func(c *cluster) []*machine { return c.nodes }
	return append(all,
		kind{"cut leader off", "manager", onMachine(theLeader, cutFrom(everyone))},
		kind{"cut leader from members", "manager", onMachine(theLeader, cutFrom(managers))},
		kind{"cut node off", "node", onMachine(aNode, cutFrom(everyone))},
		kind{"cut AppMaster's node off", "node", onMachine(theMastersNode, cutFrom(everyone))},
		kind{"cut node from members", "node", onMachine(aNode, cutFrom(managers))},
		kind{"cut node from nodes", "node", onMachine(aNode, cutFrom(nodes))})
}

func theLeader(c *cluster, _ *rand.Rand) *machine { return c.leader() }

func aFollower(c *cluster, random *rand.Rand) *machine {
	leader := c.leader()
	if leader == nil {
		return nil
	}
	return pick(random, slices.DeleteFunc(healthy(c.managers), func(m *machine) bool { return m == leader }))
}

func aNode(c *cluster, random *rand.Rand) *machine { return pick(random, healthy(c.nodes)) }

func theMastersNode(c *cluster, random *rand.Rand) *machine {
	return pick(random, slices.DeleteFunc(healthy(c.nodes), func(m *machine) bool {
		return !slices.ContainsFunc(c.tenants(m), func(p harness.Process) bool { return p.Role() == "appmaster" })
	}))
}

func pick[T any](random *rand.Rand, from []T) (picked T) {
	if len(from) == 0 {
		return picked
	}
	return from[random.IntN(len(from))]
}

func onMachine(victim picker, hurt func(*cluster, *machine) func()) func(*cluster, *rand.Rand) func() {
	return func(c *cluster, random *rand.Rand) func() {
		m := victim(c, random)
		if m == nil {
			return nil
		}
		c.t.Logf("the victim is %s", m.name)
		m.outage = true
		heal := hurt(c, m)
		return func() {
			heal()
			m.outage = false
		}
	}
}

func kill(c *cluster, m *machine) func() {
	m.daemon().Signal(syscall.SIGKILL)
	m.daemon().Wait()
	return func() { c.start(m) }
}

func killAllMembers(c *cluster, random *rand.Rand) func() {
	var repairs []func()
	for _, m := range healthy(c.managers) {
		repairs = append(repairs, onMachine(func(*cluster, *rand.Rand) *machine { return m }, kill)(c, random))
	}
	if repairs == nil {
		return nil
	}
	return func() {
		for _, repair := range repairs {
			repair()
		}
	}
}

func pause(_ *cluster, m *machine) func() {
	m.daemon().Signal(syscall.SIGSTOP)
	return func() { m.daemon().Signal(syscall.SIGCONT) }
}

// destroy is a loss of power, after which the node has none of its map output.
func destroy(c *cluster, m *machine) func() {
	restart := kill(c, m)
	harness.Eventually(c.t, "the node's processes to die", func() bool { return signalAll(c.tenants(m), syscall.SIGKILL) == 0 })
	must(c.t, nm.Remove(filepath.Join(c.Path(m.name), "applications")))
	return restart
}

// suspend stops a whole machine, as a hypervisor might.
func suspend(c *cluster, m *machine) func() {
	resume := pause(c, m)
	signalAll(c.tenants(m), syscall.SIGSTOP)
	return func() {
		signalAll(c.tenants(m), syscall.SIGCONT)
		resume()
	}
}

func signalAll(processes []harness.Process, signal syscall.Signal) int {
	for _, process := range processes {
		process.Signal(signal)
	}
	return len(processes)
}

func cutFrom(others func(*cluster) []*machine) func(*cluster, *machine) func() {
	return func(c *cluster, m *machine) func() {
		var indexes []int
		for _, other := range others(c) {
			if other != m {
				indexes = append(indexes, other.index)
			}
		}
		return c.network.(Partitioner).Cut(m.index, indexes)
	}
}

func onProcess(role string, signal syscall.Signal) func(*cluster, *rand.Rand) func() {
	return func(c *cluster, random *rand.Rand) func() {
		victim := pick(random, slices.DeleteFunc(c.Processes(), func(p harness.Process) bool { return roleOf(p) != role }))
		if victim.PID == 0 {
			return nil
		}
		// Unlike its ID, this handle cannot come to mean another process.
		process, _ := os.FindProcess(victim.PID) // never fails on Unix
		if process.Signal(signal) != nil {
			return nil
		}
		c.t.Logf("the victim works in %s", victim.Dir)
		return func() { _ = process.Signal(syscall.SIGCONT) } // it may be long gone
	}
}

func roleOf(p harness.Process) string {
	if filepath.Base(p.Args[0]) == jobspec.ProgramFile {
		return "plugin"
	}
	return p.Role()
}
