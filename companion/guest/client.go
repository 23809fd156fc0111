package guest

import (
	"cmp"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// origin is the listener as the browser sees it. Anyone can set these headers,
// but another site's page only after a preflight, which no door grants.
func origin(r *http.Request) string {
	first := func(name string) string {
		value, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.TrimSpace(value)
	}
	return canonical(cmp.Or(first("X-Forwarded-Proto"), "http") + "://" + cmp.Or(first("X-Forwarded-Host"), r.Host))
}

func canonical(origin string) string {
	if origin = strings.ToLower(origin); strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

// sameOrigin also passes a program, which sends no Origin.
func sameOrigin(r *http.Request) bool {
	from := r.Header.Get("Origin")
	return from == "" || canonical(from) == origin(r)
}

// client is whom a request's limits are counted against: the nearest address that
// is not a trusted proxy's or, since one customer gets a whole /64 of IPv6, its network.
func (d *doors) client(r *http.Request) netip.Prefix {
	address, _ := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")) {
		before, ok := parseAddress(strings.TrimSpace(hop))
		if !ok || !slices.ContainsFunc(d.options.Settings.TrustedProxies, func(p netip.Prefix) bool { return p.Contains(address) }) {
			break
		}
		address = before
	}
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}

func parseAddress(text string) (netip.Addr, bool) {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap(), true
	}
	address, err := netip.ParseAddr(text)
	return address.Unmap(), err == nil
}
