// Package companion serves the owner's API and page: on a loopback port, for a
// browser, and on a Unix socket, for the user's other agent processes.
//
// The socket is guarded by its folder, and the port by a token. A command that
// the agent runs can reach the socket too. So neither the socket nor the token that
// the socket hands out has the capability to approve.
package companion

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"

	"agent/internal/httpapi"
	"agent/internal/session"
)

// Options configures a Server.
type Options struct {
	Host session.Host
	// Workspace is the folder whose sessions Host lists.
	Workspace string
	// Port, Token and Hosts come from [companion] in the config. A zero Port or Token is chosen at random.
	Port  int
	Token string
	Hosts []string
	// OnListen, if not nil, is called in the background when the port opens.
	OnListen func()
	// Guest, if not nil, has routes of its own for the owner and for other processes.
	Guest interface {
		OwnerRoutes(*http.ServeMux)
		PeerRoutes(*http.ServeMux)
	}
	// DataDir holds the socket.
	DataDir string
	// Approvals lets a browser answer approvals.
	Approvals bool
	// Models lists the models that the page offers. It is nil in the demo, whose model cannot be changed.
	Models func() []Model
	// Environ is the environment of the browser, and says whether there can be one.
	Environ []string
}

// Server is a process's companion. It listens on nothing until it is asked to.
type Server struct {
	options Options
	tokens  *tokens
	tabs    tabs

	activities activityCache
	documents  documentCache

	server *httpapi.Server

	mu     sync.Mutex
	socket string
	port   int
	opened chan struct{}
}

// New returns a server that is not yet listening.
func New(options Options) *Server {
	return &Server{options: options, tokens: newTokens(options.Token), server: httpapi.NewServer(), opened: make(chan struct{})}
}

// Socket starts serving other processes, if need be, and returns the socket's path.
func (s *Server) Socket() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.socket == "" {
		listener, err := httpapi.ListenSocket(s.options.DataDir)
		if err != nil {
			return "", fmt.Errorf("cannot open the socket for other terminals: %w", err)
		}
		s.socket = listener.Addr().String()
		s.server.Serve(listener, s.peerRoutes())
	}
	return s.socket, nil
}

// Listen opens a port, unless one is open already. Zero means Options.Port.
func (s *Server) Listen(port int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.port != 0 {
		if port != 0 && port != s.port {
			return session.Errorf(session.Conflict, "the companion is already on port %d: leave out --port", s.port)
		}
		return nil
	}
	if port == 0 {
		port = s.options.Port
	}
	listener, err := net.Listen("tcp", httpapi.Loopback(port))
	if err != nil {
		return fmt.Errorf("the companion cannot open port %d, so choose another: %w", port, err)
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.server.Serve(listener, s.browserRoutes())
	if s.options.OnListen != nil {
		s.server.Go(func(context.Context) { s.options.OnListen() })
	}
	close(s.opened)
	return nil
}

// Opened is closed once the port is open.
func (s *Server) Opened() <-chan struct{} { return s.opened }

// Address is the open port's address, or "" if there is none.
func (s *Server) Address() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.port == 0 {
		return ""
	}
	return httpapi.Loopback(s.port)
}

// Close ends every stream, gives other requests a moment to finish, and frees
// the port and the socket.
func (s *Server) Close() error { return s.server.Close() }
