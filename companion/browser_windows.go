package companion

import "syscall"

// detached keeps a browser alive after Ctrl+C in our console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
