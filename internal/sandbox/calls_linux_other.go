//go:build linux && !amd64

package sandbox

import "golang.org/x/sys/unix"

// The system calls that differ between processors, as ARM64 has them.
var (
	// openCalls has the position of the flags among each call's arguments.
	openCalls                   = map[uint32]uint32{unix.SYS_OPENAT: 2}
	oldTimeCalls, oldChmodCalls []uint32
)
