package network

import (
	"context"
	"errors"
	"net"
	"strconv"
)

// Dial connects to a host:port as the proxy would for the command. It is for a program outside the sandbox that has
// to keep to the same limits.
func (c *Command) Dial(ctx context.Context, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return nil, errors.New("the port must be a number from 1 to 65535")
	}
	to := target{scheme: "https", port: uint16(number)}
	if number == 80 {
		to.scheme = "http"
	}
	to.host, err = canonicalHost(host)
	if err != nil {
		return nil, err
	}
	path, err := c.route(ctx, to)
	if err != nil {
		return nil, err
	}
	return path.open(ctx)
}
