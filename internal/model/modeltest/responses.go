package modeltest

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Store               *bool
	Include             []string
	Input               []responsesItem
	Tools               []responsesTool
	Reasoning           struct{ Effort, Summary string }
	MaxTokens           *int    `json:"max_output_tokens"`
	CacheKey            string  `json:"prompt_cache_key"`
	Parallel            ignored `json:"parallel_tool_calls"`
	ToolChoice          ignored `json:"tool_choice"`
	Temperature         *float64
	Text, Truncation    ignored
}

type responsesTool struct {
	Type, Name, Description string
	Parameters              object
	Strict                  bool
}

type responsesItem struct {
	Type, ID, Role  string
	Status, Phase   ignored
	Content, Output responsesContent
	CallID          string `json:"call_id"`
	Name, Arguments string
	Summary         []struct{ Type, Text string }
	Encrypted       string `json:"encrypted_content"`
}

type responsesPart struct {
	Type, Text, Filename          string
	Image                         string `json:"image_url"`
	File                          string `json:"file_data"`
	Detail, Annotations, Logprobs ignored
}

// responsesContent is a list of parts. In JSON it may also be a string, which becomes a part of the type
// plainText.
type responsesContent []responsesPart

const plainText = "(string)"

func (c *responsesContent) UnmarshalJSON(data []byte) error {
	return decode(asParts(data, plainText), (*[]responsesPart)(c))
}

func (w *responsesRequest) read(req *Request, _ *http.Request) error {
	if err := decode(req.Body, w); err != nil {
		return err
	}
	req.Model, req.Key = w.Model, bearer(req.Header)
	if w.MaxTokens != nil {
		req.Limit = *w.MaxTokens
	}
	if w.Instructions != "" {
		req.add("system").Text = w.Instructions
	}
	return cmp.Or(
		each("input", w.Input, func(item responsesItem) error { return w.readItem(req, item) }),
		each("tools", w.Tools, func(tool responsesTool) error {
			req.Tools = append(req.Tools, tool.Name)
			return tool.check()
		}),
		w.checkSettings(),
	)
}

func (w *responsesRequest) checkSettings() error {
	switch {
	case !w.Stream:
		return errNoStream
	case w.MaxTokens != nil && *w.MaxTokens < 16:
		return errors.New("max_output_tokens is below 16")
	case len(w.CacheKey) > 64:
		return errors.New("prompt_cache_key is over 64 characters")
	case !slices.Contains([]string{"", "none", "minimal", "low", "medium", "high", "xhigh", "max"}, w.Reasoning.Effort):
		return fmt.Errorf("the effort %q is unknown", w.Reasoning.Effort)
	case strings.HasPrefix(w.Model, "gpt-4") && (w.Reasoning.Effort != "" || w.encrypts()):
		return errors.New("reasoning is not supported with this model")
	case strings.HasPrefix(w.Model, "gpt-5") && w.Temperature != nil && w.Reasoning.Effort != "none":
		return errors.New("'temperature' is not supported with this model")
	}
	return nil
}

func (w *responsesRequest) encrypts() bool {
	return slices.Contains(w.Include, "reasoning.encrypted_content")
}

func (t responsesTool) check() error {
	if t.Type != "function" || t.Parameters["type"] != "object" {
		return errors.New("it is not a function whose parameters are an object")
	}
	properties, _ := t.Parameters["properties"].(object)
	required, _ := t.Parameters["required"].([]any)
	if t.Strict && (t.Parameters["additionalProperties"] != false || len(required) != len(properties)) {
		return errors.New("a strict function requires every property and allows no others")
	}
	return walkSchema(t.Parameters, arraysHaveItems)
}

func (w *responsesRequest) readItem(req *Request, item responsesItem) error {
	kind := cmp.Or(item.Type, "message")
	if kind == "item_reference" || kind == "reasoning" && item.Encrypted == "" {
		if w.Store != nil && !*w.Store {
			return fmt.Errorf("the item %q is not found: items are not persisted when store is false", item.ID)
		}
		return nil
	}
	prefix := map[string]string{"message": "msg", "reasoning": "rs", "function_call": "fc", "function_call_output": "fc"}[kind]
	switch {
	case prefix == "":
		return fmt.Errorf("an item has the type %q", kind)
	case item.ID != "" && !strings.HasPrefix(item.ID, prefix):
		return fmt.Errorf("the item ID %q does not begin with %q", item.ID, prefix)
	case len(item.CallID) > 64:
		return fmt.Errorf("the call ID %q is over 64 characters", item.CallID)
	case kind == "function_call_output":
		result := req.add("tool")
		result.CallID = item.CallID
		return item.Output.addTo(result)
	case kind == "message" && item.Role == "developer":
		return item.Content.addTo(req.add("system"))
	case kind == "message" && item.Role != "assistant":
		return item.Content.addTo(req.add(item.Role))
	}

	// The items of one reply make one message.
	if req.Last().Role != "assistant" {
		req.add("assistant")
	}
	m := &req.Messages[len(req.Messages)-1]
	switch {
	case kind == "reasoning":
		return item.addReasoning(*req, m)
	case strings.Contains(item.ID, afterReasoning) && m.Reasoning == "":
		return fmt.Errorf("the item %q came without its required reasoning item", item.ID)
	case kind == "function_call":
		m.Calls = append(m.Calls, Call{ID: item.CallID, Name: item.Name, Arguments: item.Arguments})
		return nil
	}
	return item.Content.addTo(m)
}

func (item responsesItem) addReasoning(req Request, m *Message) error {
	s, err := req.verifySignature(item.Encrypted)
	switch {
	case err != nil:
		return err
	case item.ID != "" && item.ID != s.Part:
		return errors.New("the encrypted content is another item's")
	case item.Summary == nil:
		return errors.New("a reasoning item has no summary array")
	case m.Text != "" || len(m.Calls) > 0:
		return errors.New("a reasoning item comes after the items that it led to")
	}
	m.Reasoning += s.Reasoning
	return nil
}

func (c responsesContent) addTo(m *Message) error {
	text := "input_text"
	if m.Role == "assistant" {
		text = "output_text"
	}
	return each("content", c, func(part responsesPart) error {
		switch part.Type {
		case text, plainText:
			return m.addText(part.Text)
		case "input_image":
			return m.addImage(parseDataURL(part.Image))
		case "input_file":
			return m.addNamedPDF(part.Filename, part.File)
		}
		return fmt.Errorf("a part of the %s message has the type %q", m.Role, part.Type)
	})
}
