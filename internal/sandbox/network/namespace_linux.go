package network

import (
	"context"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"
)

// A namespace makes sockets in one network namespace. A socket stays in its namespace whichever process uses it,
// so the agent can listen and connect among the commands without joining them.
type namespace func(domain, kind, protocol int) (fd int, err error)

// hostNamespace is the namespace of the calling process.
var hostNamespace namespace = func(domain, kind, protocol int) (int, error) {
	return unix.Socket(domain, kind|unix.SOCK_CLOEXEC, protocol)
}

// listen listens on a free TCP port of ip.
func (ns namespace) listen(ip netip.Addr) (net.Listener, error) {
	fd, err := ns(domainOf(ip), unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "listener")
	defer file.Close()
	if err := unix.Bind(fd, sockaddrOf(domainOf(ip), netip.AddrPortFrom(ip, 0))); err != nil {
		return nil, err
	}
	if err := unix.Listen(fd, unix.SOMAXCONN); err != nil {
		return nil, err
	}
	return net.FileListener(file)
}

// dial makes a TCP connection.
func (ns namespace) dial(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	domain := domainOf(address.Addr())
	fd, err := ns(domain, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "connection")
	defer file.Close()
	if err := connectSocket(ctx, fd, sockaddrOf(domain, address)); err != nil {
		return nil, err
	}
	return net.FileConn(file)
}

// connectSocket is connect(2). If ctx ends while a TCP connection is being made, it gives up.
func connectSocket(ctx context.Context, fd int, address unix.Sockaddr) error {
	aborted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = unix.Shutdown(fd, unix.SHUT_RDWR)
		close(aborted)
	})
	err := unix.Connect(fd, address)
	for err == unix.EINTR {
		err = unix.Connect(fd, address)
	}
	if !stop() {
		<-aborted // The caller is about to close fd.
	}
	return err
}

func domainOf(ip netip.Addr) int {
	if ip.Is4() {
		return unix.AF_INET
	}
	return unix.AF_INET6
}

// sockaddrOf returns an address for a socket of the domain. An IPv6 socket takes an IPv4 address in its mapped form.
func sockaddrOf(domain int, address netip.AddrPort) unix.Sockaddr {
	if domain == unix.AF_INET {
		return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}
