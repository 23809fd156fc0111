package modeltest

import "cmp"

func (w *anthropicRequest) reply(req Request, step Step) (body, end []event) {
	usage := step.usage(req)
	counts := func(output int) object {
		return object{
			"input_tokens":                usage.Input - usage.Cached - usage.Written,
			"cache_read_input_tokens":     usage.Cached,
			"cache_creation_input_tokens": usage.Written,
			"output_tokens":               output,
		}
	}
	body = []event{typed("message_start", object{"message": object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": req.Model,
		"content": []object{}, "stop_reason": nil, "usage": counts(1),
	}}), typed("ping", object{})}

	// The event that closes a block is kept in end until another block begins.
	index := -1
	begin := func(block object) {
		index++
		body = append(append(body, end...), typed("content_block_start", object{"index": index, "content_block": block}))
		end = []event{typed("content_block_stop", object{"index": index})}
	}
	stream := func(kind, field string, texts ...string) {
		for _, text := range texts {
			body = append(body, typed("content_block_delta", object{"index": index, "delta": object{"type": kind, field: text}}))
		}
	}
	if step.Reasoning != "" && w.Thinking.Type != "disabled" {
		shown := step.Reasoning
		if w.Thinking.Display == "omitted" || w.Thinking.Display == "" && claudeVersion(w.Model) >= hidesThinking {
			shown = ""
		}
		begin(object{"type": "thinking", "thinking": "", "signature": ""})
		stream("thinking_delta", "thinking", pieces(shown)...)
		stream("signature_delta", "signature", req.sign(step.Reasoning, shown, w.prefix(req)))
	}
	if step.Text != "" {
		begin(object{"type": "text", "text": ""})
		stream("text_delta", "text", pieces(step.Text)...)
	}
	for _, call := range step.Calls {
		begin(object{"type": "tool_use", "id": cmp.Or(call.ID, newID("toolu_")), "name": call.Name, "input": object{}})
		stream("input_json_delta", "partial_json", "")
		if call.Arguments != "{}" {
			stream("input_json_delta", "partial_json", pieces(call.Arguments)...)
		}
	}

	reason := step.finish(map[string]string{"stop": "end_turn", "tool_calls": "tool_use", "length": "max_tokens", "content_filter": "refusal"})
	return body, append(end,
		typed("message_delta", object{"delta": object{"stop_reason": reason, "stop_sequence": nil}, "usage": counts(usage.Output)}),
		typed("message_stop", object{}))
}

func (*anthropicRequest) failure(status int, message string) event {
	kind := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 403: "permission_error", 404: "not_found_error",
		413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}[status]
	return typed("error", object{"error": object{"type": cmp.Or(kind, "api_error"), "message": message}})
}
