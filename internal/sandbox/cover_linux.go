package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// AllowMounts gives the process that will enter p a user namespace, if it needs one
// to mount and the machine allows that. Without mounts, a directory above a hidden
// path, such as /tmp or a home, would take new files and not give them back.
func (p *Policy) AllowMounts(process *syscall.SysProcAttr) {
	if p != nil && p.Lenient && os.Geteuid() != 0 && slices.ContainsFunc(p.Hidden, belowWritable) && namespacesMount() {
		inUserNamespace(process)
	}
}

// inUserNamespace keeps the user and the group. All others are seen as "nobody".
func inUserNamespace(process *syscall.SysProcAttr) {
	process.Cloneflags |= unix.CLONE_NEWUSER
	process.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
	process.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	process.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN} // until Enter drops it
}

// namespacesMount tries, since AppArmor may allow the namespace and forbid its use.
// A child that gets as far as failing to exec has made a mount namespace, and changed it.
var namespacesMount = sync.OnceValue(func() bool {
	probe := &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	inUserNamespace(probe)
	_, err := syscall.ForkExec(os.DevNull+"/none", nil, &syscall.ProcAttr{Sys: probe})
	return errors.Is(err, unix.ENOTDIR)
})

func belowWritable(path string) bool {
	dir := filepath.Dir(path)
	return filepath.IsAbs(path) && dir != path && (unix.Access(dir, unix.W_OK) == nil || belowWritable(dir))
}

// ownMounts gives the calling thread a mount namespace, if it may have one.
// Mounts that the machine gains later, as from an automounter, still arrive.
func ownMounts() bool {
	return unix.Unshare(unix.CLONE_NEWNS) == nil && unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, "") == nil
}

// cover mounts something empty over each hidden path, and puts back what is open
// below it. No directory need then be passed over. Landlock forbids unmounting.
func (l levels) cover() error {
	kept := map[string]int{}
	for path, access := range l {
		if access == hidden || l.around(path) != hidden {
			continue
		}
		if tree, err := cloneTree(path); err == nil {
			defer unix.Close(tree)
			kept[path] = tree
		}
	}
	for _, path := range l.paths() {
		var err error
		if tree, ok := kept[path]; ok {
			err = restore(tree, path)
		} else if l[path] == hidden && l.around(path) != hidden {
			err = blank(path)
		}
		if err != nil {
			return fmt.Errorf("mount over %s: %w", path, err)
		}
	}
	maps.DeleteFunc(l, func(_ string, access level) bool { return access == hidden })
	return nil
}

func cloneTree(path string) (int, error) {
	return unix.OpenTree(unix.AT_FDCWD, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE)
}

func attach(tree int, path string) error {
	return unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

// blank turns a directory into an empty one, and a file into a device that cannot be opened.
func blank(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().Type() == fs.ModeSymlink:
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return unix.Mount("weft", path, "tmpfs", unix.MS_NOSUID|unix.MS_NODEV, "size=4k,mode=700")
	}
	null, err := cloneTree(os.DevNull)
	if err != nil {
		return err
	}
	defer unix.Close(null)
	closed := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_NODEV | unix.MOUNT_ATTR_RDONLY}
	return cmp.Or(unix.MountSetattr(null, "", unix.AT_EMPTY_PATH, closed), attach(null, path))
}

func restore(tree int, path string) error {
	var stat unix.Stat_t
	if err := cmp.Or(unix.Fstat(tree, &stat), os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return cmp.Or(os.Mkdir(path, 0o700), attach(tree, path))
	}
	return cmp.Or(os.WriteFile(path, nil, 0o600), attach(tree, path))
}
