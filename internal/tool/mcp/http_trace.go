package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// tracedBody passes an HTTP response's body on to the SDK a message at a time, and
// notes the result in it before the SDK can act on it.
type tracedBody struct {
	io.Closer
	source *bufio.Reader
	trace  *trace
	// isStream is set for server-sent events. Any other body is one message, whose size the source bounds.
	isStream bool
	// pending is what the SDK has yet to read of the last message, and err is what follows it.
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
			if b.pending, b.err = io.ReadAll(b.source); b.err == nil {
				b.pending, b.err = b.note(b.pending), io.EOF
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
		if event = append(event, piece...); len(event) > maxMessageBytes {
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
	if forSDK := b.note(message); len(forSDK) < len(message) {
		event = slices.Concat([]byte("data: "), forSDK, []byte("\n"), otherFields)
	}
	return event, err
}

// note gives the trace the result in a message, and returns what the SDK is to read in its place.
func (b *tracedBody) note(message []byte) []byte {
	large, message := decodeLarge(message)
	decoded, _ := jsonrpc.DecodeMessage(message) // The SDK reports a message that is malformed.
	if response, ok := decoded.(*jsonrpc.Response); ok {
		b.trace.noteResult(response.Result, large)
	}
	return message
}
