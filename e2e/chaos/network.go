//go:build linux

package chaos

import (
	"fmt"
	"math/rand/v2"
)

// Network joins one run's machines, which are numbered from 0.
type Network interface {
	Address(machine int) string
	// Command returns a command line that runs the given one on a machine.
	Command(machine int, command ...string) []string
}

// Partitioner is a Network that can be cut.
type Partitioner interface {
	// Cut drops every packet between a machine and some others, until heal.
	Cut(machine int, others []int) (heal func())
}

// loopback gives each machine an address in a range of the run's own, so that
// no other program takes its ports while it is down.
type loopback uint16

func newLoopback() loopback { return loopback(256 + rand.N(250*256)) }

func (l loopback) Address(machine int) string {
	return fmt.Sprintf("127.%d.%d.%d", l>>8, l&0xff, machine+1)
}

func (loopback) Command(_ int, command ...string) []string { return command }
