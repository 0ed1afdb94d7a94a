//go:build netns

package chaos

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/weftmr/weft/e2e/harness"
)

const isolatedVariable = "CHAOS_ISOLATED"

// TestMain runs the tests again in network and mount namespaces of their own.
// The machine's network is never changed, and all that they make ends with them.
func TestMain(m *testing.M) {
	if os.Getenv(isolatedVariable) != "" {
		if err := shell("ip link set lo up; mkdir -p /run/netns; mount -t tmpfs netns /run/netns"); err != nil {
			log.Fatal(err)
		}
		harness.MainWaiting(m, concurrentRuns)
		return
	}
	again := exec.Command(os.Args[0], os.Args[1:]...)
	again.Env = append(os.Environ(), isolatedVariable+"=1")
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS, Pdeathsig: syscall.SIGTERM}
	if err := again.Run(); errors.Is(err, os.ErrPermission) {
		log.Fatalf("making namespaces needs root: %v", err)
	} else if err != nil {
		log.Fatal(err)
	}
}

// namespaces is a bridge with a network namespace for each machine. The test
// itself is on the bridge, and no cut hides a machine from it.
type namespaces struct {
	t    *testing.T
	id   uint32
	cuts int
}

var networks atomic.Uint32

func newNetwork(t *testing.T) Network {
	n := &namespaces{t: t, id: networks.Add(1)}
	bridge := fmt.Sprint("bridge", n.id)
	up := fmt.Sprintf("ip link add name %[1]s up type bridge; ip address add %[2]s/24 dev %[1]s\n", bridge, n.Address(Machines))
	down := "ip link delete " + bridge
	for machine := range Machines {
		up += fmt.Sprintf(`ip netns add %[1]s
			ip link add name %[1]s up master %[2]s type veth peer name eth0 netns %[1]s
			printf 'link set lo up\nlink set eth0 up\naddress add %[3]s/24 dev eth0\n' | ip -n %[1]s -batch -
			`, n.name(machine), bridge, n.Address(machine))
		down += "; ip netns delete " + n.name(machine)
	}
	must(t, shell(up))
	t.Cleanup(func() { must(t, shell(down)) })
	return n
}

func (n *namespaces) name(machine int) string { return fmt.Sprintf("net%d-%d", n.id, machine) }

func (n *namespaces) Address(machine int) string {
	return fmt.Sprintf("10.%d.%d.%d", n.id>>8, n.id&0xff, machine+1)
}

// Command avoids `ip netns exec`, which would hide the cgroups by mounting /sys anew.
func (n *namespaces) Command(machine int, command ...string) []string {
	return append([]string{"nsenter", "--net=/run/netns/" + n.name(machine)}, command...)
}

// Cut drops packets as they arrive, so that a sender learns nothing, as on a real network.
func (n *namespaces) Cut(machine int, others []int) (heal func()) {
	n.cuts++
	table := fmt.Sprint("cut", n.cuts)
	senders := map[int][]string{}
	for _, other := range others {
		senders[machine] = append(senders[machine], n.Address(other))
		senders[other] = []string{n.Address(machine)}
	}
	for receiver, addresses := range senders {
		n.nft(receiver, fmt.Sprintf("table ip %s { chain input { type filter hook input priority 0; ip saddr { %s } drop; }; }",
			table, strings.Join(addresses, ", ")))
	}
	return func() {
		for receiver := range senders {
			n.nft(receiver, "delete table ip "+table)
		}
	}
}

func (n *namespaces) nft(machine int, rules string) {
	must(n.t, run(n.Command(machine, "nft", rules)...))
}

func shell(script string) error { return run("sh", "-ec", script) }

func run(command ...string) error {
	if said, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w: %s", command, err, said)
	}
	return nil
}
