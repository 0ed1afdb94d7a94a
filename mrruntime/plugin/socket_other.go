//go:build !linux

package plugin

import "os"

// socketRoot is not $TMPDIR, since a socket's path must fit in about 100 bytes.
func (Command) socketRoot() string { return "/tmp" }

func shortName(dir *os.File, _ uintptr) string { return dir.Name() }
