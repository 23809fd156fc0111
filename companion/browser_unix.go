//go:build unix

package companion

import "syscall"

// detached keeps a browser off our terminal, and alive after Ctrl+C there.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
