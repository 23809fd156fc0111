package mcp

import (
	"bytes"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// tracedBody passes an HTTP response's body on to the SDK, and notes the result in
// it before the SDK can act on it. It holds one message at a time, whose size the
// body or the SDK bounds.
type tracedBody struct {
	io.ReadCloser
	trace *trace
	// isStream is set for server-sent events. Any other body is one message.
	isStream      bool
	line, message []byte
}

func (b *tracedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.isStream {
		for piece := range bytes.Lines(p[:n]) {
			b.line = append(b.line, piece...)
			if bytes.HasSuffix(piece, []byte("\n")) {
				b.endLine()
			}
		}
	} else {
		b.message = append(b.message, p[:n]...)
	}
	if err != nil {
		b.endLine()
		b.endMessage()
	}
	return n, err
}

// endLine adds a data line to the event, which an empty line ends.
func (b *tracedBody) endLine() {
	if data, isData := bytes.CutPrefix(b.line, []byte("data:")); isData {
		b.message = append(b.message, data...)
	} else if len(bytes.TrimSpace(b.line)) == 0 {
		b.endMessage()
	}
	b.line = b.line[:0]
}

func (b *tracedBody) endMessage() {
	message, _ := jsonrpc.DecodeMessage(b.message) // The SDK reports a message that is malformed.
	if response, ok := message.(*jsonrpc.Response); ok {
		b.trace.noteResult(response.Result)
	}
	b.message = nil
}
