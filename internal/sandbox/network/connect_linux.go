package network

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	maxAddressSize = 128 // sizeof(struct sockaddr_storage)
	stateSynSent   = 2   // TCP_SYN_SENT
)

// connect performs connect(2) for a command, with its own copy of the address.
func (c *Command) connect(n *notification) error {
	address, err := readAddress(n)
	if err != nil {
		return err
	}
	socket, err := c.gateway.socketOf(n)
	if err != nil {
		return err
	}
	defer unix.Close(socket.fd)

	switch native.Uint16(address) {
	case unix.AF_INET, unix.AF_INET6:
		err = c.connectIP(socket.fd, address)
	case unix.AF_UNIX:
		err = c.connectUnix(n, socket.fd, address[2:])
	case unix.AF_UNSPEC: // This disconnects.
		err = connectRaw(socket.fd, address)
	case unix.AF_NETLINK: // Port 0 is the kernel. The agent may have the right to reach others, but the command has not.
		err = unix.EPERM
		if len(address) >= unix.SizeofSockaddrNetlink && native.Uint64(address[4:]) == 0 {
			err = connectRaw(socket.fd, address)
		}
	default:
		err = unix.EAFNOSUPPORT
	}
	if err == nil && socket.standIn {
		return socket.install(n)
	}
	return err
}

func readAddress(n *notification) ([]byte, error) {
	size := uint32(n.arguments[2])
	if size < 2 || size > maxAddressSize {
		return nil, unix.EINVAL
	}
	memory, err := n.memory(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	address := make([]byte, size)
	if _, err := memory.ReadAt(address, offsetOf(n.arguments[1])); err != nil {
		return nil, unix.EFAULT
	}
	return address, nil
}

func connectRaw(fd int, address []byte) error {
	_, _, errno := unix.Syscall(unix.SYS_CONNECT, uintptr(fd), uintptr(unsafe.Pointer(&address[0])), uintptr(len(address)))
	if errno != 0 {
		return errno
	}
	return nil
}

// parseIP reads a sockaddr_in or a sockaddr_in6.
func parseIP(raw []byte) (domain int, address netip.AddrPort, err error) {
	var ip netip.Addr
	domain = int(native.Uint16(raw))
	switch {
	case domain == unix.AF_INET && len(raw) >= unix.SizeofSockaddrInet4:
		ip = netip.AddrFrom4([4]byte(raw[4:]))
	case domain == unix.AF_INET6 && len(raw) >= 24: // The scope is optional.
		ip = netip.AddrFrom16([16]byte(raw[8:])).Unmap()
	default:
		return 0, address, unix.EINVAL
	}
	return domain, reachable(netip.AddrPortFrom(ip, binary.BigEndian.Uint16(raw[2:]))), nil
}

func (c *Command) connectIP(fd int, raw []byte) error {
	g := c.gateway
	kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	if err != nil {
		return err
	}
	if kind == unix.SOCK_DGRAM && g.options.Isolated { // UDP cannot leave the namespace.
		return connectRaw(fd, raw)
	}
	domain, address, err := parseIP(raw)
	if err != nil {
		return err
	}
	// Some programs call connect again to learn whether the first call has finished.
	if _, err := unix.Getpeername(fd); err == nil {
		return unix.EISCONN
	}
	if info, err := unix.GetsockoptTCPInfo(fd, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil && info.State == stateSynSent {
		return unix.EALREADY
	}

	if address == g.proxy.address {
		return c.connectProxy(fd, domain)
	}
	if g.scopeOf(address.Addr()) != local {
		_ = c.refuse(address.String(), "other hosts are reached only through the proxy in HTTPS_PROXY, which this program did not use")
		return unix.ENETUNREACH
	}
	found, err := c.admit(address)
	switch {
	case err != nil:
		return err
	case found == session || !g.options.Isolated:
		return connectSocket(c.ctx, fd, sockaddrOf(domain, address))
	}
	return c.connectOutside(fd, domain, address)
}

// connectProxy connects a socket to the proxy, and tells the proxy whose it is.
func (c *Command) connectProxy(fd, domain int) error {
	conn, err := c.intercept(fd, domain, loopback4)
	if conn != nil {
		select {
		case c.gateway.proxy.handed.conns <- handedConn{conn, c}:
		case <-c.ctx.Done():
			conn.Close()
		}
	}
	return err
}

// connectOutside connects a socket in the session's namespace to a port of the host, by copying between the two.
func (c *Command) connectOutside(fd, domain int, address netip.AddrPort) error {
	server, err := dial(c.ctx, address.String())
	if err != nil {
		return err
	}
	client, err := c.intercept(fd, domain, loopbackLike(address.Addr()))
	if client == nil {
		server.Close()
		return err
	}
	c.gateway.spawn(func() { splice(c.ctx, client, server) })
	return err
}

// intercept connects a socket to the agent, on a port that serves only this connection, and returns the agent's
// end. The error is what the command should be told: with a connection it is nil or EINPROGRESS.
func (c *Command) intercept(fd, domain int, ip netip.Addr) (*net.TCPConn, error) {
	opened, err := c.gateway.inside.listen(ip)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	listener, _ := opened.(*net.TCPListener)
	result := connectSocket(c.ctx, fd, sockaddrOf(domain, addressOf(listener.Addr())))
	if result != nil && !errors.Is(result, unix.EINPROGRESS) {
		return nil, result
	}
	source, err := localAddress(fd)
	if err != nil {
		return nil, err
	}
	_ = listener.SetDeadline(time.Now().Add(dialTimeout))
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return nil, unix.ETIMEDOUT
		}
		if addressOf(conn.RemoteAddr()) == source {
			return conn, result
		}
		conn.Close() // Another process got there first.
	}
}

func localAddress(fd int) (netip.AddrPort, error) {
	name, err := unix.Getsockname(fd)
	switch name := name.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port)), nil
	case *unix.SockaddrInet6:
		return netip.AddrPortFrom(netip.AddrFrom16(name.Addr).Unmap(), uint16(name.Port)), nil
	}
	return netip.AddrPort{}, errors.Join(err, unix.EAFNOSUPPORT)
}
