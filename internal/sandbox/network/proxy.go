package network

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"strconv"
	"time"
)

// silent keeps net/http from writing over the terminal.
var silent = log.New(io.Discard, "", 0)

// A proxy is the HTTP proxy of a Gateway. It knows which command is asking either because the supervisor handed
// it the connection, or from the secret in the request.
type proxy struct {
	gateway *Gateway
	address netip.AddrPort
	handed  handedListener
}

// commandKey is the context key for the command whose connection the supervisor handed over.
type commandKey struct{}

func startProxy(g *Gateway, listener net.Listener) *proxy {
	p := &proxy{
		gateway: g,
		address: addressOf(listener.Addr()),
		handed:  handedListener{ctx: g.ctx, address: listener.Addr(), conns: make(chan net.Conn)},
	}
	server := &http.Server{
		Handler:           p,
		ErrorLog:          silent,
		ReadHeaderTimeout: time.Minute,
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			if handed, ok := conn.(handedConn); ok {
				return context.WithValue(ctx, commandKey{}, handed.command)
			}
			return ctx
		},
	}
	g.spawn(func() { _ = server.Serve(listener) })
	g.spawn(func() { _ = server.Serve(p.handed) })
	g.spawn(func() {
		<-g.ctx.Done()
		server.Close()
	})
	return p
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := p.commandOf(r)
	if c == nil {
		w.Header().Set("Proxy-Authenticate", `Basic realm="sandbox"`)
		http.Error(w, "This proxy serves only the running commands of one session.", http.StatusProxyAuthRequired)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	r = r.WithContext(ctx)

	to, err := targetOf(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if to.host == AgentHost {
		p.serveAgent(w, r)
		return
	}
	path, err := c.route(ctx, to)
	switch {
	case err != nil:
		writeError(w, r, err)
	case r.Method == http.MethodConnect:
		tunnel(w, r, c, path)
	default:
		forwardRequest(w, r, path)
	}
}

// commandOf returns the running command that sent r, or nil.
func (p *proxy) commandOf(r *http.Request) *Command {
	if c, ok := r.Context().Value(commandKey{}).(*Command); ok {
		if c.ctx.Err() != nil {
			return nil
		}
		return c
	}
	credentials := http.Request{Header: http.Header{"Authorization": r.Header["Proxy-Authorization"]}}
	_, secret, _ := credentials.BasicAuth()
	return p.gateway.findCommand(func(c *Command) bool {
		return subtle.ConstantTimeCompare([]byte(secret), []byte(c.secret)) == 1
	})
}

func (p *proxy) serveAgent(w http.ResponseWriter, r *http.Request) {
	handler := p.gateway.options.Handler
	if handler == nil || r.Method == http.MethodConnect {
		http.NotFound(w, r)
		return
	}
	handler.ServeHTTP(w, r)
}

// targetOf returns where a request to the proxy is meant to go.
func targetOf(r *http.Request) (target, error) {
	scheme, port := r.URL.Scheme, r.URL.Port()
	switch {
	case r.Method == http.MethodConnect:
		scheme = "https"
	case scheme == "https":
		port = cmp.Or(port, "443")
	case scheme == "http":
		port = cmp.Or(port, "80")
	default:
		return target{}, errors.New("this is a proxy: send CONNECT, or a request for a whole http or https URL")
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if err != nil || number == 0 {
		return target{}, errors.New("the port must be a number from 1 to 65535")
	}
	host, err := canonicalHost(r.URL.Hostname())
	return target{scheme: scheme, host: host, port: uint16(number)}, err
}

func writeError(w http.ResponseWriter, _ *http.Request, err error) {
	if refused, ok := errors.AsType[refusal](err); ok {
		http.Error(w, refused.Error(), http.StatusForbidden)
		return
	}
	http.Error(w, "The sandbox's proxy could not connect: "+err.Error(), http.StatusBadGateway)
}

// tunnel answers a CONNECT request.
func tunnel(w http.ResponseWriter, r *http.Request, c *Command, path route) {
	server, err := path.open(r.Context())
	if err != nil {
		writeError(w, r, err)
		return
	}
	defer server.Close()
	client, buffer, err := http.NewResponseController(w).Hijack()
	if err != nil {
		writeError(w, r, err)
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	splice(c.ctx, withBuffered(client, buffer.Reader), server)
}

// forwardRequest answers a request for a whole URL. It keeps no connection, so each request is checked afresh.
func forwardRequest(w http.ResponseWriter, r *http.Request, path route) {
	transport := &http.Transport{Proxy: http.ProxyURL(path.upstream), DisableKeepAlives: true, DisableCompression: true}
	if path.upstream == nil {
		transport.DialContext = func(context.Context, string, string) (net.Conn, error) { return path.open(r.Context()) }
	}
	forwarder := httputil.ReverseProxy{
		// ReverseProxy would drop the parts of a query that Go cannot parse.
		Rewrite:       func(request *httputil.ProxyRequest) { request.Out.URL.RawQuery = request.In.URL.RawQuery },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      silent,
		ErrorHandler:  writeError,
	}
	forwarder.ServeHTTP(w, r)
}

// A handedConn is a connection that the supervisor made for a command.
type handedConn struct {
	*net.TCPConn
	command *Command
}

// A handedListener feeds such connections to an http.Server.
type handedListener struct {
	ctx     context.Context
	address net.Addr
	conns   chan net.Conn
}

func (l handedListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

func (l handedListener) Close() error   { return nil }
func (l handedListener) Addr() net.Addr { return l.address }
