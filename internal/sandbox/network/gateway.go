// Package network decides what sandboxed commands may connect to.
//
// Each session has a Gateway in the agent's process. Commands reach other hosts through its HTTP proxy, which
// asks an AllowFunc about each host. They reach the session's own servers directly. They reach the user's ports
// only if the AllowFunc allows "localhost:PORT", and the user's Unix sockets never.
//
// On Linux, neither Landlock nor a read-only mount can make those distinctions, so each command gets a seccomp
// filter that hands connect(2) to the Gateway. The Gateway copies the address, decides, and connects the socket
// itself. It never lets the call continue, since another thread could change the address after the check.
// Such a command is called supervised. Where the kernel does not allow supervision, the filter refuses more.
//
// The sandbox's helper process takes part through a Helper. It installs the filters and, if the session is
// isolated in a network namespace, makes sockets in that namespace for the Gateway.
//
// On other systems there is only the proxy, and the sandbox must keep commands from going around it.
package network

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"sync"

	"golang.org/x/net/http/httpproxy"

	"agent/internal/crash"
)

// Options describe a session's Gateway.
type Options struct {
	// Link is the agent's end of NewLink. Open takes it over. It is nil on systems other than Linux.
	Link *os.File
	// Isolated says that the helper process is in a network namespace of its own.
	Isolated bool
	// Handler answers plain HTTP requests for AgentHost. It may be nil.
	Handler http.Handler
	// Forbidden reports the ports of this machine that no command may reach, whatever is allowed. It may be nil.
	Forbidden func(port int) bool
}

// A Gateway is a session's way to the network.
type Gateway struct {
	system
	options Options
	proxy   *proxy

	upstream func(*url.URL) (*url.URL, error) // the user's own proxy for a URL, or nil
	lookup   func(ctx context.Context, network, host string) ([]netip.Addr, error)
	scopeOf  func(netip.Addr) scope

	ctx    context.Context
	cancel context.CancelFunc
	tasks  sync.WaitGroup

	mu       sync.Mutex
	lastID   uint64
	commands map[uint64]*Command
	asking   map[string]chan struct{} // by host name; closed when the AllowFunc has answered
}

// Open starts a Gateway. On Linux it waits until the helper process has called Attach, or has closed the link.
func Open(options Options) (*Gateway, error) {
	g := &Gateway{
		options:  options,
		upstream: httpproxy.FromEnvironment().ProxyFunc(),
		lookup:   net.DefaultResolver.LookupNetIP,
		scopeOf:  scopeOf,
		commands: map[uint64]*Command{},
		asking:   map[string]chan struct{}{},
	}
	g.ctx, g.cancel = context.WithCancel(context.Background())
	listener, err := g.openSystem()
	if err != nil {
		g.Close()
		return nil, fmt.Errorf("cannot start the sandbox's proxy: %w", err)
	}
	g.proxy = startProxy(g, listener)
	return g, nil
}

// ProxyPort returns the proxy's port on 127.0.0.1, as commands see it.
func (g *Gateway) ProxyPort() int { return int(g.proxy.address.Port()) }

// Close ends every connection and waits for the Gateway's goroutines. End the session's processes first.
func (g *Gateway) Close() {
	g.cancel()
	g.tasks.Wait()
}

// spawn runs f in a goroutine that Close waits for.
func (g *Gateway) spawn(f func()) {
	g.tasks.Go(func() {
		defer crash.Guard()
		f()
	})
}

// findCommand returns a running command that matches, or nil.
func (g *Gateway) findCommand(matches func(*Command) bool) *Command {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.commands {
		if matches(c) {
			return c
		}
	}
	return nil
}

// lockHost waits until no other command is asking about host, so that the user sees one question and the later
// commands get the remembered answer. The caller must call unlock.
func (g *Gateway) lockHost(ctx context.Context, host string) (unlock func(), err error) {
	answered := make(chan struct{})
	for {
		g.mu.Lock()
		earlier, busy := g.asking[host]
		if !busy {
			g.asking[host] = answered
		}
		g.mu.Unlock()
		if !busy {
			break
		}
		select {
		case <-earlier:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.asking, host)
		close(answered)
	}, nil
}
