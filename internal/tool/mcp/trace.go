package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// trace records two things about a request that the SDK does not expose: whether the request reached the
// server, and its result as the server wrote it. The SDK decodes every number as a float64, which rounds a
// large ID. A trace travels in the request's context, and the transport fills it in.
type trace struct {
	mu sync.Mutex
	// received is nil until the transport has sent the request.
	received func() bool
	result   json.RawMessage
	// large is the answer that decodeLarge decoded in place of the SDK, if there is one.
	large *sdk.CallToolResult
}

type traceKey struct{}

func withTrace(ctx context.Context) (context.Context, *trace) {
	t := new(trace)
	return context.WithValue(ctx, traceKey{}, t), t
}

// traceOf returns nil for a request that is not traced.
func traceOf(ctx context.Context) *trace {
	t, _ := ctx.Value(traceKey{}).(*trace)
	return t
}

// recordSent records that the request has left. Once the session is over, received
// reports whether the server may have read it. If the SDK makes several requests
// for one call, the first one counts.
func (t *trace) recordSent(received func() bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.received == nil {
		t.received = received
	}
}

// mayHaveRun reports whether the server may have acted on the request. The
// session must be over.
func (t *trace) mayHaveRun() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.received != nil && t.received()
}

func (t *trace) recordResult(result json.RawMessage, large *sdk.CallToolResult) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.result, t.large = result, large
}

func (t *trace) largeAnswer() *sdk.CallToolResult {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.large
}

// decodeResult decodes the recorded result, and reports whether that worked. No result is recorded if the SDK
// answered from its cache.
func (t *trace) decodeResult(into any) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return decodeExactly(t.result, into)
}

// decodeExactly decodes numbers as json.Number, which keeps their digits. It reports whether data is exactly
// one JSON value of the right type.
func decodeExactly(data []byte, into any) bool {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(into) == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) == 0
}
