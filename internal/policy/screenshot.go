package policy

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

// screenshot is the tool whose Access.Subject is either a loopback URL or a path.
const screenshot = "screenshot"

// IsLoopback reports whether a URL from ParseURL names this machine.
func IsLoopback(u *url.URL) bool {
	return canonicalHost(u.Hostname()) == localhost || strings.HasSuffix(u.Hostname(), "."+localhost)
}

// Screenshot returns the access that a screenshot of a loopback URL needs. Its subject has localhost for every name
// and address of this machine, so that one rule covers them all.
func Screenshot(u *url.URL) Access {
	subject := *u
	subject.Host, subject.Fragment, subject.RawFragment = strings.TrimSuffix(net.JoinHostPort(localhost, u.Port()), ":"), "", ""
	return Access{Tool: screenshot, Subject: subject.String()}
}

// isURL reports whether a screenshot's subject is a URL. No path is, since paths are clean and so have no "//".
func isURL(subject string) bool { return strings.Contains(subject, "://") }

// parseScreenshotPattern gives r a pattern for either URLs or paths.
func (r *rule) parseScreenshotPattern(pattern string) (err error) {
	if pattern == "*" {
		r.bare = true
		return nil
	}
	r.url, err = parseURLPattern(pattern)
	onLoopback := err == nil && len(r.url.host) == 1 && IsLoopback(&url.URL{Host: net.JoinHostPort(r.url.host[0], "")})
	switch {
	case onLoopback:
		r.url.host = wildcard{localhost}
		return nil
	case isURL(pattern):
		return errors.New("write it as screenshot(http://localhost:3000/*), screenshot(localhost:*) or screenshot(docs/**)")
	}
	r.paths, err = parsePaths(pattern)
	return err
}

func (r rule) allowsScreenshot(need Access) bool {
	if isURL(need.Subject) {
		return r.paths == nil && r.url.allow(need.Subject)
	}
	return r.paths.allow(need)
}

func (r rule) deniesScreenshot(need Access) bool {
	if isURL(need.Subject) {
		return r.paths == nil && r.url.deny(need.Subject)
	}
	return r.paths.deny(need)
}

// screenshotGrant returns the rule for all pages of a server, for all files of the workspace, or for one other file.
func screenshotGrant(subject string) string {
	if u, err := ParseURL(subject); err == nil {
		return screenshot + "(" + u.Scheme + "://" + u.Host + "/*)"
	}
	if isAbs(subject) {
		return screenshot + "(" + escapePath(subject) + ")"
	}
	return screenshot + "(**)"
}
