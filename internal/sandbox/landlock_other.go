//go:build !linux

package sandbox

import (
	"errors"
	"syscall"
)

// Available says why nothing can be confined here.
func Available() error { return errors.New("only Linux has Landlock") }

// Enter fails as Available does.
func (*Policy) Enter() error { return Available() }

// AllowMounts changes nothing here.
func (*Policy) AllowMounts(*syscall.SysProcAttr) {}

// Conceal does nothing here.
func Conceal() error { return nil }
