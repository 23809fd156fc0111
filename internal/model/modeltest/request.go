package modeltest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // Each format that providers take registers itself with image.
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"strings"

	_ "golang.org/x/image/webp" // As above.
)

// Request is what a client sent.
type Request struct {
	Header http.Header
	Body   []byte
	Model  string
	// Messages begin with the system message, if there is one.
	Messages []Message
	// Tools are the names of the tools on offer.
	Tools []string

	wantsUsage bool
}

// Message is one message of a Request.
type Message struct {
	// Role is "system", "user", "assistant" or "tool".
	Role string
	// Text is the content, or its text parts with line feeds between them.
	Text      string
	Reasoning string
	// Images and PDFs hold each file's bytes.
	Images [][]byte
	PDFs   [][]byte
	Calls  []Call
	CallID string
}

// Last returns the last message, or the zero Message if there is none.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

type wireRequest struct {
	Model         string
	Stream        bool
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Messages []wireMessage
	Tools    []struct {
		Type     string
		Function struct {
			Name       string
			Parameters struct{ Type string }
		}
	}
}

type wireMessage struct {
	Role      string
	Content   json.RawMessage
	Reasoning string `json:"reasoning_content"`
	CallID    string `json:"tool_call_id"`
	Calls     []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
	} `json:"tool_calls"`
}

type wirePart struct {
	Type, Text string
	Image      struct{ URL string } `json:"image_url"`
	File       struct {
		Filename string
		Data     string `json:"file_data"`
	}
}

// parseRequest returns as much as it could read, with the first fault of form.
func parseRequest(header http.Header, body []byte) (Request, error) {
	req := Request{Header: header, Body: body}
	var wire wireRequest
	if err := json.Unmarshal(body, &wire); err != nil {
		return req, fmt.Errorf("the body is malformed: %w", err)
	}
	req.Model, req.wantsUsage = wire.Model, wire.StreamOptions.IncludeUsage
	if !wire.Stream {
		return req, errors.New("stream is not true")
	}
	if wire.Tools != nil && len(wire.Tools) == 0 {
		return req, errors.New("tools is an empty array")
	}
	for i, tool := range wire.Tools {
		if tool.Type != "function" || tool.Function.Parameters.Type != "object" {
			return req, fmt.Errorf("tools[%d] is not a function whose parameters are an object", i)
		}
		req.Tools = append(req.Tools, tool.Function.Name)
	}
	for i, w := range wire.Messages {
		m, err := w.parse()
		if err != nil {
			return req, fmt.Errorf("messages[%d]: %w", i, err)
		}
		req.Messages = append(req.Messages, m)
	}
	return req, nil
}

func (w wireMessage) parse() (Message, error) {
	m := Message{Role: w.Role, Reasoning: w.Reasoning, CallID: w.CallID}
	if w.Calls != nil && len(w.Calls) == 0 {
		return m, errors.New("tool_calls is an empty array")
	}
	for _, call := range w.Calls {
		if call.Type != "function" {
			return m, fmt.Errorf("a call has the type %q", call.Type)
		}
		m.Calls = append(m.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	if len(w.Content) == 0 || json.Unmarshal(w.Content, &m.Text) == nil {
		return m, nil
	}
	var parts []wirePart
	if err := json.Unmarshal(w.Content, &parts); err != nil {
		return m, errors.New("content is neither a string nor an array of parts")
	}
	for _, part := range parts {
		if err := m.add(part); err != nil {
			return m, err
		}
	}
	return m, nil
}

func (m *Message) add(part wirePart) error {
	switch part.Type {
	case "text":
		if strings.TrimSpace(part.Text) == "" {
			return errors.New("a text part is empty")
		}
		if m.Text != "" {
			m.Text += "\n"
		}
		m.Text += part.Text
	case "image_url":
		mediaType, data := parseDataURL(part.Image.URL)
		if _, format, err := image.DecodeConfig(bytes.NewReader(data)); err != nil || mediaType != "image/"+format {
			return fmt.Errorf("an image is not the %q that its data URL says", mediaType)
		}
		m.Images = append(m.Images, data)
	case "file":
		mediaType, data := parseDataURL(part.File.Data)
		if mediaType != "application/pdf" || !bytes.HasPrefix(data, []byte("%PDF-")) || part.File.Filename == "" {
			return errors.New("a file part is not a PDF with a name")
		}
		m.PDFs = append(m.PDFs, data)
	default:
		return fmt.Errorf("a part has the type %q", part.Type)
	}
	return nil
}

// parseDataURL returns nothing for anything but a well-formed base64 data URL.
func parseDataURL(url string) (mediaType string, data []byte) {
	head, encoded, _ := strings.Cut(url, ";base64,")
	mediaType, ok := strings.CutPrefix(head, "data:")
	data, err := base64.StdEncoding.DecodeString(encoded)
	if !ok || err != nil {
		return "", nil
	}
	return mediaType, data
}
