package config

import (
	"cmp"
	"net"
	"net/url"
	"strconv"
	"strings"
)

const (
	exampleURL = "http://localhost:8080/v1"
	wantURL    = "must be an http or https URL with no password, such as " + exampleURL
)

// baseURL returns raw without its query, a final slash, or the route that people
// often copy along with it. The result is safe to show: it holds no secret.
func baseURL(raw string) (string, bool) {
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.Contains(raw, "#") {
		return "", false
	}
	if _, err := strconv.ParseUint(cmp.Or(u.Port(), "0"), 10, 16); err != nil {
		return "", false
	}
	u.RawQuery, u.ForceQuery = "", false
	return strings.TrimSuffix(strings.TrimRight(u.String(), "/"), "/chat/completions"), true
}

// queryOf returns a URL's query as it is sent.
func queryOf(raw string) string {
	_, query, _ := strings.Cut(raw, "?")
	return strings.ReplaceAll(query, " ", "%20")
}

func withQuery(base, query string) string {
	if query == "" {
		return base
	}
	return base + "?" + query
}

// pathOf returns a URL's path without a final slash.
func pathOf(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	return strings.TrimRight(u.Path, "/")
}

// ollamaURL reads OLLAMA_HOST as Ollama does: the scheme, the host and the port
// are each optional, and a scheme brings its own default port. The variable also
// tells Ollama where to listen, so an address for every interface means loopback.
func ollamaURL(value string) string {
	value, query, _ := strings.Cut(value, "?")
	scheme, rest, hasScheme := strings.Cut(value, "://")
	if !hasScheme {
		scheme, rest = "http", value
	}
	address, path, _ := strings.Cut(rest, "/")
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if port == "" && !hasScheme {
		port = "11434"
	}
	address = strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	return withQuery(scheme+"://"+address+strings.TrimSuffix(strings.TrimRight("/"+path, "/"), "/v1")+"/v1", query)
}
