package network

import (
	"errors"
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// A commandSocket is the supervisor's hold on the socket that a command wants connected.
//
// It is normally a copy of the command's descriptor. Docker's default profile forbids making that copy. It is then
// a stand-in: a new socket of the same kind, which takes the place of the command's once it is connected. A
// stand-in lacks the options, the local address and the epoll registrations of the original.
type commandSocket struct {
	fd      int
	standIn bool
}

// socketKinds gives the arguments of socket(2) for the name that the kernel gives to a socket's protocol.
var socketKinds = map[string][3]int{
	"TCP":         {unix.AF_INET, unix.SOCK_STREAM},
	"TCPv6":       {unix.AF_INET6, unix.SOCK_STREAM},
	"UDP":         {unix.AF_INET, unix.SOCK_DGRAM},
	"UDPv6":       {unix.AF_INET6, unix.SOCK_DGRAM},
	"UNIX-STREAM": {unix.AF_UNIX, unix.SOCK_STREAM},
	"UNIX":        {unix.AF_UNIX, unix.SOCK_STREAM}, // Before Linux 5.15, every kind has this name.
}

// socketOf returns the socket in a call's first argument. The caller must close its fd.
func (g *Gateway) socketOf(n *notification) (commandSocket, error) {
	fd, err := g.copyFD(n)
	if err == nil || errors.Is(err, unix.EBADF) {
		return commandSocket{fd: fd}, err
	}
	name := make([]byte, 32)
	size, err := unix.Getxattr(n.proc(fmt.Sprintf("fd/%d", n.fd())), "system.sockprotoname", name)
	if err != nil {
		return commandSocket{}, unix.ENOTSOCK
	}
	kind, ok := socketKinds[strings.TrimRight(string(name[:size]), "\x00")]
	if !ok {
		return commandSocket{}, unix.EOPNOTSUPP
	}
	fd, err = g.inside(kind[0], kind[1], kind[2])
	return commandSocket{fd: fd, standIn: true}, err
}

func (g *Gateway) copyFD(n *notification) (int, error) {
	process, err := procField(n.proc("status"), "Tgid", 10)
	if err != nil {
		return noFD, err
	}
	pidfd, err := unix.PidfdOpen(process, 0)
	if err != nil {
		return noFD, err
	}
	defer unix.Close(pidfd)
	if !n.valid() {
		return noFD, unix.ESRCH
	}
	return g.borrow(pidfd, n.fd(), 0)
}

// install puts a connected stand-in in the place of the command's socket.
func (s commandSocket) install(n *notification) error {
	flags, err := procField(n.proc(fmt.Sprintf("fdinfo/%d", n.fd())), "flags", 8)
	if err != nil {
		return err
	}
	if err := unix.SetNonblock(s.fd, flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	// This is the option that programs most often set before they connect. Only TCP has it.
	_ = unix.SetsockoptInt(s.fd, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1)
	_, err = n.giveFD(s.fd, n.fd(), flags)
	return err
}
