package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
)

type anthropicRequest struct {
	Model     string
	Stream    bool
	MaxTokens int `json:"max_tokens"`
	System    anthropicContent
	Messages  []anthropicMessage
	Tools     []anthropicTool
	Thinking  struct {
		Type, Display string
		Budget        int `json:"budget_tokens"`
		Binding       struct {
			OnMismatch string `json:"prefix_mismatch_behavior"`
		} `json:"block_binding"`
	}
	Output      struct{ Effort string } `json:"output_config"`
	Cache       *breakpoint             `json:"cache_control"`
	ToolChoice  ignored                 `json:"tool_choice"`
	Metadata    ignored
	Temperature *float64

	breakpoints int
}

type breakpoint struct{ Type, TTL string }

type anthropicMessage struct {
	Role    string
	Content anthropicContent
}

type anthropicTool struct {
	Type, Name, Description string
	Schema                  object      `json:"input_schema"`
	Cache                   *breakpoint `json:"cache_control"`
	Eager                   ignored     `json:"eager_input_streaming"`
	Strict                  ignored
}

type anthropicBlock struct {
	Type, Text, Title string
	Thinking          *string
	Signature         string
	ID, Name          string
	Input             json.RawMessage
	CallID            string `json:"tool_use_id"`
	Content           anthropicContent
	Failed            bool `json:"is_error"`
	Source            struct {
		Type      string
		MediaType string `json:"media_type"`
		Data      []byte
	}
	Cache *breakpoint `json:"cache_control"`
}

// anthropicContent is a list of blocks. In JSON it may also be a string, which stands for one text block.
type anthropicContent []anthropicBlock

func (c *anthropicContent) UnmarshalJSON(data []byte) error {
	return decode(asParts(data, "text"), (*[]anthropicBlock)(c))
}

var anthropicID = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func (w *anthropicRequest) read(req *Request, _ *http.Request) error {
	if err := decode(req.Body, w); err != nil {
		return err
	}
	req.Model, req.Key = w.Model, cmp.Or(req.Header.Get("X-Api-Key"), bearer(req.Header))
	req.Limit = w.MaxTokens
	w.count(w.Cache)
	err := each("tools", w.Tools, func(tool anthropicTool) error {
		req.Tools = append(req.Tools, tool.Name)
		w.count(tool.Cache)
		if s := tool.Schema; s["type"] != "object" || s["oneOf"] != nil || s["anyOf"] != nil || s["allOf"] != nil {
			return errors.New("input_schema is not a plain object at its top level")
		}
		return walkSchema(tool.Schema, propertyNamesArePlain)
	})
	if len(w.System) > 0 {
		system := req.add("system")
		err = cmp.Or(err, each("system", w.System, func(b anthropicBlock) error { return w.readContent(system, b) }))
	}
	err = cmp.Or(err, each("messages", w.Messages, func(m anthropicMessage) error {
		if len(m.Content) == 0 {
			return fmt.Errorf("the %s message is empty", m.Role)
		}
		switch m.Role {
		case "user":
			return w.readUser(req, m.Content)
		case "assistant":
			return w.readAssistant(req, m.Content)
		}
		return fmt.Errorf("the role %q is unknown", m.Role)
	}))
	return cmp.Or(err, w.checkSettings(req.Header), checkAnthropicMedia(*req))
}

func (w *anthropicRequest) count(b *breakpoint) {
	if b != nil {
		w.breakpoints++
	}
}

func (w *anthropicRequest) readUser(req *Request, content anthropicContent) error {
	start := len(req.Messages)
	var user *Message
	err := each("content", content, func(b anthropicBlock) error {
		if b.Type != "tool_result" {
			if user == nil {
				user = req.add("user")
			}
			return w.readContent(user, b)
		}
		if user != nil {
			return errors.New("a tool_result comes after other content")
		}
		w.count(b.Cache)
		result := req.add("tool")
		result.CallID = b.CallID
		return each("content", b.Content, func(inner anthropicBlock) error {
			if b.Failed && inner.Type != "text" {
				return errors.New("a tool_result with is_error holds more than text")
			}
			return w.readContent(result, inner)
		})
	})
	return cmp.Or(err, req.checkAllAnswered(start))
}

func (w *anthropicRequest) readAssistant(req *Request, content anthropicContent) error {
	before := *req
	m := req.add("assistant")
	return each("content", content, func(b anthropicBlock) error {
		switch b.Type {
		case "thinking":
			if content[0].Type != "thinking" {
				return errors.New("a message with thinking does not begin with it")
			}
			return w.readThinking(before, m, b)
		case "tool_use":
			if !anthropicID.MatchString(b.ID) {
				return fmt.Errorf("the call ID %q does not match %s", b.ID, anthropicID)
			}
			w.count(b.Cache)
			m.Calls = append(m.Calls, Call{ID: b.ID, Name: b.Name, Arguments: string(b.Input)})
			return nil
		}
		if len(m.Calls) > 0 {
			return errors.New("content comes between a tool_use and its result")
		}
		return w.readContent(m, b)
	})
}

func (w *anthropicRequest) readThinking(before Request, m *Message, b anthropicBlock) error {
	s, err := before.verifySignature(b.Signature)
	switch {
	case err != nil:
		return err
	case b.Thinking == nil || *b.Thinking != s.Part:
		return errors.New("a thinking block has been changed")
	case b.Cache != nil:
		return errors.New("a thinking block has cache_control")
	case claudeVersion(w.Model) < bindsThinking || s.Prefix == w.prefix(before):
		m.Reasoning += s.Reasoning
	case w.Thinking.Binding.OnMismatch != "drop_block":
		return errors.New("invalid `signature` in `thinking` block: the block is bound to a different conversation")
	}
	return nil
}

// prefix returns a digest of the tools and the messages, ignoring thinking and cache breakpoints.
func (w *anthropicRequest) prefix(req Request) string {
	tools, messages := slices.Clone(w.Tools), slices.Clone(req.Messages)
	for i := range tools {
		tools[i].Cache = nil
	}
	for i := range messages {
		messages[i].Reasoning = ""
	}
	return digest(tools, messages)
}

func (w *anthropicRequest) readContent(m *Message, b anthropicBlock) error {
	w.count(b.Cache)
	switch {
	case b.Type == "text":
		return m.addText(b.Text)
	case b.Type == "image" && b.Source.Type == "base64":
		return m.addImage(b.Source.MediaType, b.Source.Data)
	case b.Type == "document" && b.Source.Type == "base64":
		return m.addPDF(b.Source.MediaType, b.Source.Data)
	}
	return fmt.Errorf("a block of the type %q is malformed or out of place", b.Type)
}
