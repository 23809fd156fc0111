package policy

import (
	"errors"
	"net"
	"net/netip"
	"strings"
)

// localhost stands for every name and address of the loopback interface, in rules and in subjects alike.
const localhost = "localhost"

// Network returns the access that a sandboxed command needs to reach a "host:port".
func Network(address string) Access { return Access{Tool: network, Subject: address} }

// hostPattern is the pattern of a network rule. An empty port means any.
type hostPattern struct {
	host wildcard
	port string
}

// anyHost is the pattern of a bare network rule.
var anyHost = hostPattern{host: wildcard{"", ""}}

func parseHostPattern(pattern string) (hostPattern, error) {
	if ip, err := netip.ParseAddr(pattern); err == nil && ip.Is6() {
		pattern = "[" + pattern + "]"
	}
	u, err := parseURLPattern(pattern)
	if err != nil || strings.Contains(pattern, "/") {
		return hostPattern{}, errors.New("write it as network(go.dev), network(*.go.dev) or network(localhost:5432), with no scheme or path")
	}
	if len(u.host) == 1 {
		u.host = wildcard{canonicalHost(u.host[0])}
	}
	return hostPattern{u.host, strings.TrimPrefix(u.port, "*")}, nil
}

// splitAddress returns the host of a "host:port" in the form that rules have, and the port.
func splitAddress(address string) (host, port string) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = address
	}
	if normal, err := normalizeHost(host); err == nil {
		host = strings.Trim(normal, "[]")
	}
	return canonicalHost(host), port
}

func canonicalHost(host string) string {
	if ip, err := netip.ParseAddr(host); err == nil && (ip.IsLoopback() || ip.IsUnspecified()) {
		return localhost
	}
	return host
}

// isLocalHost reports whether host is this machine or its link, where services trust whoever can connect.
func isLocalHost(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == localhost || err == nil && ip.IsLinkLocalUnicast()
}

func (p hostPattern) match(address string) bool {
	host, port := splitAddress(address)
	return p.host.match(host) && (p.port == "" || p.port == port)
}

// allow is match, except that a star does not stand for a local host.
func (p hostPattern) allow(address string) bool {
	host, _ := splitAddress(address)
	return p.match(address) && (len(p.host) == 1 || !isLocalHost(host))
}

// networkGrant returns the rule for all of a host's ports, or for one port of a local host.
func networkGrant(address string) string {
	host, port := splitAddress(address)
	if isLocalHost(host) && port != "" {
		host = net.JoinHostPort(host, port)
	}
	return network + "(" + host + ")"
}
