package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// sseEndpoint is the transport to a server that speaks the older HTTP+SSE transport. Requests are posted to an
// address that the server names, and every answer arrives on one stream. All of it goes through the endpoint's
// client, which adds the headers and reaches only the server's own origin.
type sseEndpoint struct {
	*endpoint
	callers *callers
	// traces maps the ID of each open request that is traced to its trace.
	traces sync.Map
	// opened is set once the stream's first event, which names the address for requests, has arrived.
	opened atomic.Bool
}

// refusesPost reports whether a status is one with which a server of the older transport answers a POST to its URL.
func refusesPost(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}

// openSSE connects over the older transport. If the server does not speak that either, the error is refusal.
func (srv *server) openSSE(ctx context.Context, refusal error) (*connection, error) {
	e, err := newEndpoint(srv.MCPServer, srv.signIn)
	if err != nil {
		return nil, err
	}
	t := &sseEndpoint{endpoint: e, callers: &srv.callers}
	e.sessionStream = t.recordMessage
	s, err := srv.open(ctx, t, handshakeVersion)
	_, needsSignIn := errors.AsType[*signInError](err)
	_, cannotRefresh := errors.AsType[*refreshError](err)
	status := e.status.Load()
	refused := status == http.StatusUnauthorized || status == http.StatusForbidden
	if err != nil && !t.opened.Load() && !needsSignIn && !cannotRefresh && !refused {
		return nil, refusal
	}
	return s, err
}

// Connect opens the stream, which lasts until shutdown and so outlives the caller's context.
func (t *sseEndpoint) Connect(context.Context) (sdk.Connection, error) {
	transport := sdk.SSEClientTransport{Endpoint: t.Endpoint, HTTPClient: t.HTTPClient, MaxEventSize: maxMessageBytes}
	conn, err := transport.Connect(t.ctx)
	if err != nil {
		return nil, err
	}
	return sseConnection{conn, &t.traces}, nil
}

// recordMessage is the stream's filter. It leaves out events that are not MCP, such as a ping, at which the SDK would hang up.
func (t *sseEndpoint) recordMessage(message []byte) (forSDK []byte, keep bool) {
	if len(message) > 0 && !t.opened.Swap(true) {
		return message, true
	}
	large, message := decodeLarge(message)
	decoded, err := jsonrpc.DecodeMessage(message)
	if err != nil {
		return nil, false
	}
	if t.callers.observe(decoded, nil) {
		message, _ = jsonrpc.EncodeMessage(decoded) // What has been decoded can be encoded.
	}
	if response, ok := decoded.(*jsonrpc.Response); ok {
		if waiting, traced := t.traces.LoadAndDelete(response.ID); traced {
			waiting.(*trace).recordResult(response.Result, large)
		}
	}
	return message, true
}

func (t *sseEndpoint) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, errClosed) {
		return fmt.Errorf("its event stream ended, or had a message of over %d MiB", maxMessageBytes>>20)
	}
	return t.endpoint.explain(err)
}

// sseConnection notes the trace of each request, for the stream's filter to find.
type sseConnection struct {
	sdk.Connection
	traces *sync.Map
}

func (c sseConnection) Write(ctx context.Context, message jsonrpc.Message) error {
	request, isRequest := message.(*jsonrpc.Request)
	if trace := traceOf(ctx); trace != nil && isRequest && request.IsCall() {
		c.traces.Store(request.ID, trace)
		context.AfterFunc(ctx, func() { c.traces.Delete(request.ID) })
	}
	return c.Connection.Write(ctx, message)
}
