package network

import (
	"cmp"
	"context"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"
)

const (
	// maxServers bounds the servers that are reported and forwarded for one command.
	maxServers = 32
	// The kernel does not say when a socket starts or stops listening. So a job's ports are listed soon after it
	// calls listen(2), and then at intervals that double up to the longest.
	shortestInterval, longestInterval = 5 * time.Millisecond, time.Second
)

// A serverSet holds what one command listens on.
type serverSet struct {
	listened chan struct{} // signalled when a socket is added
	watcher  sync.WaitGroup

	inodesMu sync.Mutex
	inodes   map[uint32]bool // the sockets on which the command has listened

	mu   sync.Mutex
	open map[uint16]openServer // by the port that commands see
}

type openServer struct {
	Server
	address netip.AddrPort
	close   func() // stops forwarding
}

func (s *serverSet) add(inode uint32) {
	s.inodesMu.Lock()
	defer s.inodesMu.Unlock()
	s.inodes[inode] = true
	select {
	case s.listened <- struct{}{}:
	default:
	}
}

func (s *serverSet) has(inode uint32) bool {
	s.inodesMu.Lock()
	defer s.inodesMu.Unlock()
	return s.inodes[inode]
}

func (c *Command) startServers() {
	s := &c.servers
	s.listened, s.inodes, s.open = make(chan struct{}, 1), map[uint32]bool{}, map[uint16]openServer{}
	if c.options.OnServers == nil {
		return
	}
	s.watcher.Add(1)
	c.gateway.spawn(func() {
		defer s.watcher.Done()
		c.watchServers()
	})
}

// stopServers is called once the command's context has ended.
func (c *Command) stopServers() {
	c.servers.watcher.Wait()
	c.Servers()
}

// watchServers reports each change to OnServers. It polls nothing for a supervised command that has never listened.
func (c *Command) watchServers() {
	interval := shortestInterval
	timer := time.NewTimer(interval)
	defer timer.Stop()
	if !c.gateway.guessesOwners() {
		timer.Stop()
	}
	var reported []Server
	for {
		select {
		case <-c.ctx.Done():
			return
		case <-c.servers.listened:
			interval = shortestInterval
		case <-timer.C:
			interval = min(2*interval, longestInterval)
			servers := c.Servers()
			if !slices.Equal(servers, reported) && c.ctx.Err() == nil {
				reported = servers
				c.options.OnServers(slices.Clone(servers))
			}
		}
		timer.Reset(interval)
	}
}

// guessesOwners reports whether every listener is known to be the session's, but not which command's it is.
func (g *Gateway) guessesOwners() bool { return g.options.Isolated && !g.supervised }

// Servers returns the TCP ports that the command listens on now, in order. If the session is isolated, it forwards
// each from the host's 127.0.0.1 until a later call finds it closed.
func (c *Command) Servers() []Server {
	s := &c.servers
	s.mu.Lock()
	defer s.mu.Unlock()
	current := c.listening()
	for port, server := range s.open {
		if current[port] != server.address {
			server.close()
			delete(s.open, port)
		}
	}
	for _, port := range slices.Sorted(maps.Keys(current)) {
		if _, known := s.open[port]; known || len(s.open) == maxServers {
			continue
		}
		if server, err := c.publish(current[port]); err == nil {
			s.open[port] = server
		}
	}
	var servers []Server
	for _, server := range s.open {
		servers = append(servers, server.Server)
	}
	slices.SortFunc(servers, func(a, b Server) int { return cmp.Compare(a.Port, b.Port) })
	return servers
}

// listening returns an address for each port that the command listens on, IPv4 if there is a choice.
func (c *Command) listening() map[uint16]netip.AddrPort {
	if c.ctx.Err() != nil {
		return nil
	}
	g := c.gateway
	listeners, _ := g.inside.tcpListeners()
	addresses := map[uint16]netip.AddrPort{}
	for _, l := range listeners {
		if g.guessesOwners() && l.address != g.proxy.address && !g.owns(l.inode) {
			c.servers.add(l.inode)
		}
		port := l.address.Port()
		if !c.servers.has(l.inode) || addresses[port].Addr().Is4() {
			continue
		}
		addresses[port] = reachable(l.address)
		if l.address.Addr().IsUnspecified() && !l.v6Only {
			addresses[port] = netip.AddrPortFrom(loopback4, port)
		}
	}
	return addresses
}

// publish makes a server reachable for the user's browser.
func (c *Command) publish(address netip.AddrPort) (openServer, error) {
	g := c.gateway
	server := openServer{Server: Server{Port: int(address.Port()), URL: "http://" + address.String()}, address: address, close: func() {}}
	if !g.options.Isolated {
		return server, nil
	}
	listener, err := g.listenOnHost(address.Port())
	if err != nil {
		return server, err
	}
	outside := addressOf(listener.Addr())
	g.forwardsMu.Lock()
	defer g.forwardsMu.Unlock()
	g.forwards[outside.Port()] = address
	server.URL = "http://" + outside.String()
	server.close = func() {
		g.forwardsMu.Lock()
		defer g.forwardsMu.Unlock()
		listener.Close()
		delete(g.forwards, outside.Port())
	}
	g.spawn(func() { c.forward(listener, address) })
	return server, nil
}

// listenOnHost listens on the host's 127.0.0.1, at port if that is free.
func (g *Gateway) listenOnHost(port uint16) (net.Listener, error) {
	if forbidden := g.options.Forbidden; forbidden == nil || !forbidden(int(port)) {
		if listener, err := net.Listen("tcp4", netip.AddrPortFrom(loopback4, port).String()); err == nil {
			return listener, nil
		}
	}
	return net.Listen("tcp4", "127.0.0.1:0")
}

// forward passes the connections of a listener on the host to a server in the session's namespace.
func (c *Command) forward(listener net.Listener, address netip.AddrPort) {
	defer listener.Close()
	defer context.AfterFunc(c.ctx, func() { listener.Close() })()
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		c.gateway.spawn(func() {
			server, err := c.gateway.inside.dial(c.ctx, address)
			if err != nil {
				client.Close()
				return
			}
			splice(c.ctx, client, server)
		})
	}
}

// forwardedFrom returns the server to which an address of the host is forwarded.
func (g *Gateway) forwardedFrom(address netip.AddrPort) (netip.AddrPort, bool) {
	g.forwardsMu.Lock()
	defer g.forwardsMu.Unlock()
	server, ok := g.forwards[address.Port()]
	return server, ok && address.Addr() == loopback4
}
