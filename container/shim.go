// Package container runs one process tree.
package container

// Shim is the whole life of a shim process.
func Shim() error { return nil }
