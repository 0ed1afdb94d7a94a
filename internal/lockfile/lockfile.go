// Package lockfile lets one process at a time own something, and lets others
// find that process. The kernel drops a lock however its holder ends, so there
// are no stale ones.
//
// These are POSIX record locks: they are the process's, and closing any
// descriptor of the file drops them. A holder must not open the file again.
package lockfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ErrHeld means that another process has the lock.
var ErrHeld = errors.New("another process holds the lock")

// Try locks a file, creating it and its directory if need be, or fails with
// ErrHeld. Closing the file releases the lock.
func Try(path string) (*os.File, error) { return lock(path, unix.F_SETLK) }

// Wait is Try, but waits for its turn.
func Wait(path string) (*os.File, error) { return lock(path, unix.F_SETLKW) }

// TryPID is Try, and writes this process's ID to the file for people to read.
func TryPID(path string) (*os.File, error) {
	file, err := Try(path)
	if errors.Is(err, ErrHeld) {
		pid, _ := Holder(path)
		return nil, fmt.Errorf("%s is in use by process %d", filepath.Dir(path), pid)
	}
	if err != nil {
		return nil, err
	}
	if err = file.Truncate(0); err == nil {
		_, err = fmt.Fprintln(file, os.Getpid())
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Holder returns the ID of the other process that has the lock, or zero.
func Holder(path string) (int, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	query := unix.Flock_t{Type: unix.F_WRLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &query); err != nil {
		return 0, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	if query.Type == unix.F_UNLCK {
		return 0, nil
	}
	return int(query.Pid), nil
}

func lock(path string, command int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o644)
	if err != nil {
		return nil, err
	}
	err = unix.EINTR
	for errors.Is(err, unix.EINTR) {
		err = unix.FcntlFlock(file.Fd(), command, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	if err == nil {
		return file, nil
	}
	file.Close()
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		err = ErrHeld
	}
	return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
}
