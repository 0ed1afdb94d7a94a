package sandbox

import (
	"cmp"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The versions of Landlock's ABI that brought what we use. go-landlock is no
// help here: it confines every thread of a process.
const (
	// Before this, any file could be truncated.
	leastABI   = 3
	scopeABI   = 6
	socketsABI = 9
)

const (
	listing = unix.LANDLOCK_ACCESS_FS_READ_DIR
	content = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_EXECUTE
	devices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	// allRights are those of leastABI, and that of connecting to a socket.
	allRights = (unix.LANDLOCK_ACCESS_FS_TRUNCATE<<1 - 1) | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	// fileRights are the only ones that a rule for a file may hold.
	fileRights = content | unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX

	// keptCapabilities let root use the files that its daemons can. The others
	// would get around Landlock, as by loading a module or reading /proc/PID/environ.
	keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER
)

var rights = map[level]uint64{
	writable:  allRights &^ devices,
	readable:  listing | content,
	writeOnly: allRights &^ devices &^ content,
	listable:  listing,
}

func abi() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	switch {
	case errno != 0:
		return 0, fmt.Errorf("this kernel offers no Landlock (%w)", errno)
	case version < leastABI:
		return 0, fmt.Errorf("this kernel has version %d of Landlock, and version %d (Linux 6.2) is needed", version, leastABI)
	}
	return int(version), nil
}

// Available is nil if threads can be confined here, and otherwise says why not.
func Available() error {
	_, err := abi()
	return err
}

// Enter confines the calling thread for good, so its goroutine must be locked to
// it and never unlock. From then on the thread and its descendants also cannot
// trace other processes or, since Linux 6.12, signal them.
func (p *Policy) Enter() error {
	version, err := abi()
	if err != nil {
		return err
	}
	handled := unix.LandlockRulesetAttr{Handled_access_fs: allRights}
	if version < socketsABI {
		handled.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	if version >= scopeABI {
		handled.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	ruleset, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return fmt.Errorf("create a Landlock ruleset: %w", errno)
	}
	defer unix.Close(int(ruleset))
	named := p.levels()
	if p.Lenient && ownMounts() {
		err = named.cover()
	}
	named.grants(p.Lenient, func(path string, access level) {
		err = cmp.Or(err, addRule(ruleset, path, rights[access]&handled.Handled_access_fs))
	})
	if err := cmp.Or(err, dropPrivileges()); err != nil {
		return err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0); errno != 0 {
		return fmt.Errorf("enforce a Landlock ruleset: %w", errno)
	}
	return nil
}

// Conceal keeps this process's memory and environment from every process that
// lacks CAP_SYS_PTRACE, as confined ones do. The programs it starts are not concealed.
func Conceal() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// addRule follows no link, since a job may have put one in the path since it was listed.
func addRule(ruleset uintptr, path string, allowed uint64) error {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil // it is gone, or beyond this user's reach anyway
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		allowed &= fileRights
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: allowed, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	// The kernel takes no rule that allows nothing, nor one for a file of its own, such as a namespace.
	if errno != 0 && errno != unix.ENOMSG && errno != unix.EBADFD {
		return fmt.Errorf("grant access to %s: %w", path, errno)
	}
	return nil
}

// dropPrivileges lasts across exec even for root, which no_new_privs keeps from regaining any.
func dropPrivileges() error {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return fmt.Errorf("read capabilities: %w", err)
	}
	kept := [2]unix.CapUserData{{Effective: held[0].Effective & keptCapabilities, Permitted: held[0].Permitted & keptCapabilities}}
	if err := cmp.Or(unix.Capset(&header, &kept[0]), unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)); err != nil {
		return fmt.Errorf("drop privileges: %w", err)
	}
	return nil
}
