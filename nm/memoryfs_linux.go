package nm

import "golang.org/x/sys/unix"

// inMemory reports whether the files under dir are memory that cgroups charge
// to whoever wrote them.
func inMemory(dir string) bool {
	var stat unix.Statfs_t
	if unix.Statfs(dir, &stat) != nil {
		return false
	}
	kind := uint32(stat.Type)
	return kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC
}
