//go:build !linux

package network

import (
	"context"
	"net"
	"net/netip"
)

// Outside Linux a Gateway is only a proxy, and does not see what commands listen on.
type (
	system    struct{}
	serverSet struct{}
)

func (*Gateway) openSystem() (net.Listener, error) { return net.Listen("tcp4", "127.0.0.1:0") }

// Supervised reports whether the Gateway makes commands' connections for them, which it does only on Linux.
func (*Gateway) Supervised() bool { return false }

// Gaps says in plain sentences what the Gateway cannot do on this system.
func (*Gateway) Gaps() []string { return []string{"No link is shown for a job's server."} }

// Servers returns nothing, since only Linux tells which ports a command listens on.
func (*Command) Servers() []Server { return nil }

func (*Command) startServers() {}
func (*Command) stopServers()  {}

func (c *Command) dialLocal(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if err := c.askLocal(address.Port()); err != nil {
		return nil, err
	}
	return dial(ctx, address.String())
}
