package modeltest

import (
	"cmp"
	"maps"
	"net/http"
	"strings"
)

// afterReasoning marks the ID of an item that may come back only with the reasoning before it.
const afterReasoning = "_reasoned_"

// itemStream collects the events of a response's output items.
type itemStream struct {
	events []event
	// closing holds the events that end the open item. They move to events when another item begins.
	closing []event
	items   []object
}

// begin opens an item. In the opening event, the fields of partial replace the item's own.
func (s *itemStream) begin(item, partial object) {
	s.items = append(s.items, item)
	added := maps.Clone(item)
	maps.Copy(added, partial)
	index := len(s.items) - 1
	s.events = append(append(s.events, s.closing...), typed("response.output_item.added", object{"output_index": index, "item": added}))
	s.closing = []event{typed("response.output_item.done", object{"output_index": index, "item": item})}
}

// about returns an event about the open item. If position is not empty, it names the field for the index
// of the item's only part.
func (s *itemStream) about(name, position string, fields object) event {
	index := len(s.items) - 1
	fields["output_index"], fields["item_id"] = index, s.items[index]["id"]
	if position != "" {
		fields[position] = 0
	}
	return typed("response."+name, fields)
}

// text streams one text of the open item. The closing event repeats the whole text in the given field.
func (s *itemStream) text(name, position, field string, deltas []string) {
	for _, piece := range deltas {
		s.events = append(s.events, s.about(name+".delta", position, object{"delta": piece}))
	}
	s.closing = append([]event{s.about(name+".done", position, object{field: strings.Join(deltas, "")})}, s.closing...)
}

// part streams the one part of the open item.
func (s *itemStream) part(name, textName, position string, part object, deltas []string) {
	s.events = append(s.events, s.about(name+".added", position, object{"part": object{"type": part["type"], "text": ""}}))
	s.closing = append([]event{s.about(name+".done", position, object{"part": part})}, s.closing...)
	s.text(textName, position, "text", deltas)
}

func (w *responsesRequest) reply(req Request, step Step) (body, end []event) {
	id := newID("resp_")
	response := func(name string, fields object) event {
		fields["id"], fields["object"], fields["model"] = id, "response", req.Model
		return typed(name, object{"response": fields})
	}
	s := itemStream{items: []object{}, events: []event{response("response.created", object{"status": "in_progress", "output": []object{}})}}
	status, details := "completed", object(nil)
	if reason := step.finish(map[string]string{"length": "max_output_tokens"}); reason != "stop" && reason != "tool_calls" {
		status, details = "incomplete", object{"reason": reason}
	}

	mark := "_"
	if step.Reasoning != "" {
		mark = afterReasoning
		w.reason(&s, req, step.Reasoning)
	}
	if step.Text != "" {
		part := object{"type": "output_text", "text": step.Text, "annotations": []object{}}
		s.begin(object{"type": "message", "id": newID("msg" + mark), "role": "assistant", "status": status, "content": []object{part}},
			object{"status": "in_progress", "content": []object{}})
		s.part("content_part", "output_text", "content_index", part, step.textPieces())
	}
	for _, call := range step.Calls {
		s.begin(object{
			"type": "function_call", "id": newID("fc" + mark), "call_id": cmp.Or(call.ID, newID("call_")),
			"name": call.Name, "arguments": call.Arguments, "status": status,
		}, object{"status": "in_progress", "arguments": ""})
		s.text("function_call_arguments", "", "arguments", pieces(call.Arguments))
	}

	usage := step.usage(req)
	s.closing = append(s.closing, response("response."+status, object{"status": status, "incomplete_details": details, "output": s.items, "usage": object{
		"input_tokens":          usage.Input,
		"input_tokens_details":  object{"cached_tokens": usage.Cached},
		"output_tokens":         usage.Output,
		"output_tokens_details": object{"reasoning_tokens": step.reasoningShare(usage)},
		"total_tokens":          usage.Input + usage.Output,
	}}))
	for i, e := range append(s.events, s.closing...) {
		e.data.(object)["sequence_number"] = i
	}
	return s.events, s.closing
}

func (w *responsesRequest) reason(s *itemStream, req Request, reasoning string) {
	id := newID("rs_")
	item, partial := object{"type": "reasoning", "id": id, "summary": []object{}}, object{"summary": []object{}}
	if w.encrypts() {
		// As with OpenAI, the content at the item's start is not the whole of it.
		item["encrypted_content"], partial["encrypted_content"] = req.sign(reasoning, id, ""), "unfinished"
	}
	s.begin(item, partial)
	if w.Reasoning.Summary != "" {
		part := object{"type": "summary_text", "text": reasoning}
		item["summary"] = []object{part}
		s.part("reasoning_summary_part", "reasoning_summary_text", "summary_index", part, pieces(reasoning))
	}
}

func (*responsesRequest) failure(status int, message string) event {
	fault := object{"type": "invalid_request_error", "code": nil, "message": message, "param": nil}
	switch {
	case status == http.StatusTooManyRequests:
		fault["type"], fault["code"] = "tokens", "rate_limit_exceeded"
	case status >= http.StatusInternalServerError:
		fault["type"], fault["code"] = "server_error", "server_error"
	}
	return typed("error", object{"error": fault})
}
