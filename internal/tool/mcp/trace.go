package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/rawjson"
)

// trace records two things about a request that the SDK does not expose: whether the request reached the
// server, and its result as the server wrote it. The SDK decodes every number as a float64, which rounds a
// large ID. A trace travels in the request's context, and the transport fills it in.
type trace struct {
	// received is nil until the transport has sent the request.
	received atomic.Pointer[func() bool]
	result   atomic.Pointer[json.RawMessage]
	// large is the answer that decodeLarge decoded in place of the SDK, if there is one.
	large atomic.Pointer[sdk.CallToolResult]
	// caller and callers are set if the request can lead to a question.
	caller  *caller
	callers *callers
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
func (t *trace) recordSent(received func() bool) { t.received.CompareAndSwap(nil, &received) }

// mayHaveRun reports whether the server may have acted on the request. The
// session must be over.
func (t *trace) mayHaveRun() bool {
	received := t.received.Load()
	return received != nil && (*received)()
}

// observe sees each message that arrives on the request's own stream, and reports whether it has changed the message.
func (t *trace) observe(message jsonrpc.Message) (changed bool) {
	return t.callers != nil && t.callers.observe(message, t.caller)
}

func (t *trace) recordResult(result json.RawMessage, large *sdk.CallToolResult) {
	t.result.Store(&result)
	t.large.Store(large)
}

// decodeResult decodes the recorded result, and reports whether that worked. No result is recorded if the SDK
// answered from its cache.
func (t *trace) decodeResult(into any) bool {
	result := t.result.Load()
	return result != nil && rawjson.DecodeExactly(*result, into)
}

// largeBytes is the size above which a call's answer is decoded here. The SDK scans a message
// many times over and builds a tree of its structured content, which takes seconds at tens of megabytes.
const largeBytes = 1 << 20

// largePart is one part of a large answer's content.
type largePart struct {
	Type, Text, URI, Name, MIMEType, Description string
	Data                                         []byte
	Resource                                     *sdk.ResourceContents
}

// decodeLarge returns the answer in a large response to a call, and a response with an empty
// answer for the SDK to read in its place. For any other message it returns nil and the message.
func decodeLarge(message []byte) (answer *sdk.CallToolResult, forSDK []byte) {
	var response struct {
		ID     json.Number
		Result struct {
			Content           []largePart
			StructuredContent json.RawMessage
			IsError           bool
		}
	}
	result := &response.Result
	if len(message) <= largeBytes || json.Unmarshal(message, &response) != nil || response.ID == "" ||
		len(result.Content) == 0 && result.StructuredContent == nil {
		return nil, message
	}
	answer = &sdk.CallToolResult{IsError: result.IsError}
	for _, part := range result.Content {
		answer.Content = append(answer.Content, part.content())
	}
	if len(result.StructuredContent) > largeBytes {
		answer.StructuredContent = result.StructuredContent
	} else {
		rawjson.DecodeExactly(result.StructuredContent, &answer.StructuredContent)
	}
	return answer, fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":{"content":[]}}`, response.ID)
}

// content returns nil for a part of an unknown kind.
func (p largePart) content() sdk.Content {
	switch p.Type {
	case "text":
		return &sdk.TextContent{Text: p.Text}
	case "image":
		return &sdk.ImageContent{Data: p.Data}
	case "audio":
		return &sdk.AudioContent{Data: p.Data}
	case "resource_link":
		return &sdk.ResourceLink{URI: p.URI, Name: p.Name, MIMEType: p.MIMEType, Description: p.Description}
	case "resource":
		return &sdk.EmbeddedResource{Resource: p.Resource}
	}
	return nil
}
