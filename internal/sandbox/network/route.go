package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// dialTimeout bounds the attempt on one of a host's addresses.
	dialTimeout = 15 * time.Second
	// upstreamLookupTimeout bounds a lookup that is only a check, since the user's proxy resolves the name itself.
	upstreamLookupTimeout = time.Second
)

var (
	loopback4 = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	loopback6 = netip.IPv6Loopback()
)

// A target is what a command asked the proxy for.
type target struct {
	scheme string // chooses between HTTP_PROXY and HTTPS_PROXY
	host   string // from canonicalHost
	port   uint16
}

func (t target) String() string { return net.JoinHostPort(t.host, strconv.Itoa(int(t.port))) }

// canonicalHost returns the one spelling of a name or an IP address that rules and the user get to see.
func canonicalHost(host string) (string, error) {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		return ip.Unmap().String(), nil
	}
	invalid := fmt.Errorf("%+q is not a host name or an IP address", host)
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	if len(host) > 254 || strings.Trim(host, allowed) != "" {
		return "", invalid
	}
	name := strings.ToLower(strings.TrimSuffix(host, "."))
	labels := strings.Split(name, ".")
	// Some resolvers take names such as 127.1 and 0x7f000001 for addresses.
	last := labels[len(labels)-1]
	if slices.Contains(labels, "") || strings.Trim(last, "0123456789") == "" || strings.HasPrefix(last, "0x") {
		return "", invalid
	}
	return name, nil
}

// A scope says how far away an IP address is.
type scope int

const (
	remote    scope = iota
	linkLocal       // where clouds serve a machine's credentials
	local           // this machine
)

func scopeOf(ip netip.Addr) scope {
	if ip.IsLoopback() || ip.IsUnspecified() {
		return local
	}
	// A server that listens on every interface is reached by the address of any.
	own, _ := net.InterfaceAddrs()
	for _, address := range own {
		if network, ok := address.(*net.IPNet); ok && network.IP.Equal(ip.AsSlice()) {
			return local
		}
	}
	if ip.IsLinkLocalUnicast() {
		return linkLocal
	}
	return remote
}

// A route is a way to a target whose name has been allowed.
type route struct {
	command  *Command
	target   target
	upstream *url.URL     // the user's proxy, or nil
	ips      []netip.Addr // tried in order if there is no upstream
}

// route asks about the target's name and finds its addresses. It asks first, because a lookup already sends
// the name to another host.
func (c *Command) route(ctx context.Context, to target) (route, error) {
	g := c.gateway
	path := route{command: c, target: to}
	if to.host == "localhost" || strings.HasSuffix(to.host, ".localhost") {
		path.ips = []netip.Addr{loopback4, loopback6}
		return path, nil
	}
	if ip, err := netip.ParseAddr(to.host); err == nil && g.scopeOf(ip) != remote {
		path.ips = []netip.Addr{ip}
		return path, nil
	}
	if err := c.ask(to.host, to.port); err != nil {
		return route{}, err
	}
	upstream, err := g.upstream(&url.URL{Scheme: to.scheme, Host: to.String()})
	if err != nil {
		return route{}, errors.New("the user's HTTP_PROXY or HTTPS_PROXY cannot be used")
	}
	if upstream != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, upstreamLookupTimeout)
		defer cancel()
	}
	ips, err := g.lookup(ctx, "ip", to.host)
	if err != nil && upstream == nil {
		return route{}, err
	}
	for _, ip := range ips {
		path.ips = append(path.ips, ip.Unmap())
	}
	// IPv4 goes first, since a broken IPv6 route is common and fails slowly.
	slices.SortStableFunc(path.ips, func(a, b netip.Addr) int { return cmp.Compare(a.BitLen(), b.BitLen()) })
	// The user's proxy may run on this machine, and would then connect to the user's ports unasked.
	if !slices.ContainsFunc(path.ips, func(ip netip.Addr) bool { return g.scopeOf(ip) != remote }) {
		path.upstream = upstream
	}
	return path, nil
}

// open connects to the target. It connects to the very addresses that it checks, so a name that resolves
// differently a moment later gains nothing.
func (r route) open(ctx context.Context) (net.Conn, error) {
	if r.upstream != nil {
		return dialUpstream(ctx, r.upstream, r.target.String())
	}
	var first error
	for _, ip := range r.ips {
		conn, err := r.command.dialChecked(ctx, netip.AddrPortFrom(ip, r.target.port))
		if _, refused := errors.AsType[refusal](err); refused || err == nil {
			return conn, err
		}
		first = cmp.Or(first, err)
	}
	return nil, cmp.Or(first, errors.New(r.target.host+" has no address"))
}

// dialChecked connects to an address, after the further question that one nearby needs.
func (c *Command) dialChecked(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	switch c.gateway.scopeOf(address.Addr()) {
	case local:
		return c.dialLocal(ctx, reachable(address))
	case linkLocal:
		if err := c.ask(address.Addr().WithZone("").String(), address.Port()); err != nil {
			return nil, err
		}
	}
	return dial(ctx, address.String())
}

// dial connects from the agent's own network.
func dial(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	return dialer.DialContext(ctx, "tcp", address)
}

// reachable replaces the address that stands for every interface with loopback.
func reachable(address netip.AddrPort) netip.AddrPort {
	if address.Addr().IsUnspecified() {
		return netip.AddrPortFrom(loopbackLike(address.Addr()), address.Port())
	}
	return address
}

// loopbackLike returns the loopback address of ip's family.
func loopbackLike(ip netip.Addr) netip.Addr {
	if ip.Is4() {
		return loopback4
	}
	return loopback6
}

// addressOf returns the address of a TCP socket.
func addressOf(address net.Addr) netip.AddrPort {
	tcp, _ := address.(*net.TCPAddr)
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}
