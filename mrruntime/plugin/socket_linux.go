package plugin

import (
	"cmp"
	"fmt"
	"os"
)

// socketRoot is the job's own directory, which is closed to other containers, unlike /tmp.
func (c Command) socketRoot() string { return cmp.Or(c.Dir, ".") }

// shortName is a process's name for a directory that it has open as fd. It
// leaves room in the 100 bytes of a socket's path.
func shortName(_ *os.File, fd uintptr) string { return fmt.Sprintf("/proc/self/fd/%d", fd) }
