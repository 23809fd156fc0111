// Package exchange is the code that all adapters share. It sends a request, reads the stream of events,
// classifies errors, and tries again without an optional field that the server has rejected.
//
// An adapter only translates; see Adapter. Even one that sends its requests through an SDK decodes events
// with small types of its own, because servers that imitate an API deviate from it, and the SDKs report no
// error for a stream that breaks off.
package exchange

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/openai/openai-go/v3/packages/ssestream"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

// usageGrace is how long to wait for the token counts after the finish reason. Without it, a server that
// leaves its stream open would delay a finished reply by the whole stream timeout.
const usageGrace = 3 * time.Second

// drainGrace is how long to wait for the end of the response after its last event. A test raises it.
var drainGrace = 10 * time.Millisecond

// Send posts a request with client, and leaves the response's body unread. The client adds the key, and
// the headers and query from the config.
type Send func(ctx context.Context, client *http.Client) (*http.Response, error)

// Accumulator builds a reply from the events of its stream.
type Accumulator interface {
	// Add takes the data of one event, and returns the text and reasoning to show for it.
	Add(data []byte) (transcript.Delta, error)
	// Size returns roughly how many bytes have been accumulated. It must take constant time.
	Size() int
	// Finished reports whether the server has sent a finish reason.
	Finished() bool
	// Reply returns the whole reply. It is called only once Finished is true.
	Reply() (model.Reply, error)
}

// Stream makes a single attempt: it calls send and passes the response's events to acc. It reads req only
// to classify an error. A delta may be empty.
func Stream(ctx context.Context, e config.Endpoint, req model.Request, send Send, acc Accumulator, onDelta func(transcript.Delta)) (model.Reply, error) {
	watched, watchdog := startWatchdog(ctx, e.StreamTimeout)
	defer watchdog.stop()

	var reply model.Reply
	res, err := send(watched, &http.Client{Transport: transport{e, watchdog}})
	if err == nil {
		defer res.Body.Close()
		reply, err = read(res, watchdog, acc, onDelta)
	}
	switch {
	case ctx.Err() != nil:
		return model.Reply{}, ctx.Err()
	case err == nil:
		return reply, nil
	case errors.Is(context.Cause(watched), errIdleTimeout) && !acc.Finished():
		err = errIdleTimeout
	}
	return model.Reply{}, toModelError(e, req, err)
}

func read(res *http.Response, watchdog *watchdog, acc Accumulator, onDelta func(transcript.Delta)) (model.Reply, error) {
	body, shown, finished := &limitedBody{ReadCloser: res.Body}, 0, false
	res.Body = body
	events := ssestream.NewDecoder(res)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if bytes.HasPrefix(data, []byte("[DONE]")) {
			break
		}
		if len(data) == 0 {
			continue
		}
		delta, err := acc.Add(data)
		if err != nil && (!errors.Is(err, errInvalidEvent) || !acc.Finished()) {
			return model.Reply{}, err
		}
		shown += len(delta.Text) + len(delta.Reasoning)
		if shown > maxShownBytes {
			return model.Reply{}, errTooLong
		}
		onDelta(delta)
		// Some servers send a finish reason with every piece, so each new piece restarts the wait.
		grown := body.countEvent(acc.Size())
		if acc.Finished() && (grown || !finished) {
			finished = true
			watchdog.endAfter(usageGrace)
		}
	}
	switch {
	case body.size > maxReplyBytes, !finished && (body.exceeded() || errors.Is(events.Err(), bufio.ErrTooLong)):
		return model.Reply{}, errTooLong
	case !finished: // A broken connection matters only before the finish reason.
		return model.Reply{}, errUnfinished
	}
	// An HTTP/1 connection is reused only if the response has been read to its end.
	watchdog.endAfter(drainGrace)
	_, _ = io.Copy(io.Discard, body)
	return acc.Reply()
}

// PostJSON returns a Send that posts request, as JSON, to url. It is for an adapter that uses no SDK.
func PostJSON(url string, header http.Header, request any) Send {
	return func(ctx context.Context, client *http.Client) (*http.Response, error) {
		body, err := transcript.JSON(request)
		if err != nil {
			return nil, &model.Error{Message: "cannot write the request: " + err.Error()}
		}
		r, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		r.Header = header
		r.Header.Set("Content-Type", "application/json")
		return client.Do(r)
	}
}

// Decode unmarshals data into event. A field of an unexpected type is skipped, not an error.
func Decode(data []byte, event any) error {
	if _, invalid := errors.AsType[*json.SyntaxError](json.Unmarshal(data, event)); invalid {
		return errInvalidEvent
	}
	return nil
}

// TextOf returns the value of a JSON string, "" for null, and the JSON text of any other value.
func TextOf(raw json.RawMessage) string {
	// Most deltas have no escapes, and need no second pass of the decoder.
	if len(raw) > 1 && raw[0] == '"' && !bytes.ContainsRune(raw, '\\') && utf8.Valid(raw) {
		return string(raw[1 : len(raw)-1])
	}
	var text string
	if len(raw) > 0 && json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
