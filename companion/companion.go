// Package companion serves the owner's API and page: on a loopback port, for a
// browser, and on a Unix socket, for the user's other agent processes.
//
// The socket is guarded by its folder, and the port by a token. A command that
// the agent runs can reach the socket too. So the socket has no route that
// approves, and neither has the token that it hands out.
package companion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"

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

	ctx     context.Context
	cancel  context.CancelFunc
	serving sync.WaitGroup

	mu      sync.Mutex
	servers []*http.Server
	socket  string
	port    int
	opened  chan struct{}
}

// New returns a server that is not yet listening.
func New(options Options) *Server {
	s := &Server{options: options, keys: newKeys(options.Config.Token), opened: make(chan struct{})}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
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
		s.serve(listener, s.peerRoutes())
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
	listener, err := net.Listen("tcp", address(port))
	if err != nil {
		return fmt.Errorf("the companion cannot open port %d, so choose another: %w", port, err)
	}
	s.port = listener.Addr().(*net.TCPAddr).Port
	s.serve(listener, s.browserRoutes())
	s.serving.Go(s.options.Host.SweepUploads)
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
	return address(s.port)
}

func address(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return s.ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // stderr may be the TUI's screen
	}
	s.servers = append(s.servers, server)
	s.serving.Go(func() { _ = server.Serve(listener) })
}

// Close ends every stream, gives other requests a moment to finish, and frees
// the port and the socket.
func (s *Server) Close() error {
	s.cancel()
	s.mu.Lock()
	servers := s.servers
	s.mu.Unlock()

	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	var errs []error
	for _, server := range servers {
		if server.Shutdown(ctx) != nil {
			errs = append(errs, server.Close())
		}
	}
	s.serving.Wait()
	return errors.Join(errs...)
}
