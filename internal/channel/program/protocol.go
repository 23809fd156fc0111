package program

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/internal/channel"
	"agent/internal/transcript"
)

const (
	version = 1
	// maxLine has room for the largest hello that is valid.
	maxLine = 1 << 20
	// maxID bounds an ID and the name of a conversation.
	maxID = 256
)

// What a program can declare.
const (
	canReceive   = "receive"
	canSendText  = "send_text"
	canSendFiles = "send_files"
	canApprove   = "approvals"
)

// input is a line from a program: a hello, a message, a decision or a result.
type input struct {
	Type         string `json:"type"`
	ID           string `json:"id"`
	Conversation string `json:"conversation"`
	Text         string `json:"text"`
	Error        string `json:"error"`
	Allow        *bool  `json:"allow"`
}

// output is a line to a program: a listen, an ack, a send, an action or an approval.
type output struct {
	Type         string `json:"type"`
	ID           string `json:"id,omitempty"`
	Conversation string `json:"conversation,omitempty"`

	Error string `json:"error,omitempty"`
	Retry bool   `json:"retry,omitempty"`

	Text     *string `json:"text,omitempty"`
	ThreadID string  `json:"thread_id,omitempty"`
	ReplyTo  string  `json:"reply_to,omitempty"`
	Files    []file  `json:"files,omitempty"`

	Action    string          `json:"action,omitempty"`
	Arguments json.RawMessage `json:"arguments,omitempty"`

	Tool    string              `json:"tool,omitempty"`
	Preview *transcript.Preview `json:"preview,omitempty"`
}

type file struct {
	Name string `json:"name"`
	Type string `json:"media_type"`
	Data []byte `json:"data"`
}

// decode parses a line from a program. With an error it still returns the fields that it could read, so
// that the refusal can name the line's ID.
func decode(line []byte) (in input, err error) {
	err = json.Unmarshal(line, &in)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return in, fmt.Errorf("%q cannot be a JSON %s", mistyped.Field, mistyped.Value)
	}
	switch {
	case err != nil:
		return in, errors.New("it is not a JSON object")
	case in.Type == "hello":
		return in, nil
	case in.Type != "message" && in.Type != "decision" && in.Type != "result":
		return in, errors.New(`its "type" must be message, decision or result`)
	case !isID(in.ID):
		return in, notID("id")
	case in.Type != "result" && !isID(in.Conversation):
		return in, notID("conversation")
	case in.Type == "message" && strings.TrimSpace(in.Text) == "":
		return in, errors.New(`it has no "text"`)
	case in.Type == "decision" && in.Allow == nil:
		return in, errors.New(`"allow" must be true or false`)
	}
	return in, nil
}

func isID(id string) bool { return id != "" && len(id) <= maxID && transcript.Line(id) == id }

func notID(field string) error {
	return fmt.Errorf("%q must be one printable line of 1 to %d bytes", field, maxID)
}

// decodeHello refuses unknown fields, since the listing goes to the model unchanged.
func decodeHello(line []byte, name string) (channel.Listing, error) {
	var hello struct {
		Type     string `json:"type"`
		Protocol int    `json:"protocol"`
		channel.Listing
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&hello)
	switch {
	case hello.Protocol != version:
		err = fmt.Errorf(`its "protocol" must be the number %d`, version)
	case err != nil:
	case hello.Name != name:
		err = fmt.Errorf("it gives the name %.80q, and its table has %q: make them the same", hello.Name, name)
	default:
		err = errors.Join(checkCapabilities(hello.Capabilities), hello.Validate())
	}
	if err != nil {
		return channel.Listing{}, fmt.Errorf("its hello is refused: %w", err)
	}
	return hello.Listing, nil
}

func checkCapabilities(declared []string) error {
	known := []string{canReceive, canSendText, canSendFiles, canApprove}
	for i, capability := range declared {
		if !slices.Contains(known, capability) || slices.Index(declared, capability) < i {
			return fmt.Errorf("the capability %.40q is repeated, or is none of %s", capability, strings.Join(known, ", "))
		}
	}
	if declared == nil {
		return errors.New(`it has no "capabilities"`)
	}
	return nil
}
