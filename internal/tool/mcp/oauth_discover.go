package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strings"

	"agent/internal/config"
)

const resourceMetadataPath = "/.well-known/oauth-protected-resource"

// discovery is what the SDK needs in order to start a sign-in.
type discovery struct {
	// resource is the name under which the server wants its tokens issued.
	resource *url.URL
	// header has the server's challenges.
	header http.Header
	// private says that the server is on a private network, so its authorisation server may be there too.
	private bool
}

// discover asks a server, without a token, how to sign in to it.
//
// The SDK takes a server's metadata only if it names exactly the URL that the SDK was given. Servers also name
// a parent of their URL, or add a slash. So the metadata is read here first, to learn the name.
func discover(ctx context.Context, c config.MCPServer) (discovery, error) {
	e, err := newEndpoint(c, nil)
	if err != nil {
		return discovery{}, err
	}
	defer e.shutdown()
	ctx, cancel := context.WithTimeoutCause(ctx, oauthTimeout, fmt.Errorf("it did not answer in %v", oauthTimeout))
	defer cancel()

	// The query may hold a secret, which is not for the authorisation server.
	d := discovery{resource: &url.URL{Scheme: e.url.Scheme, Host: e.url.Host, Path: e.url.Path, RawPath: e.url.RawPath}, header: http.Header{}}
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { d.private = isPrivate(info.Conn.RemoteAddr()) }})
	req, err := http.NewRequestWithContext(traced, http.MethodPost, c.URL, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"ping"}`))
	if err != nil {
		return d, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("Accept", "application/json, text/event-stream")
	resp, err := e.HTTPClient.Do(req)
	if err != nil {
		return d, e.explain(err)
	}
	resp.Body.Close()
	if refusesPost(resp.StatusCode) { // A server of the older transport may challenge only a GET.
		req.Method, req.Body, req.GetBody, req.ContentLength = http.MethodGet, nil, nil, 0
		resp, err = e.HTTPClient.Do(req)
		if err != nil {
			return d, e.explain(err)
		}
		resp.Body.Close()
	}

	origin, named := e.url.Scheme+"://"+e.url.Host, challenge(resp, "resource_metadata")
	if scope := challenge(resp, "scope"); scope != "" {
		d.header.Add("WWW-Authenticate", fmt.Sprintf("Bearer scope=%q", scope))
	}
	for _, place := range []string{named, origin + resourceMetadataPath + strings.TrimSuffix(e.url.EscapedPath(), "/"), origin + resourceMetadataPath} {
		resource := readResource(ctx, e, place)
		if resource == nil {
			continue
		}
		if !sameOrigin(resource, e.url) || !strings.HasPrefix(e.url.Path+"/", strings.TrimSuffix(resource.Path, "/")+"/") {
			return d, fmt.Errorf("it asks for a token that is meant for another server, %s", resource.Redacted())
		}
		d.resource, named = resource, place
		break
	}
	if named != "" {
		d.header.Add("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", named))
	} else if resp.StatusCode != http.StatusUnauthorized {
		return d, errors.New("it does not ask for a sign-in (it answered " + resp.Status + ")")
	}
	return d, nil
}

// readResource returns the resource that the metadata at a place names, or nil. The endpoint's client reaches
// only the server's own origin. Metadata elsewhere is left to the SDK.
func readResource(ctx context.Context, e *endpoint, place string) *url.URL {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return nil
	}
	resp, err := e.HTTPClient.Do(req)
	if err != nil {
		return nil
	}
	defer resp.Body.Close()
	var metadata struct {
		Resource string `json:"resource"`
	}
	if resp.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&metadata) != nil || metadata.Resource == "" {
		return nil
	}
	resource, _ := url.Parse(metadata.Resource)
	return resource
}

// isPrivate reports whether an address is neither public nor this machine's.
func isPrivate(address net.Addr) bool {
	parsed, _ := netip.ParseAddrPort(address.String())
	ip := parsed.Addr().Unmap()
	return ip.IsPrivate() || netip.MustParsePrefix("100.64.0.0/10").Contains(ip) // VPNs use this range.
}

// client returns the client for the sign-in. The SDK keeps discovery away from private networks, unless the
// client has a dialer of its own.
func (d discovery) client() *http.Client {
	client := newOAuthClient()
	if d.private {
		client.Transport.(*http.Transport).DialContext = new(net.Dialer).DialContext
	}
	return client
}
