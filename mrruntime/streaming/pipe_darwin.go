package streaming

// bytesWaitingRequest is FIONREAD, which x/sys/unix lacks for macOS.
const bytesWaitingRequest = 0x4004667f

// enlargePipe has nothing to call: macOS sizes its pipes itself.
func enlargePipe(int) {}
