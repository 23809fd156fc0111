package modeltest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

type object = map[string]any

const (
	runesPerDelta = 8
	// maxDeltas keeps a very long text quick to stream.
	maxDeltas     = 2000
	bytesPerToken = 4
	tokensPerFile = 1000
)

// event is one server-sent event. Its data is JSON, unless it is a string.
type event struct {
	name string
	data any
}

// typed returns an event whose data repeats its name in the field "type".
func typed(name string, fields object) event {
	fields["type"] = name
	return event{name, fields}
}

// play writes step as the answer to req.
func play(ctx context.Context, w http.ResponseWriter, api protocol, req Request, step Step) {
	if step.Wait != nil && !await(ctx, step.Wait) {
		return
	}
	if step.RetryAfter != "" {
		w.Header().Set("Retry-After", step.RetryAfter)
	}
	if step.Status != 0 && !step.Late {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(step.Status)
		_ = json.NewEncoder(w).Encode(api.failure(step.Status, step.Message).data)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	_ = http.NewResponseController(w).Flush()
	body, end := api.reply(req, step)
	began := time.Now()
	for i, e := range body {
		due := began.Add(step.Over * time.Duration(i) / time.Duration(len(body)))
		if delay := max(step.Delay, time.Until(due)); delay > 0 && !await(ctx, time.After(delay)) {
			return
		}
		e.send(w)
	}
	switch {
	case step.Hang:
		<-ctx.Done()
	case step.Status != 0:
		api.failure(step.Status, step.Message).send(w)
	case !step.Cut:
		for _, e := range end {
			e.send(w)
		}
	}
}

func (e event) send(w http.ResponseWriter) {
	if e.name != "" {
		fmt.Fprintf(w, "event: %s\n", e.name)
	}
	text, ok := e.data.(string)
	if !ok {
		data, _ := json.Marshal(e.data)
		text = string(data)
	}
	fmt.Fprintf(w, "data: %s\n\n", text)
	_ = http.NewResponseController(w).Flush()
}

func await[T any](ctx context.Context, ch <-chan T) bool {
	select {
	case <-ch:
		return true
	case <-ctx.Done():
		return false
	}
}

// newID returns a random ID, so that IDs stay unique when a session continues on another Server.
func newID(prefix string) string { return prefix + rand.Text()[:12] }

// finish returns the finish reason, translated through words if that has an entry for it.
func (s Step) finish(words map[string]string) string {
	reason := "stop"
	if len(s.Calls) > 0 {
		reason = "tool_calls"
	}
	reason = cmp.Or(s.Finish, reason)
	return cmp.Or(words[reason], reason)
}

// pieces splits text into at least two deltas, if it has as many characters.
func pieces(text string) []string {
	runes := []rune(text)
	size := max(1, min(runesPerDelta, len(runes)/2), len(runes)/maxDeltas)
	var out []string
	for piece := range slices.Chunk(runes, size) {
		out = append(out, string(piece))
	}
	return out
}

// textPieces splits s.Text into deltas.
func (s Step) textPieces() []string {
	if s.Deltas == 0 {
		return pieces(s.Text)
	}
	runes, out := []rune(s.Text), make([]string, s.Deltas)
	for i := range out {
		out[i] = string(runes[i*len(runes)/len(out) : (i+1)*len(runes)/len(out)])
	}
	return out
}

// usage returns s.Usage or an estimate. Like a provider, it counts a fixed number of tokens for a file,
// whatever its size.
func (s Step) usage(req Request) Usage {
	if s.Usage != nil {
		return *s.Usage
	}
	in := len(req.Body)
	for _, m := range req.Messages {
		for _, data := range slices.Concat(m.Images, m.PDFs) {
			in += tokensPerFile*bytesPerToken - len(data)*4/3
		}
	}
	out := len(s.Text) + len(s.Reasoning)
	for _, call := range s.Calls {
		out += len(call.Name) + len(call.Arguments)
	}
	return Usage{Input: in / bytesPerToken, Output: out/bytesPerToken + 1}
}

// reasoningShare is how many of the output tokens are said to be reasoning.
func (s Step) reasoningShare(usage Usage) int {
	if s.Reasoning == "" {
		return 0
	}
	return usage.Output / 2
}
