package console

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// Detached returns the attributes of a process that has no terminal, and so outlives this one's.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// MoveToBackground does nothing, since Windows has no job control.
func MoveToBackground(any) {}
