//go:build linux && (amd64 || arm64) && !race

package faults

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"net"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/weftmr/weft/e2e/harness"
	"github.com/weftmr/weft/internal/storage"
)

const injectorVariable = "FAULTS_INJECTOR"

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
	listener, err := intercept(slices.Collect(maps.Keys(fileCalls))...)
	if err != nil {
		return err
	}
	raw, _ := conn.SyscallConn() // fails only once closed
	_ = raw.Control(func(fd uintptr) { err = unix.Sendmsg(int(fd), []byte{0}, unix.UnixRights(listener), nil, 0) })
	if err != nil {
		return err
	}
	return syscall.Exec(command[0], command, os.Environ())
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
		if op, asked := nextOperation(listener); asked && storage.Within(op.path, box.Dir) {
			op.answer(listener, judge(run, op))
		} else if asked {
			op.answer(listener, 0)
		}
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
