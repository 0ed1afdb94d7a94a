package streaming

import "golang.org/x/sys/unix"

const bytesWaitingRequest = unix.TIOCINQ

// enlargePipe makes room for two batches. A user who is past the kernel's
// allowance for pipes keeps the usual size, which is only slower.
func enlargePipe(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, 2*batchBytes) }
