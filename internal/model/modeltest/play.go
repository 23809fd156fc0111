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

// play writes step as the answer to req.
func play(ctx context.Context, w http.ResponseWriter, number int, req Request, step Step) {
	if step.Wait != nil && !await(ctx, step.Wait) {
		return
	}
	if step.RetryAfter != "" {
		w.Header().Set("Retry-After", step.RetryAfter)
	}
	if step.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(step.Status)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": step.Message}})
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	send := func(chunk object) {
		chunk["id"], chunk["object"], chunk["model"] = fmt.Sprint("chatcmpl-", number), "chat.completion.chunk", req.Model
		data, _ := json.Marshal(chunk)
		fmt.Fprintf(w, "data: %s\n\n", data)
		_ = http.NewResponseController(w).Flush()
	}
	for _, delta := range step.deltas() {
		if step.Delay > 0 && !await(ctx, time.After(step.Delay)) {
			return
		}
		send(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}})
	}
	if step.Hang {
		<-ctx.Done()
	}
	if step.Hang || step.Cut {
		return
	}
	finish := "stop"
	if len(step.Calls) > 0 {
		finish = "tool_calls"
	}
	send(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": cmp.Or(step.Finish, finish)}}})
	if req.wantsUsage {
		usage := step.usage(req)
		send(object{"choices": []object{}, "usage": object{
			"prompt_tokens":         usage.Input,
			"completion_tokens":     usage.Output,
			"total_tokens":          usage.Input + usage.Output,
			"prompt_tokens_details": object{"cached_tokens": usage.Cached},
		}})
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

func await[T any](ctx context.Context, ch <-chan T) bool {
	select {
	case <-ch:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s Step) deltas() []object {
	deltas := []object{{"role": "assistant", "content": ""}}
	for _, piece := range pieces(s.Reasoning) {
		deltas = append(deltas, object{"reasoning_content": piece})
	}
	for _, piece := range pieces(s.Text) {
		deltas = append(deltas, object{"content": piece})
	}
	for i, call := range s.Calls {
		// The ID is random so that a session can go on with another server.
		id := cmp.Or(call.ID, "call_"+rand.Text()[:12])
		deltas = append(deltas, object{"tool_calls": []object{
			{"index": i, "id": id, "type": "function", "function": object{"name": call.Name, "arguments": ""}},
		}})
		for _, piece := range pieces(call.Arguments) {
			deltas = append(deltas, object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	return deltas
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

// usage charges a file a flat price, as providers do, and not for its base64.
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
