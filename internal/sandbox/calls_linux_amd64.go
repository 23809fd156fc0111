package sandbox

import "golang.org/x/sys/unix"

// The system calls that differ between processors. This one still has the calls that later ones replaced.
var (
	// openCalls has the position of the flags among each call's arguments.
	openCalls     = map[uint32]uint32{unix.SYS_OPEN: 1, unix.SYS_OPENAT: 2}
	oldTimeCalls  = []uint32{unix.SYS_UTIME, unix.SYS_UTIMES, unix.SYS_FUTIMESAT}
	oldChmodCalls = []uint32{unix.SYS_CHMOD}
)
