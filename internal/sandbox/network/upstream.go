package network

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"

	socks "golang.org/x/net/proxy"
)

// dialUpstream opens a tunnel to address through the user's own proxy. Its errors reach the command, so they
// never hold the proxy's password.
func dialUpstream(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	var conn net.Conn
	var err error
	switch upstream.Scheme {
	case "http":
		conn, err = dial(ctx, net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), "80")))
	case "https":
		dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: dialTimeout}}
		conn, err = dialer.DialContext(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), "443")))
	default:
		return dialSOCKS(ctx, upstream, address)
	}
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	tunnel, err := requestTunnel(conn, upstream.User, address)
	if err != nil {
		conn.Close()
	}
	return tunnel, err
}

func requestTunnel(conn net.Conn, user *url.Userinfo, address string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("the user's proxy answered %s", response.Status)
	}
	return withBuffered(conn, reader), nil
}

func dialSOCKS(ctx context.Context, upstream *url.URL, address string) (net.Conn, error) {
	dialer, _ := socks.FromURL(upstream, &net.Dialer{Timeout: dialTimeout})
	withContext, ok := dialer.(socks.ContextDialer)
	if !ok {
		return nil, fmt.Errorf("the user's proxy has the unknown scheme %q", upstream.Scheme)
	}
	return withContext.DialContext(ctx, "tcp", address)
}
