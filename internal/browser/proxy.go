package browser

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"

	"agent/internal/crash"
)

// The numbers of SOCKS 5, from RFC 1928.
const (
	socksVersion, socksNoAuthentication = 5, 0
	socksConnect, socksIPv4, socksName  = 1, 1, 3
	socksSucceeded, socksFailed         = 0, 1
)

// proxy is the SOCKS server through which a page makes its connections. It passes bytes on unchanged, so WebSockets
// and TLS work as they would without it.
type proxy struct {
	listener net.Listener
	dial     func(ctx context.Context, address string) (net.Conn, error)
	cancel   context.CancelFunc
	tasks    sync.WaitGroup
	// failures maps a host:port to the error of the last failed attempt to reach it.
	failures sync.Map
}

// startProxy listens on loopback. The caller must call close.
func startProxy(ctx context.Context, dial func(context.Context, string) (net.Conn, error)) (*proxy, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("cannot start the browser's proxy: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &proxy{listener: listener, dial: dial, cancel: cancel}
	p.spawn(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.spawn(func() { p.serve(ctx, client) })
		}
	})
	return p, nil
}

func (p *proxy) spawn(f func()) {
	p.tasks.Go(func() {
		defer crash.Guard()
		f()
	})
}

func (p *proxy) port() int { return p.listener.Addr().(*net.TCPAddr).Port }

func (p *proxy) close() {
	p.cancel()
	p.listener.Close()
	p.tasks.Wait()
}

func (p *proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	address, err := readTarget(client)
	if err != nil {
		return
	}
	reply := func(code byte) { _, _ = client.Write([]byte{socksVersion, code, 0, socksIPv4, 0, 0, 0, 0, 0, 0}) }
	server, err := p.dial(ctx, address)
	if err != nil {
		p.failures.Store(address, err)
		reply(socksFailed)
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	reply(socksSucceeded)
	// A browser never closes only its half of a connection, so the end of either direction ends both.
	p.spawn(func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	})
	_, _ = io.Copy(client, server)
}

// readTarget answers a client's greeting, and returns the host:port that it asks for. Chromium sends every host
// as a name, an IP address too.
func readTarget(client io.ReadWriter) (string, error) {
	// read returns a header whose last byte is a length, and what follows: that many bytes, and extra more.
	read := func(headerBytes, extra int) (header, rest []byte, err error) {
		header = make([]byte, headerBytes)
		if _, err := io.ReadFull(client, header); err != nil {
			return nil, nil, err
		}
		rest = make([]byte, int(header[headerBytes-1])+extra)
		_, err = io.ReadFull(client, rest)
		return header, rest, err
	}
	if _, _, err := read(2, 0); err != nil {
		return "", err
	}
	if _, err := client.Write([]byte{socksVersion, socksNoAuthentication}); err != nil {
		return "", err
	}
	header, rest, err := read(5, 2)
	if err != nil || header[0] != socksVersion || header[1] != socksConnect || header[3] != socksName {
		return "", errors.New("not a request to connect to a name")
	}
	host, port := rest[:len(rest)-2], binary.BigEndian.Uint16(rest[len(rest)-2:])
	return net.JoinHostPort(string(host), strconv.Itoa(int(port))), nil
}
