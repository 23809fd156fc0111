package mcp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// tracedBody passes an HTTP response's body to the SDK one message at a time. It records each message's result
// in the trace before the SDK sees the message.
type tracedBody struct {
	io.Closer
	source *bufio.Reader
	trace  *trace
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
				b.pending, b.err = b.record(b.pending), io.EOF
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
	if forSDK := b.record(message); len(forSDK) < len(message) {
		event = slices.Concat([]byte("data: "), forSDK, []byte("\n"), otherFields)
	}
	return event, err
}

// record saves a message's result in the trace, and returns the message that the SDK should read instead.
func (b *tracedBody) record(message []byte) []byte {
	large, message := decodeLarge(message)
	decoded, _ := jsonrpc.DecodeMessage(message) // The SDK reports a message that is malformed.
	if response, ok := decoded.(*jsonrpc.Response); ok {
		b.trace.recordResult(response.Result, large)
	}
	return message
}
