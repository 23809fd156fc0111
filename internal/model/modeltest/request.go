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

// API is a protocol that the server speaks.
type API string

// The APIs.
const (
	Chat      API = "chat"
	Anthropic API = "anthropic"
	Responses API = "responses"
	Gemini    API = "gemini"
)

// Request is what a client sent.
type Request struct {
	API    API
	Header http.Header
	// Key is the API key, taken from the header that the API uses for it.
	Key   string
	Body  []byte
	Model string
	// Messages begin with the system message, if there is one. Each result is a message of its own.
	Messages []Message
	// Tools are the names of the tools on offer.
	Tools []string
	// Limit is the most tokens that the reply may have, or zero if the request sets none.
	Limit int

	// schemas are those of the tools of a Chat request.
	schemas []object
}

// Message is one message of a Request.
type Message struct {
	// Role is "system", "user", "assistant" or "tool".
	Role string
	// Text is the content, or its text parts with line feeds between them.
	Text string
	// Reasoning is the Reasoning of the Step that produced this message, if the client sent it back in the
	// API's form.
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

// add appends a message, and returns it to be filled in.
func (r *Request) add(role string) *Message {
	r.Messages = append(r.Messages, Message{Role: role})
	return &r.Messages[len(r.Messages)-1]
}

var errNoStream = errors.New("stream is not true")

// decode unmarshals data and, like the vendors, rejects unknown fields.
func decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("the body is malformed: %w", err)
	}
	return nil
}

// asParts turns content that is a JSON string into a list of one part of the given type.
func asParts(content []byte, partType string) []byte {
	if content[0] != '"' {
		return content
	}
	return fmt.Appendf(nil, `[{"type":%q,"text":%s}]`, partType, content)
}

// ignored is a field that the API has and no check reads.
type ignored = json.RawMessage

// each calls visit for every element, and returns the first error with the element's index added.
func each[T any](name string, elements []T, visit func(T) error) error {
	for i, element := range elements {
		if err := visit(element); err != nil {
			return fmt.Errorf("%s[%d]: %w", name, i, err)
		}
	}
	return nil
}

func bearer(header http.Header) string {
	return strings.TrimPrefix(header.Get("Authorization"), "Bearer ")
}

func (m *Message) addText(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("a text part is empty")
	}
	if m.Text != "" {
		m.Text += "\n"
	}
	m.Text += text
	return nil
}

func (m *Message) addImage(mediaType string, data []byte) error {
	if _, format, err := image.DecodeConfig(bytes.NewReader(data)); err != nil || mediaType != "image/"+format {
		return fmt.Errorf("an image is not the %q that its media type or data URL says", mediaType)
	}
	m.Images = append(m.Images, data)
	return nil
}

func (m *Message) addPDF(mediaType string, data []byte) error {
	if mediaType != "application/pdf" || !bytes.HasPrefix(data, []byte("%PDF-")) {
		return errors.New("a file is not a PDF")
	}
	m.PDFs = append(m.PDFs, data)
	return nil
}

func (m *Message) addNamedPDF(name, dataURL string) error {
	if name == "" {
		return errors.New("a file has no name")
	}
	return m.addPDF(parseDataURL(dataURL))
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
