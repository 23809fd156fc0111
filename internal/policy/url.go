package policy

import (
	"cmp"
	"errors"
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// ParseURL parses an http or https URL and normalizes its host and port, so that the URL that rules match is the same
// one that is shown and fetched.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case u.Scheme != "http" && u.Scheme != "https", u.Hostname() == "":
		return nil, errors.New("it must begin with https:// or http:// and a host")
	}
	host, err := normalizeHost(u.Hostname())
	if err != nil {
		return nil, err
	}
	if port := u.Port(); port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil {
			return nil, errors.New("its port is above 65535")
		}
		port = strconv.FormatUint(number, 10)
		if port != defaultPort(u.Scheme) {
			host += ":" + port
		}
	}
	u.Host, u.Path, u.Fragment, u.RawFragment = host, cmp.Or(u.Path, "/"), "", ""
	return u, nil
}

func normalizeHost(host string) (string, error) {
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		ip = ip.Unmap()
		if ip.Is6() {
			return "[" + ip.String() + "]", nil
		}
		return ip.String(), nil
	}
	host, err := idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(host)
	host = strings.TrimSuffix(host, ".")
	if err != nil || host == "" || strings.Trim(host, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" {
		return "", errors.New("its host is not a valid name")
	}
	return host, nil
}

func defaultPort(scheme string) string {
	if scheme == "https" {
		return "443"
	}
	return "80"
}

// urlPattern matches each part of a URL by itself, so that a star in one never
// reaches into the next. A scheme or a port that the rule leaves out is empty.
type urlPattern struct {
	scheme, port string
	host, rest   wildcard
}

func parseURLPattern(pattern string) (urlPattern, error) {
	scheme, address, hasScheme := strings.Cut(pattern, "://")
	if !hasScheme {
		scheme, address = "", pattern
	}
	address, rest, hasPath := strings.Cut(address, "/")
	if !hasPath {
		rest = "*"
	}
	if decoded, err := url.PathUnescape(rest); err == nil {
		rest = decoded
	}
	address, anyPort := strings.CutSuffix(address, ":*")
	// Replace the star with a valid name, so that the rest of the address can be parsed.
	const placeholder = "any"
	starred := address == "*" || strings.HasPrefix(address, "*.") || strings.HasPrefix(address, "*:")
	if starred {
		address = placeholder + address[1:]
	}
	origin := cmp.Or(scheme, "https") + "://" + address
	u, err := ParseURL(origin)
	if err != nil || strings.ContainsAny(address, "@?#") {
		return urlPattern{}, errors.New("write it as fetch(https://go.dev/*); a star may also stand for the port, or for the start of the host as in *.go.dev")
	}
	p := urlPattern{scheme: strings.ToLower(scheme), host: wildcard{u.Hostname()}, rest: parseWildcard("/" + rest)}
	if starred {
		p.host = wildcard{"", strings.TrimPrefix(u.Hostname(), placeholder)}
	}
	if anyPort {
		p.port = "*"
	} else if written, _ := url.Parse(origin); written.Port() != "" {
		p.port = portOf(u)
	}
	return p, nil
}

func portOf(u *url.URL) string { return cmp.Or(u.Port(), defaultPort(u.Scheme)) }

// allow reports whether the pattern matches a URL. The path must match both as written and with ".." resolved, since
// servers differ.
func (p urlPattern) allow(subject string) bool {
	u, err := ParseURL(subject)
	if err != nil || p.scheme != "" && p.scheme != u.Scheme || !p.host.match(u.Hostname()) {
		return false
	}
	written, cleaned := pathForms(u)
	return (p.port == "*" || cmp.Or(p.port, defaultPort(u.Scheme)) == portOf(u)) && p.rest.match(written) && p.rest.match(cleaned)
}

// deny is broader than allow: it matches either scheme, any port unless the rule names one, and any query.
func (p urlPattern) deny(subject string) bool {
	u, err := ParseURL(subject)
	if err != nil || !p.host.match(u.Hostname()) || p.port != "" && p.port != "*" && p.port != portOf(u) {
		return false
	}
	written, cleaned := pathForms(u)
	bare, _, _ := strings.Cut(cleaned, "?")
	return p.rest.match(written) || p.rest.match(cleaned) || p.rest.match(bare)
}

// pathForms returns the decoded path and query, as written and with ".." resolved.
func pathForms(u *url.URL) (written, cleaned string) {
	written, cleaned = u.Path, path.Clean(strings.ReplaceAll(u.Path, `\`, "/"))
	if strings.HasSuffix(written, "/") && cleaned != "/" {
		cleaned += "/"
	}
	if u.RawQuery == "" {
		return written, cleaned
	}
	query, err := url.PathUnescape(u.RawQuery)
	if err != nil {
		query = u.RawQuery
	}
	return written + "?" + query, cleaned + "?" + query
}
