//go:build linux && (amd64 || arm64) && !race

package faults

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
)

// The injector makes the kernel ask the test about each file operation of a
// program, by seccomp_unotify(2), so that the program itself needs no hooks.

const injectorVariable = "FAULTS_INJECTOR"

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

func init() {
	if address := os.Getenv(injectorVariable); address != "" {
		log.Fatal(execWatched(address, os.Args[1:]))
	}
}

// execWatched sends the test a filter's listener, and becomes the command.
func execWatched(address string, command []string) error {
	conn, err := net.DialUnix("unixgram", nil, &net.UnixAddr{Name: address})
	if err != nil {
		return err
	}
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for number := range fileCalls {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(number), Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]})))
	if errno != 0 {
		return fmt.Errorf("seccomp: %w", errno)
	}
	raw, _ := conn.SyscallConn() // fails only once closed
	_ = raw.Control(func(fd uintptr) { err = unix.Sendmsg(int(fd), []byte{0}, unix.UnixRights(int(listener)), nil, 0) })
	if err != nil {
		return err
	}
	return syscall.Exec(command[0], command, os.Environ())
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

// runFailing runs weft, and fails with EIO its nth operation on the sandbox's
// files. It returns that operation's name and path, or none if there were fewer.
func runFailing(t *testing.T, box *harness.Sandbox, nth int, args ...string) (run *harness.Command, name, path string) {
	run = runWatched(t, box, args, func(_ *harness.Command, op operation) unix.Errno {
		if nth--; nth != 0 {
			return 0
		}
		name, path = op.name, op.path
		return unix.EIO
	})
	return run, name, path
}

// operation is a call on one of the sandbox's files, whose thread waits to be let through.
type operation struct {
	name, path string
	thread     int
}

// runWatched runs weft, and fails each operation for which judge gives an error.
func runWatched(t *testing.T, box *harness.Sandbox, args []string, judge func(*harness.Command, operation) unix.Errno) *harness.Command {
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: fmt.Sprintf("@weft-%d-%s", os.Getpid(), t.Name())})
	must(t, err)
	defer conn.Close()
	self, err := os.Executable()
	must(t, err)
	// A signal would make a call start again, and be counted twice.
	run := box.With(injectorVariable+"="+conn.LocalAddr().String(), "GODEBUG=asyncpreemptoff=1").
		StartProgram(self, append([]string{harness.Weft(t)}, args...)...)
	listener := receiveListener(t, conn, run)
	defer unix.Close(listener)

	for !run.Ended() {
		events := []unix.PollFd{{Fd: int32(listener), Events: unix.POLLIN}}
		_, _ = unix.Poll(events, 100) // if interrupted, it reports no event
		if events[0].Revents&unix.POLLHUP != 0 {
			break
		}
		var asked notification
		if events[0].Revents&unix.POLLIN == 0 || ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&asked)) != nil {
			continue
		}
		answer := verdict{id: asked.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
		if target := asked.path(); storage.Within(target, box.Dir) {
			if errno := judge(run, operation{fileCalls[asked.call].name, target, int(asked.thread)}); errno != 0 {
				answer = verdict{id: asked.id, errno: -int32(errno)}
			}
		}
		_ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)) // the caller may have exited
	}
	return run.Wait()
}

func receiveListener(t *testing.T, conn *net.UnixConn, run *harness.Command) int {
	must(t, conn.SetDeadline(time.Now().Add(harness.Patience)))
	control := make([]byte, unix.CmsgSpace(4))
	_, _, _, _, readErr := conn.ReadMsgUnix(make([]byte, 1), control)
	messages, err := unix.ParseSocketControlMessage(control)
	if err = errors.Join(readErr, err); err != nil {
		t.Fatalf("%v: %s", err, run)
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	must(t, err)
	return fds[0]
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
