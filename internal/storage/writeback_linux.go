package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback is only a hint: the sync that follows reports any failure.
func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// forget frees those of the range's cached pages that are on the disk by now.
func forget(file *os.File, offset, length int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED)
}
