// Package companion serves the owner's API and page: on a loopback port, for a
// browser, and on a Unix socket, for the user's other agent processes.
//
// The socket is guarded by its folder, and the port by a token. A command that
// the agent runs can reach the socket too. So the socket has no route that
// approves, and neither has the token that it hands out.
package companion

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"

	"agent/internal/config"
	"agent/internal/host"
	"agent/internal/wire"
)

// Options configures a Server.
type Options struct {
	Host   *host.Host
	Config config.Companion
	// Guest, if not nil, has routes of its own for the owner and for other processes.
	Guest interface {
		OwnerRoutes(*http.ServeMux)
		PeerRoutes(*http.ServeMux)
	}
	// DataDir holds the socket.
	DataDir string
	// Approvals lets a browser answer approvals.
	Approvals bool
	// Environ is the environment of the browser, and says whether there can be one.
	Environ []string
}

// Server is a process's companion. It listens on nothing until it is asked to.
type Server struct {
	options Options
	keys    *keys
	tabs    tabs

	activities activityCache
	// savingDraft makes checking a draft's revision and replacing the draft one step.
	savingDraft sync.Mutex

	server *wire.Server

	mu     sync.Mutex
	socket string
	port   int
	opened chan struct{}
}

// New returns a server that is not yet listening.
func New(options Options) *Server {
	return &Server{options: options, keys: newKeys(options.Config.Token), server: wire.NewServer(), opened: make(chan struct{})}
}

// Socket starts serving other processes, if need be, and returns the socket's path.
func (s *Server) Socket() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket == "" {
		listener, err := wire.Listen(s.options.DataDir)
		if err != nil {
			return "", fmt.Errorf("cannot open the socket for other terminals: %w", err)
		}
		s.socket = listener.Addr().String()
		s.server.Serve(listener, s.peerRoutes())
	}
	return s.socket, nil
}

// Listen opens the port, if none is open: this one or, for zero, the configured
// one or any.
func (s *Server) Listen(port int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.port != 0 {
		if port != 0 && port != s.port {
			return wire.Errorf(wire.Conflict, "the companion is already on port %d: leave out --port", s.port)
		}
		return nil
	}
	if port == 0 {
		port = s.options.Config.Port
	}
	listener, err := net.Listen("tcp", wire.Loopback(port))
	if err != nil {
		return fmt.Errorf("the companion cannot open port %d, so choose another: %w", port, err)
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.server.Serve(listener, s.browserRoutes())
	s.server.Go(func(context.Context) { s.options.Host.Sweep() })
	close(s.opened)
	return nil
}

// Opened is closed once the port is open.
func (s *Server) Opened() <-chan struct{} { return s.opened }

// Address is that of the open port, or "" if there is none.
func (s *Server) Address() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.port == 0 {
		return ""
	}
	return wire.Loopback(s.port)
}

// Close ends every stream, gives other requests a moment to finish, and frees
// the port and the socket.
func (s *Server) Close() error { return s.server.Close() }
