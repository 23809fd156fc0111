package sandbox

import (
	"context"
	"net"

	"agent/internal/sandbox/network"
)

// Dialer returns a function that connects as a sandboxed command would: to the session's own servers, and to the
// hosts that allow accepts. It works on a machine that has no sandbox too. The caller must call release.
func (s *Session) Dialer(allow network.AllowFunc) (dial func(ctx context.Context, address string) (net.Conn, error), release func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	options := network.CommandOptions{Allow: allow}
	if s.helper != nil && !s.helper.hasEnded() {
		command := s.helper.gateway.NewCommand(options)
		return command.Dial, command.Close, nil
	}
	// No command is running, so the session has no servers.
	gateway, err := network.Open(network.Options{Forbidden: s.options.Forbidden})
	if err != nil {
		return nil, nil, err
	}
	return gateway.NewCommand(options).Dial, gateway.Close, nil
}
