package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// system is the part of a Gateway that only Linux has.
type system struct {
	link       *link
	supervised bool
	inside     namespace // where commands are
	// borrow returns a copy of a descriptor of another process. Containers often forbid it.
	borrow func(pidfd, fd, flags int) (int, error)

	forwardsMu sync.Mutex
	forwards   map[uint16]netip.AddrPort // from a port of the host to a job's server inside
}

// openSystem meets the helper process, and returns the proxy's listener.
func (g *Gateway) openSystem() (net.Listener, error) {
	g.inside = hostNamespace
	g.borrow = unix.PidfdGetfd
	g.forwards = map[uint16]netip.AddrPort{}
	if g.options.Link != nil {
		canNotify, err := g.openLink()
		if err != nil {
			return nil, err
		}
		if g.options.Isolated {
			g.inside = g.link.requestSocket
		}
		g.supervised = canNotify && mayInspect(g.options.Isolated) && g.inside.canList()
	}
	return g.inside.listen(loopback4)
}

// mayInspect reports whether Yama lets this process read the memory of its descendants.
func mayInspect(isolated bool) bool {
	setting, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope")
	switch strings.TrimSpace(string(setting)) {
	case "2": // It takes CAP_SYS_PTRACE, which the owner of a user namespace has inside it.
		header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
		var sets [2]unix.CapUserData
		return isolated || unix.Capget(&header, &sets[0]) == nil && sets[0].Effective&(1<<unix.CAP_SYS_PTRACE) != 0
	case "3":
		return false
	}
	return true
}

// Supervised reports whether the Gateway makes commands' connections for them.
func (g *Gateway) Supervised() bool { return g.supervised }

// Gaps says in plain sentences what the Gateway cannot do on this system.
func (g *Gateway) Gaps() []string {
	const exposed = "A server that a command starts on all interfaces can be reached from other machines."
	switch {
	case g.options.Isolated && g.supervised:
		return nil
	case g.options.Isolated:
		return []string{"Commands cannot use Unix sockets, and reach your allowed ports only through the proxy, because connections cannot be supervised here."}
	case g.supervised:
		return []string{exposed}
	}
	return []string{"Commands cannot connect to anything, or deliver files, because connections cannot be supervised here.", exposed}
}

// An owner says whose server a connection to this machine would reach.
type owner int

const (
	nobody    owner = iota
	session         // a command of the session
	forwarded       // a command of the session, through its forwarded port on the host
	user            // any other program
)

// ownerOf finds out who listens at an address of this machine.
func (g *Gateway) ownerOf(address netip.AddrPort) (owner, error) {
	inside, err := g.inside.tcpListeners()
	if err != nil {
		return nobody, err
	}
	reached := accepting(inside, address)
	if !g.options.Isolated {
		switch {
		case len(reached) == 0:
			return nobody, nil
		case slices.ContainsFunc(reached, func(l tcpListener) bool { return !g.owns(l.inode) }):
			return user, nil
		}
		return session, nil
	}

	if len(reached) > 0 {
		return session, nil
	}
	if server, ok := g.forwardedFrom(address); ok {
		if len(accepting(inside, server)) == 0 {
			return nobody, nil
		}
		return forwarded, nil
	}
	// A client that tries ::1 before 127.0.0.1 means the session's server on that port, not the user's.
	if slices.ContainsFunc(inside, func(l tcpListener) bool { return l.address.Port() == address.Port() }) {
		return nobody, nil
	}
	outside, err := hostNamespace.tcpListeners()
	if err != nil || len(accepting(outside, address)) == 0 {
		return nobody, err
	}
	return user, nil
}

// owns reports whether a running command has called listen(2) on the socket with this inode.
func (g *Gateway) owns(inode uint32) bool {
	return g.findCommand(func(c *Command) bool { return c.servers.has(inode) }) != nil
}

// admit returns the owner of an address of this machine, if the command may connect to it. It does not ask about
// a port that nobody listens on, since a command that waits for its own server to start tries such a port.
func (c *Command) admit(address netip.AddrPort) (owner, error) {
	found, err := c.gateway.ownerOf(address)
	switch {
	case err != nil && c.gateway.link == nil: // With no sandbox, whatever listens is the user's.
		return user, c.askLocal(address.Port())
	case err != nil:
		return found, err
	case found == nobody:
		return found, fmt.Errorf("%s: %w", address, unix.ECONNREFUSED)
	case found == user:
		return found, c.askLocal(address.Port())
	}
	return found, nil
}

// dialLocal connects the proxy to an address of this machine.
func (c *Command) dialLocal(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	found, err := c.admit(address)
	switch {
	case err != nil:
		return nil, err
	case found == session:
		return c.gateway.inside.dial(ctx, address)
	}
	return dial(ctx, address.String())
}
