package httpapi

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"agent/internal/crash"
)

// Server serves any number of listeners until Close.
type Server struct {
	ctx     context.Context
	cancel  context.CancelFunc
	serving errgroup.Group
}

// NewServer returns a server that has no listener.
func NewServer() *Server {
	s := &Server{}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Loopback is the address of a port that only this machine can reach.
func Loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

// Serve starts answering a listener's requests.
func (s *Server) Serve(listener net.Listener, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return s.ctx },
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // stderr may be the TUI's screen
	}
	s.Go(func(context.Context) { _ = server.Serve(listener) })
	s.serving.Go(func() error {
		<-s.ctx.Done()
		ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			return server.Close()
		}
		return nil
	})
}

// Go starts work that Close cancels and waits for.
func (s *Server) Go(work func(context.Context)) {
	s.serving.Go(func() error {
		defer crash.Guard()
		work(s.ctx)
		return nil
	})
}

// Every calls do once in each interval, and returns when ctx ends.
func Every(ctx context.Context, interval time.Duration, do func()) {
	for ticks := time.Tick(interval); ; {
		select {
		case <-ticks:
			do()
		case <-ctx.Done():
			return
		}
	}
}

// Close ends every stream, gives other requests a moment to finish, and closes the listeners.
func (s *Server) Close() error {
	s.cancel()
	return s.serving.Wait()
}
