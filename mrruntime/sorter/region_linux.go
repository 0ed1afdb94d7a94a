package sorter

import "syscall"

// preferHugePages is only advice, which a kernel without them refuses.
func preferHugePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
