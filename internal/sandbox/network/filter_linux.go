package network

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// architectures are those that the filter is right for: they are little-endian, and have no socketcall(2).
var architectures = map[string]uint32{
	"amd64":   unix.AUDIT_ARCH_X86_64,
	"arm64":   unix.AUDIT_ARCH_AARCH64,
	"loong64": unix.AUDIT_ARCH_LOONGARCH64,
	"riscv64": unix.AUDIT_ARCH_RISCV64,
}

// A rule gives the action for a system call whose arguments meet all the conditions. The first rule that matches
// wins, and a call that matches none is allowed.
type rule struct {
	call       uint32
	action     uint32
	conditions []condition
}

// A condition compares the masked low half of an argument with a value.
type condition struct{ argument, mask, value uint32 }

const (
	allow  = unix.SECCOMP_RET_ALLOW
	notify = unix.SECCOMP_RET_USER_NOTIF
)

func fail(errno unix.Errno) uint32 { return unix.SECCOMP_RET_ERRNO | uint32(errno) }

func on(call, action uint32, conditions ...condition) rule { return rule{call, action, conditions} }

func equals(argument, value uint32) condition { return condition{argument, ^uint32(0), value} }
func hasFlag(argument, flag uint32) condition { return condition{argument, flag, flag} }

// The conditions on the arguments of socket(2) and socketpair(2).
func domainIs(domain uint32) condition     { return equals(0, domain) }
func kindIs(kind uint32) condition         { return condition{1, 0xf, kind} }
func protocolIs(protocol uint32) condition { return equals(2, protocol) }

// rulesFor returns a command's rules. They leave no way to send to an address outside the session but connect(2).
func rulesFor(t Ticket) []rule {
	rules := socketRules(t)
	rules = append(rules,
		// A ring makes sockets and connections without these system calls.
		on(unix.SYS_IO_URING_SETUP, fail(unix.ENOSYS)),
		// A later filter's supervisor would outrank this one.
		on(unix.SYS_SECCOMP, fail(unix.EBUSY), equals(0, unix.SECCOMP_SET_MODE_FILTER), hasFlag(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)),
	)
	if !t.Isolated {
		rules = append(rules,
			// TCP Fast Open connects as it sends.
			on(unix.SYS_SENDTO, fail(unix.EOPNOTSUPP), hasFlag(3, unix.MSG_FASTOPEN)),
			on(unix.SYS_SENDMSG, fail(unix.EOPNOTSUPP), hasFlag(2, unix.MSG_FASTOPEN)),
			on(unix.SYS_SENDMMSG, fail(unix.EOPNOTSUPP), hasFlag(3, unix.MSG_FASTOPEN)),
			// A source route sends a connection's packets to another host first.
			on(unix.SYS_SETSOCKOPT, fail(unix.EPERM), equals(1, unix.IPPROTO_IP), equals(2, unix.IP_OPTIONS)),
		)
		for _, option := range []uint32{unix.IPV6_RTHDR, unix.IPV6_2292PKTOPTIONS} {
			rules = append(rules, on(unix.SYS_SETSOCKOPT, fail(unix.EPERM), equals(1, unix.IPPROTO_IPV6), equals(2, option)))
		}
	}
	switch {
	case t.Supervised:
		rules = append(rules, on(unix.SYS_CONNECT, notify), on(unix.SYS_LISTEN, notify))
		for _, call := range t.Calls {
			rules = append(rules, on(call, notify))
		}
	case !t.Isolated:
		rules = append(rules, on(unix.SYS_CONNECT, fail(unix.EACCES)))
	}
	return rules
}

