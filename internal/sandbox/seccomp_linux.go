package sandbox

import (
	"os"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A refusal makes a system call fail, always or if one argument has a certain value.
type refusal struct {
	call  uint32
	errno unix.Errno
	// If mask is not zero, the low half of that argument is masked and compared with value.
	argument, mask, value uint32
}

// refusedCalls returns the refusals for a command. The numbers are those of the processor's own ABI; the network's filter
// refuses all calls of other ABIs.
func refusedCalls(method method, agent int) []refusal {
	const whole = ^uint32(0)
	var refusals []refusal
	always := func(errno unix.Errno, calls ...uint32) {
		for _, call := range calls {
			refusals = append(refusals, refusal{call: call, errno: errno})
		}
	}
	// The kernel's keyrings hold credentials, and these two requests type into a terminal.
	always(unix.ENOSYS, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY)
	refusals = append(refusals, refusal{unix.SYS_IOCTL, unix.EPERM, 1, whole, unix.TIOCSTI}, refusal{unix.SYS_IOCTL, unix.EPERM, 1, whole, unix.TIOCLINUX})
	if method.Mechanism != Landlock {
		return refusals
	}

	// Landlock does not govern a file's attributes. Programs can do without these calls, and superviseMetadata has the others.
	always(unix.ENOTSUP, unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT)
	always(unix.ENOSYS, slices.Concat(oldTimeCalls, []uint32{unix.SYS_FCHMODAT2})...)
	if method.LandlockABI < 3 {
		// Until then, Landlock does not govern truncation either. A filter cannot see the flags of openat2.
		always(unix.EACCES, unix.SYS_TRUNCATE)
		always(unix.ENOSYS, unix.SYS_OPENAT2)
		for call, flags := range openCalls {
			// Access mode 3 opens a file for neither reading nor writing.
			for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} {
				refusals = append(refusals, refusal{call, unix.EACCES, flags, unix.O_ACCMODE | unix.O_TRUNC, mode | unix.O_TRUNC})
			}
		}
	}
	if method.LandlockABI < 6 {
		// This stops only the accidents, such as `kill -1` or a `pkill` that matches the agent.
		for _, pid := range []int{-1, agent, os.Getpid()} {
			refusals = append(refusals, refusal{unix.SYS_KILL, unix.EPERM, 0, whole, uint32(pid)})
		}
	}
	return refusals
}

// installFilter installs the refusals on the calling thread.
func installFilter(refusals []refusal) error {
	// The filter sees the call's number at offset 0, and its 64-bit arguments from offset 16.
	var program []bpf.Instruction
	for _, r := range refusals {
		body := []bpf.Instruction{bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(r.errno)}}
		if r.mask != 0 {
			body = append([]bpf.Instruction{
				bpf.LoadAbsolute{Off: 16 + 8*r.argument, Size: 4},
				bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: r.mask},
				bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: r.value, SkipTrue: 1},
			}, body...)
		}
		program = append(program, bpf.LoadAbsolute{Off: 0, Size: 4}, bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: r.call, SkipTrue: uint8(len(body))})
		program = append(program, body...)
	}
	assembled, err := bpf.Assemble(append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}))
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(assembled))
	for i, instruction := range assembled {
		filter[i] = unix.SockFilter{Code: instruction.Op, Jt: instruction.Jt, Jf: instruction.Jf, K: instruction.K}
	}
	header := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return errno
	}
	return nil
}
