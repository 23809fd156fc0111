// Package exchange is what the adapters share: one request and its stream of
// events, the faults that can end it, and the rules that hold for every API.
//
// An adapter builds its request with its SDK's types and sends it through the
// client that Stream gives it. It reads the events with small types of its own,
// since the servers that imitate an API bend it, and the SDKs take a cut stream
// for a whole one.
package exchange

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"agent/internal/config"
	"agent/internal/model"
	"agent/internal/transcript"
)

// usageGrace is how long the usage may trail the finish reason. It spares a
// finished reply the whole timeout when a server leaves its stream open.
const usageGrace = 3 * time.Second

// Send posts a request with client, and leaves the response's body unread. The client
// adds the key, and the headers and the query from the config.
type Send func(ctx context.Context, client *http.Client) (*http.Response, error)

// Assembly puts a reply together from the events of its stream.
type Assembly interface {
	// Add takes one event's data, and returns what it adds to the screen.
	Add(data []byte) (transcript.Delta, error)
	// Size is about how many bytes it holds. It takes constant time.
	Size() int
	// Finished says whether the server has said why the reply ends.
	Finished() bool
	// Reply is called only once Finished is true.
	Reply() (model.Reply, error)
}

// Stream sends req and reads the reply, as model.Model's method of that name must.
func Stream(ctx context.Context, e config.Endpoint, req model.Request, send Send, assembly Assembly, onDelta func(transcript.Delta)) (model.Reply, error) {
	watched, dog := watch(ctx, e.StreamTimeout)
	defer dog.release()

	var reply model.Reply
	res, err := send(watched, &http.Client{Transport: transport{e, dog}})
	if err == nil {
		defer res.Body.Close()
		reply, err = read(res, dog, assembly, onDelta)
	}
	switch {
	case ctx.Err() != nil:
		return model.Reply{}, ctx.Err()
	case err == nil:
		return reply, nil
	case errors.Is(context.Cause(watched), errSilent) && !assembly.Finished():
		err = errSilent
	}
	return model.Reply{}, failure(e, req, err)
}

func read(res *http.Response, dog *watchdog, assembly Assembly, onDelta func(transcript.Delta)) (model.Reply, error) {
	gauge, shown, finished := &meter{ReadCloser: res.Body}, 0, false
	res.Body = gauge
	events := ssestream.NewDecoder(res)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		if bytes.HasPrefix(data, []byte("[DONE]")) {
			break
		}
		if len(data) == 0 {
			continue
		}
		delta, err := assembly.Add(data)
		if err != nil && (!errors.Is(err, errGarbled) || !assembly.Finished()) {
			return model.Reply{}, err
		}
		if shown += len(delta.Text) + len(delta.Reasoning); shown > maxShownBytes {
			return model.Reply{}, errEndless
		}
		if delta != (transcript.Delta{}) {
			onDelta(delta)
		}
		// Some servers give a finish reason with every piece.
		if grown := gauge.note(assembly.Size()); assembly.Finished() && (grown || !finished) {
			finished = true
			dog.allow(usageGrace)
		}
	}
	switch {
	case gauge.size > maxReplyBytes, !finished && (gauge.spent() || errors.Is(events.Err(), bufio.ErrTooLong)):
		return model.Reply{}, errEndless
	case !finished: // A broken connection matters only before the finish reason.
		return model.Reply{}, errCut
	}
	return assembly.Reply()
}

// OpenAIOptions are for a lone service of OpenAI's SDK. Unlike the whole client,
// that reads no OPENAI_* variable, and leaves the other services out of the binary.
func OpenAIOptions(e config.Endpoint, client *http.Client) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(e.BaseURL + "/"), option.WithMaxRetries(0), option.WithHTTPClient(client)}
}

// Decode fills event from data. It passes over a field of an unexpected type.
func Decode(data []byte, event any) error {
	if _, garbled := errors.AsType[*json.SyntaxError](json.Unmarshal(data, event)); garbled {
		return errGarbled
	}
	return nil
}

// TextOf returns a JSON string's value, nothing for null, and any other value as JSON.
func TextOf(raw json.RawMessage) string {
	var text string
	if len(raw) > 0 && json.Unmarshal(raw, &text) != nil {
		return string(raw)
	}
	return text
}
