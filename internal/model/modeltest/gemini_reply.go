package modeltest

import (
	"cmp"
	"encoding/json"
)

func (w *geminiRequest) reply(req Request, step Step) (body, end []event) {
	id, usage := newID(""), step.usage(req)
	chunk := func(part object, finish string) event {
		candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
		counts := object{"promptTokenCount": usage.Input, "totalTokenCount": usage.Input}
		if finish != "" {
			thoughts := step.reasoningShare(usage)
			candidate["finishReason"] = finish
			counts["cachedContentTokenCount"], counts["totalTokenCount"] = usage.Cached, usage.Input+usage.Output
			counts["thoughtsTokenCount"], counts["candidatesTokenCount"] = thoughts, usage.Output-thoughts
		}
		return event{data: object{"candidates": []object{candidate}, "usageMetadata": counts, "modelVersion": req.Model, "responseId": id}}
	}
	if w.GenerationConfig.ThinkingConfig.IncludeThoughts {
		for _, piece := range pieces(step.Reasoning) {
			body = append(body, chunk(object{"text": piece, "thought": true}, ""))
		}
	}
	for _, piece := range pieces(step.Text) {
		body = append(body, chunk(object{"text": piece}, ""))
	}

	// Gemini 3 signs every reply: on its first call, or else on an empty last part.
	toSign := !w.early || step.Reasoning != ""
	finish := step.finish(map[string]string{"stop": "STOP", "tool_calls": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"})
	for _, call := range step.Calls {
		args := object{}
		if json.Unmarshal([]byte(cmp.Or(call.Arguments, "{}")), &args) != nil {
			// Gemini never sends part of a call.
			if finish == "STOP" {
				finish = "MALFORMED_FUNCTION_CALL"
			}
			break
		}
		function := object{"name": call.Name, "args": args}
		if !w.early {
			function["id"] = cmp.Or(call.ID, newID(""))
		}
		part := object{"functionCall": function}
		if toSign {
			part["thoughtSignature"], toSign = req.sign(step.Reasoning, call.Name+geminiArguments(args), ""), false
		}
		body = append(body, chunk(part, ""))
	}
	last := object{"text": ""}
	if toSign {
		last["thoughtSignature"] = req.sign(step.Reasoning, "", "")
	}
	return body, []event{chunk(last, finish)}
}

func (*geminiRequest) failure(status int, message string) event {
	name := map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		429: "RESOURCE_EXHAUSTED", 500: "INTERNAL", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
	}[status]
	return event{data: object{"error": object{"code": status, "message": message, "status": cmp.Or(name, "UNKNOWN")}}}
}
