package container

import (
	"errors"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Cgroups is empty on macOS.
type Cgroups []struct{}

// FindCgroups finds none.
func FindCgroups(bool) (Cgroups, error) { return nil, errors.New("macOS has no cgroups") }

// Available returns the machine's memory and processors.
func Available() (Limits, error) {
	memory, err := unix.SysctlUint64("hw.memsize")
	return Limits{MemoryBytes: int64(memory), Millicores: int64(runtime.NumCPU()) * 1000}, err
}

func (Cgroups) String() string                        { return "none" }
func (Cgroups) child(string) Cgroups                  { return nil }
func (Cgroups) create(Limits) error                   { return nil }
func (Cgroups) limitsMemory() bool                    { return false }
func (Cgroups) watchMemory() (<-chan struct{}, error) { return nil, nil }
func (Cgroups) outOfMemory() bool                     { return false }
func (Cgroups) forbidForks()                          {}
func (Cgroups) remove() error                         { return nil }

func (Cgroups) bear(_ *syscall.SysProcAttr, fork func() error) error { return fork() }
