package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/config"
)

// endpoint is the transport to a server that is reached by URL, over streamable HTTP.
type endpoint struct {
	sdk.StreamableClientTransport
	url     *url.URL
	headers map[string]string
	base    *http.Transport
	// signIn is nil for a server that takes none.
	signIn *signIn
	// ctx bounds every request, even those that the SDK detaches from its caller.
	ctx    context.Context
	cancel context.CancelFunc
	// status is the HTTP status of the response to the latest POST, or to the GET of the older transport.
	status atomic.Int32
	// sessionStream is set for the older transport, on which every answer arrives in the response to one GET.
	sessionStream messageFilter
}

func newEndpoint(c config.MCPServer, signIn *signIn) (*endpoint, error) {
	u, err := url.Parse(c.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("it needs a command, or a url that starts with http:// or https://")
	}
	e := &endpoint{url: u, headers: c.Headers, signIn: signIn, base: &http.Transport{Proxy: http.ProxyFromEnvironment}}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	e.Endpoint, e.HTTPClient, e.MaxEventSize = c.URL, &http.Client{Transport: e}, maxMessageBytes
	return e, nil
}

// Connect closes the connection on shutdown, which also interrupts the SDK's waits between retries.
func (e *endpoint) Connect(ctx context.Context) (sdk.Connection, error) {
	conn, err := e.StreamableClientTransport.Connect(ctx)
	if err == nil {
		context.AfterFunc(e.ctx, func() { _ = conn.Close() })
	}
	return conn, err
}

// RoundTrip adds the configured headers and the token. It refuses a redirect to another origin, which would receive those
// headers, the session's ID and a call's arguments.
func (e *endpoint) RoundTrip(req *http.Request) (*http.Response, error) {
	if !sameOrigin(req.URL, e.url) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, fmt.Errorf("it redirects to %s://%s; if you trust that, put it in the url", req.URL.Scheme, req.URL.Host)
	}
	ctx, cancel := context.WithCancel(req.Context())
	unbind := context.AfterFunc(e.ctx, cancel)
	release := func() {
		unbind()
		cancel()
	}
	req = req.Clone(ctx)
	for name, value := range e.headers {
		req.Header.Set(name, value)
	}
	trace := traceOf(ctx)
	if trace != nil {
		trace.recordSent(func() bool { return true }) // An HTTP request may always have reached the server.
	}
	resp, err := e.send(req)
	if err != nil {
		release()
		return nil, err
	}
	if req.Method == http.MethodPost || e.sessionStream != nil {
		e.status.Store(int32(resp.StatusCode))
	}
	// The SDK bounds each event of a stream, and reads any other body whole.
	isStream := resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream")
	if !isStream {
		resp.Body = http.MaxBytesReader(nil, resp.Body, maxMessageBytes)
	}
	var filter messageFilter
	switch {
	case trace != nil:
		filter = trace.recordMessage
	case isStream:
		filter = e.sessionStream
	}
	if filter != nil {
		resp.Body = &tracedBody{Closer: resp.Body, source: bufio.NewReader(resp.Body), filter: filter, isStream: isStream}
	}
	resp.Body = body{resp.Body, release}
	return resp, nil
}

func (e *endpoint) send(req *http.Request) (*http.Response, error) {
	if e.signIn == nil {
		return e.base.RoundTrip(req)
	}
	return e.signIn.send(req, e.base)
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// body calls release when it is closed.
type body struct {
	io.ReadCloser
	release func()
}

func (b body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if _, over := errors.AsType[*http.MaxBytesError](err); over { // That error's message speaks of a request, not a response.
		err = errTooLarge
	}
	return n, err
}

func (b body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}

func (e *endpoint) shutdown() {
	e.cancel()
	e.base.CloseIdleConnections()
}

func (e *endpoint) explain(err error) error {
	if needed, ok := errors.AsType[*signInError](err); ok {
		return needed
	}
	if failed, ok := errors.AsType[*refreshError](err); ok {
		return failed
	}
	request, unreachable := errors.AsType[*url.Error](err)
	switch status := int(e.status.Load()); {
	case errors.Is(err, sdk.ErrSessionMissing):
		return errExpired
	case unreachable:
		// A url.Error quotes the whole URL, which may hold a secret.
		return fmt.Errorf("cannot reach %s: %w", e.url.Host, request.Err)
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Errorf("%s answered %d %s; check the token in its headers", e.url.Host, status, http.StatusText(status))
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return fmt.Errorf("%s answered %d %s; the url must be a streamable HTTP endpoint, which often ends in /mcp",
			e.url.Host, status, http.StatusText(status))
	}
	return err
}

// messageFilter sees a message before the SDK does, and returns the one that the SDK should read instead.
// An event of a stream is left out unless keep is set.
type messageFilter func(message []byte) (forSDK []byte, keep bool)

// tracedBody passes an HTTP response's body to the SDK one message at a time, through a filter that records results.
type tracedBody struct {
	io.Closer
	source *bufio.Reader
	filter messageFilter
	// isStream is set for server-sent events. Any other body is a single message, and source limits its size.
	isStream bool
	// pending is the part of the last message that the SDK has not read yet. err is returned after it.
	pending []byte
	err     error
}

func (b *tracedBody) Read(p []byte) (int, error) {
	for len(b.pending) == 0 {
		switch {
		case b.err != nil:
			return 0, b.err
		case b.isStream:
			b.pending, b.err = b.readEvent()
		default:
			b.pending, b.err = io.ReadAll(b.source)
			if b.err == nil {
				b.pending, _ = b.filter(b.pending)
				b.err = io.EOF
			}
		}
	}
	n := copy(p, b.pending)
	b.pending = b.pending[n:]
	return n, nil
}

// readEvent returns the next event, which an empty line or an error ends.
func (b *tracedBody) readEvent() (event []byte, err error) {
	for lineStart := 0; err == nil || errors.Is(err, bufio.ErrBufferFull); {
		var piece []byte
		piece, err = b.source.ReadSlice('\n')
		event = append(event, piece...)
		if len(event) > maxMessageBytes {
			return event, errTooLarge
		}
		if err == nil {
			if len(bytes.TrimSpace(event[lineStart:])) == 0 {
				break
			}
			lineStart = len(event)
		}
	}
	var message, otherFields []byte
	for line := range bytes.Lines(event) {
		if data, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			message = append(message, data...)
		} else {
			otherFields = append(otherFields, line...)
		}
	}
	forSDK, keep := b.filter(message)
	if !keep {
		return nil, err
	}
	if !bytes.Equal(forSDK, message) {
		event = slices.Concat([]byte("data: "), forSDK, []byte("\n"), otherFields)
	}
	return event, err
}

// recordMessage is the filter for the response to a traced request. It saves a message's result.
func (t *trace) recordMessage(message []byte) (forSDK []byte, keep bool) {
	large, message := decodeLarge(message)
	decoded, _ := jsonrpc.DecodeMessage(message) // The SDK reports a message that is malformed.
	if t.observe(decoded) {
		message, _ = jsonrpc.EncodeMessage(decoded) // What has been decoded can be encoded.
	}
	if response, ok := decoded.(*jsonrpc.Response); ok {
		t.recordResult(response.Result, large)
	}
	return message, true
}