// socketRules say which sockets a command may make. A datagram socket can send to any address without connecting,
// so there is no Unix one, and UDP only in a network namespace.
func socketRules(t Ticket) []rule {
	var rules []rule
	for _, kind := range []uint32{unix.SOCK_STREAM, unix.SOCK_SEQPACKET} {
		rules = append(rules, on(unix.SYS_SOCKETPAIR, allow, domainIs(unix.AF_UNIX), kindIs(kind)))
		if t.Supervised {
			rules = append(rules, on(unix.SYS_SOCKET, allow, domainIs(unix.AF_UNIX), kindIs(kind)))
		}
	}
	if t.Supervised {
		rules = append(rules, on(unix.SYS_SOCKETPAIR, notify, domainIs(unix.AF_UNIX), kindIs(unix.SOCK_DGRAM)))
	}
	for _, domain := range []uint32{unix.AF_INET, unix.AF_INET6} {
		rules = append(rules,
			on(unix.SYS_SOCKET, allow, domainIs(domain), kindIs(unix.SOCK_STREAM), protocolIs(0)),
			on(unix.SYS_SOCKET, allow, domainIs(domain), kindIs(unix.SOCK_STREAM), protocolIs(unix.IPPROTO_TCP)),
			// This error makes a program that tries Multipath TCP go on with plain TCP.
			on(unix.SYS_SOCKET, fail(unix.EPROTONOSUPPORT), domainIs(domain), kindIs(unix.SOCK_STREAM)),
		)
		if t.Isolated {
			rules = append(rules, on(unix.SYS_SOCKET, allow, domainIs(domain), kindIs(unix.SOCK_DGRAM)))
		}
	}
	return append(rules,
		// These two list the interfaces and the open ports.
		on(unix.SYS_SOCKET, allow, domainIs(unix.AF_NETLINK), protocolIs(unix.NETLINK_ROUTE)),
		on(unix.SYS_SOCKET, allow, domainIs(unix.AF_NETLINK), protocolIs(unix.NETLINK_SOCK_DIAG)),
		on(unix.SYS_SOCKET, fail(unix.EPROTONOSUPPORT), domainIs(unix.AF_NETLINK)),
		on(unix.SYS_SOCKET, fail(unix.EACCES)),
		on(unix.SYS_SOCKETPAIR, fail(unix.EACCES)),
	)
}

// compile turns rules into a program over struct seccomp_data.
func compile(rules []rule) ([]bpf.RawInstruction, error) {
	architecture, ok := architectures[runtime.GOARCH]
	if !ok {
		return nil, fmt.Errorf("there is no filter for %s", runtime.GOARCH)
	}
	const callOffset, architectureOffset, argumentsOffset = 0, 4, 16
	const firstX32Call = 0x40000000
	load := func(offset uint32) bpf.Instruction { return bpf.LoadAbsolute{Off: offset, Size: 4} }

	// The other ABIs number their system calls differently, so they would slip past the rules.
	program := []bpf.Instruction{
		load(architectureOffset),
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
		load(callOffset),
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: firstX32Call, SkipTrue: 1},
		bpf.RetConstant{Val: fail(unix.ENOSYS)},
	}
	for _, r := range rules {
		// A failed comparison skips the rest of the rule: three instructions for each condition, and the return.
		rest := func(conditions int) uint8 { return uint8(3*conditions + 1) }
		program = append(program, load(callOffset), bpf.JumpIf{Cond: bpf.JumpEqual, Val: r.call, SkipFalse: rest(len(r.conditions))})
		for i, c := range r.conditions {
			program = append(program,
				load(argumentsOffset+8*c.argument),
				bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask},
				bpf.JumpIf{Cond: bpf.JumpEqual, Val: c.value, SkipFalse: rest(len(r.conditions) - i - 1)},
			)
		}
		program = append(program, bpf.RetConstant{Val: r.action})
	}
	return bpf.Assemble(append(program, bpf.RetConstant{Val: allow}))
}

// installFilter applies rules to the calling thread. It returns the descriptor for notifications, or noFD if
// none is wanted.
func installFilter(rules []rule, notifications bool) (int, error) {
	code, err := compile(rules)
	if err != nil {
		return noFD, err
	}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return noFD, err
	}
	program := unix.SockFprog{Len: uint16(len(code)), Filter: (*unix.SockFilter)(unsafe.Pointer(&code[0]))}
	install := func(flags uintptr) (int, error) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
		if errno != 0 {
			return noFD, errno
		}
		return int(fd), nil
	}
	if !notifications {
		_, err := install(0)
		return noFD, err
	}
	// Since Linux 5.19, a signal can be kept from interrupting a call that the supervisor has begun to perform.
	if fd, err := install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV); err == nil {
		return fd, nil
	}
	return install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
}
