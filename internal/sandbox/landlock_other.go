//go:build !linux

package sandbox

import "errors"

// Available says why nothing can be confined here.
func Available() error { return errors.New("only Linux has Landlock") }

// Enter fails as Available does.
func (*Policy) Enter() error { return Available() }

// Conceal does nothing here.
func Conceal() error { return nil }
