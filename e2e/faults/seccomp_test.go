//go:build linux && (amd64 || arm64)

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The kernel asks the test about a program's file operations, by
// seccomp_unotify(2), so that the program itself needs no hooks.

// fileCalls have a descriptor as their first argument, and some a path as their second.
var fileCalls = map[int32]struct {
	name    string
	hasPath bool
}{
	unix.SYS_OPENAT: {"open", true}, unix.SYS_MKDIRAT: {"mkdir", true}, unix.SYS_LINKAT: {"link", true},
	unix.SYS_RENAMEAT: {"rename", true}, unix.SYS_RENAMEAT2: {"rename", true}, unix.SYS_UNLINKAT: {"unlink", true},
	unix.SYS_NEWFSTATAT: {"stat", true}, unix.SYS_FSTAT: {"stat", false}, unix.SYS_GETDENTS64: {"list", false},
	unix.SYS_READ: {"read", false}, unix.SYS_PREAD64: {"read", false},
	unix.SYS_WRITE: {"write", false}, unix.SYS_PWRITE64: {"write", false},
	unix.SYS_FSYNC: {"sync", false}, unix.SYS_FDATASYNC: {"sync", false}, unix.SYS_CLOSE: {"close", false},
}

// intercept makes these calls wait for the listener, on this thread and in all that it starts.
func intercept(calls ...int32) (listener int, err error) {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for _, number := range calls {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(number), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return 0, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
}

// notification and verdict are the kernel's seccomp_notif and seccomp_notif_resp.
type notification struct {
	id        uint64
	thread, _ uint32
	call, _   int32
	_         uint64
	args      [6]uint64
}

type verdict struct {
	id    uint64
	_     int64
	errno int32
	flags uint32
}

// operation is a call whose thread waits for an answer.
type operation struct {
	id         uint64
	name, path string
	thread     int
}

// nextOperation waits a moment for one.
func nextOperation(listener int) (op operation, asked bool) {
	events := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
	_, _ = unix.Poll(events, 10) // if interrupted, it reports no event
	var n notification
	if events[0].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != nil {
		return op, false
	}
	return operation{n.id, fileCalls[n.call].name, n.path(), int(n.thread)}, true
}

// answer fails the call, or with zero lets it through.
func (op operation) answer(listener int, errno unix.Errno) {
	answer := verdict{id: op.id, errno: -int32(errno)}
	if errno == 0 {
		answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	}
	_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // the caller may have exited
}

func (n notification) path() string {
	link := fmt.Sprintf("/proc/%d/fd/%d", n.thread, int32(n.args[0]))
	if int32(n.args[0]) == unix.AT_FDCWD {
		link = fmt.Sprintf("/proc/%d/cwd", n.thread)
	}
	base, _ := os.Readlink(link)
	if !fileCalls[n.call].hasPath {
		return base
	}
	text := make([]byte, unix.PathMax)
	_, _ = unix.ProcessVMReadv(int(n.thread), []unix.Iovec{{Base: &text[0], Len: unix.PathMax}},
		[]unix.RemoteIovec{{Base: uintptr(n.args[1]), Len: unix.PathMax}}, 0) // it reads up to the end of the mapping
	path, _, _ := strings.Cut(string(text), "\x00")
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

func ioctl(fd int, request uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}
