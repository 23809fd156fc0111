package wire

import (
	"encoding/json"
	"errors"

	"agent/internal/media"
	"agent/internal/transcript"
)

// Message is a prompt for a session.
type Message struct {
	Text   string            `json:"text"`
	Files  []media.File      `json:"files,omitempty"`
	Source transcript.Source `json:"source"`
	// Uploads are the IDs of staged files, which follow Files.
	Uploads UploadIDs `json:"uploads,omitempty"`
	// Key is a retry key: the same key and content is admitted once.
	Key string `json:"key,omitempty"`
	// Params are a visitor's link parameters.
	Params map[string]string `json:"params,omitempty"`
	// Flags names the sender's flags that choose a model or rules. Another
	// process cannot honour them, and so refuses the message.
	Flags []string `json:"flags,omitempty"`
}

// Receipt acknowledges a Message, which is on disk.
type Receipt struct {
	MessageID string `json:"message_id"`
	// Seq is the message's first record.
	Seq uint64 `json:"seq"`
}

// Parcel is what a script delivers to builtin.web.
type Parcel struct {
	Text  string       `json:"text"`
	Files []media.File `json:"files,omitempty"`
	Key   string       `json:"key,omitempty"`
}

// Stop ends a message's run, or takes it out of the queue.
type Stop struct {
	// MessageID is empty for whichever message is running.
	MessageID string `json:"message_id,omitempty"`
	// Failure makes the run fail with this error, instead of being interrupted.
	Failure   string               `json:"failure,omitempty"`
	ErrorCode transcript.ErrorCode `json:"error_code,omitempty"`
}

// Reply answers a question, which it names by its ID or, for an external one, by its callback.
type Reply struct {
	QuestionID string            `json:"question_id,omitempty"`
	Callback   string            `json:"callback,omitempty"`
	Answer     json.RawMessage   `json:"answer"`
	Source     transcript.Source `json:"source"`
	// Channel is the connector that the answer came by, which must be the one that asked.
	Channel string `json:"channel,omitempty"`
	// LastTry makes an invalid answer end the question, which otherwise stays open.
	LastTry bool `json:"last_try,omitempty"`
	// Left ends the question with no answer, because the visitor has left the conversation.
	Left bool `json:"left,omitempty"`
}

// Note tells a visitor's session of something that happened in its conversation, outside its own runs.
type Note struct {
	// Text is for the user, and ForModel for the model that answers the visitor.
	Text     string `json:"text"`
	ForModel string `json:"for_model,omitempty"`
	// Sent is a message that the visitor gets. It takes the place of ForModel.
	Sent string `json:"sent,omitempty"`
}

// Uploads names staged files.
type Uploads struct {
	Uploads UploadIDs `json:"uploads"`
}

// UploadIDs is a list that is short in any request that can succeed.
type UploadIDs []string

// UnmarshalJSON refuses a long list unread, since millions of short IDs take many times their bytes.
func (ids *UploadIDs) UnmarshalJSON(data []byte) error {
	if len(data) > 16<<10 {
		return errors.New("it names far more uploads than a message can have")
	}
	return json.Unmarshal(data, (*[]string)(ids))
}

// Change is a change to a session's description. Nil leaves a field as it is.
type Change struct {
	Title   *string `json:"title,omitempty"`
	Trashed *bool   `json:"trashed,omitempty"`
}

// Invite asks a running process for a way into its companion.
type Invite struct {
	// Port is the port to open, or zero for the configured one or any.
	Port    int    `json:"port,omitempty"`
	Session string `json:"session,omitempty"`
}

// Links answers an Invite.
type Links struct {
	// URL holds the token, and is for the user's eyes.
	URL string `json:"url"`
	// Launch holds a single-use code instead, and is for a browser's command line.
	Launch string `json:"launch"`
}
