package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

type chatRequest struct {
	Model         string
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	MaxTokens           int `json:"max_tokens"`
	MaxCompletionTokens int `json:"max_completion_tokens"`
	Temperature         *float64
	Messages            []chatMessage
	Tools               []struct {
		Type     string
		Function struct {
			Name       string
			Parameters object
		}
	}
}

type chatMessage struct {
	Role      string
	Content   json.RawMessage
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

type chatPart struct {
	Type, Text string
	Image      struct{ URL string } `json:"image_url"`
	File       struct {
		Filename string
		Data     string `json:"file_data"`
	}
}

func (w *chatRequest) read(req *Request, _ *http.Request) error {
	if err := json.Unmarshal(req.Body, w); err != nil {
		return fmt.Errorf("the body is malformed: %w", err)
	}
	req.Model, req.Key = w.Model, bearer(req.Header)
	req.Limit = cmp.Or(w.MaxTokens, w.MaxCompletionTokens)
	if !w.Stream {
		return errNoStream
	}
	if w.Tools != nil && len(w.Tools) == 0 {
		return errors.New("tools is an empty array")
	}
	for i, tool := range w.Tools {
		if tool.Type != "function" || tool.Function.Parameters["type"] != "object" {
			return fmt.Errorf("tools[%d] is not a function whose parameters are an object", i)
		}
		if err := walkSchema(tool.Function.Parameters, arraysHaveItems); err != nil {
			return fmt.Errorf("invalid schema for function '%s': %w", tool.Function.Name, err)
		}
		req.Tools, req.schemas = append(req.Tools, tool.Function.Name), append(req.schemas, tool.Function.Parameters)
	}
	return each("messages", w.Messages, func(message chatMessage) error {
		m, err := message.parse()
		req.Messages = append(req.Messages, m)
		return err
	})
}

func (w chatMessage) parse() (Message, error) {
	m := Message{Role: w.Role, Reasoning: w.Reasoning, CallID: w.CallID}
	if w.Calls != nil && len(w.Calls) == 0 {
		return m, errors.New("tool_calls is an empty array")
	}
	for _, call := range w.Calls {
		if call.Type != "function" {
			return m, fmt.Errorf("a call has the type %q", call.Type)
		}
		if len(call.ID) > 40 {
			return m, fmt.Errorf("the call ID %q is over 40 characters", call.ID)
		}
		m.Calls = append(m.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	if len(w.Content) == 0 || json.Unmarshal(w.Content, &m.Text) == nil {
		return m, nil
	}
	var parts []chatPart
	if err := json.Unmarshal(w.Content, &parts); err != nil {
		return m, errors.New("content is neither a string nor an array of parts")
	}
	err := each("content", parts, func(part chatPart) error {
		switch {
		case part.Type == "text":
			return m.addText(part.Text)
		case m.Role != "user":
			return fmt.Errorf("a %s message holds an image or a file", m.Role)
		case part.Type == "image_url":
			return m.addImage(parseDataURL(part.Image.URL))
		case part.Type == "file":
			return m.addNamedPDF(part.File.Filename, part.File.Data)
		}
		return fmt.Errorf("a part has the type %q", part.Type)
	})
	return m, err
}

func (w *chatRequest) reply(req Request, step Step) (body, end []event) {
	id := newID("chatcmpl-")
	chunk := func(fields object) event {
		fields["id"], fields["object"], fields["model"] = id, "chat.completion.chunk", req.Model
		return event{data: fields}
	}
	choice := func(delta object, finish any) event {
		return chunk(object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	add := func(delta object) { body = append(body, choice(delta, nil)) }

	add(object{"role": "assistant", "content": ""})
	for _, piece := range pieces(step.Reasoning) {
		add(object{"reasoning_content": piece})
	}
	for _, piece := range step.textPieces() {
		add(object{"content": piece})
	}
	for i, call := range step.Calls {
		add(object{"tool_calls": []object{
			{"index": i, "id": cmp.Or(call.ID, newID("call_")), "type": "function", "function": object{"name": call.Name, "arguments": ""}},
		}})
		for _, piece := range pieces(call.Arguments) {
			add(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}

	end = []event{choice(object{}, step.finish(nil))}
	if w.StreamOptions.IncludeUsage {
		usage := step.usage(req)
		end = append(end, chunk(object{"choices": []object{}, "usage": object{
			"prompt_tokens":         usage.Input,
			"completion_tokens":     usage.Output,
			"total_tokens":          usage.Input + usage.Output,
			"prompt_tokens_details": object{"cached_tokens": usage.Cached},
		}}))
	}
	return body, append(end, event{data: "[DONE]"})
}

func (*chatRequest) failure(_ int, message string) event {
	return event{data: object{"error": object{"message": message}}}
}
