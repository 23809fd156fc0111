package network

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These mirror seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd in seccomp_unotify(2).
type (
	request struct {
		id        uint64
		thread    uint32
		_         uint32
		call      uint32
		_         uint32
		_         uint64
		arguments [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32 // negated
		flags uint32
	}
	addFD struct {
		id          uint64
		flags       uint32
		source      uint32
		target      uint32
		targetFlags uint32
	}
)

// A notification is a system call in which a thread of a command waits for the supervisor's answer.
//
// The thread can be killed at any time, and its ID reused. So whatever is opened or read in /proc is trusted only
// if the notification is still valid afterwards.
type notification struct {
	request
	listener int // the filter's descriptor for notifications
}

func ioctl(fd int, operation uintptr, argument unsafe.Pointer) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), operation, uintptr(argument))
		if errno == 0 {
			return int(result), nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}

// errnoOf returns the number with which a command is told of err.
func errnoOf(err error) unix.Errno {
	if err == nil {
		return 0
	}
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return errno
	}
	return unix.EACCES
}

func (n *notification) valid() bool {
	_, err := ioctl(n.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, unsafe.Pointer(&n.id))
	return err == nil
}

// answer ends the call with errno, or with success if that is 0. Sending fails only if the thread has gone.
func (n *notification) answer(errno unix.Errno) {
	_, _ = ioctl(n.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, errno: -int32(errno)}))
}

// resume lets the kernel perform the call. It is only for a call that is allowed whatever its arguments are.
func (n *notification) resume() {
	_, _ = ioctl(n.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
}

// fd returns the descriptor in the call's first argument.
func (n *notification) fd() int { return int(int32(n.arguments[0])) }

// proc returns the path of an entry in the thread's folder in /proc.
func (n *notification) proc(entry string) string { return fmt.Sprintf("/proc/%d/%s", n.thread, entry) }

// procField returns the number in a "Name: value" line of a file in /proc. The line must not be the first.
func procField(path, name string, base int) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+name+":")
	line, _, _ := strings.Cut(rest, "\n")
	value, err := strconv.ParseInt(strings.TrimSpace(line), base, 0)
	return int(value), err
}

// memory opens the thread's memory. The caller must close it.
func (n *notification) memory(flag int) (*os.File, error) {
	file, err := os.OpenFile(n.proc("mem"), flag, 0)
	if err != nil {
		return nil, err
	}
	if !n.valid() {
		file.Close()
		return nil, unix.ESRCH
	}
	return file, nil
}

// offsetOf returns the offset in a thread's memory that a pointer stands for. On arm64 its top byte may be a tag.
func offsetOf(pointer uint64) int64 { return int64(pointer & (1<<56 - 1)) }

// giveFD gives the thread a copy of source, and returns the number that it has there. That is target, which it
// replaces, or any free number if target is noFD. Of flags, only O_CLOEXEC counts.
func (n *notification) giveFD(source, target, flags int) (int, error) {
	argument := addFD{id: n.id, source: uint32(source), targetFlags: uint32(flags & unix.O_CLOEXEC)}
	if target != noFD {
		argument.flags, argument.target = unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(target)
	}
	return ioctl(n.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&argument))
}
