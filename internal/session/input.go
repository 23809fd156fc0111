package session

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"agent/internal/media"
	"agent/internal/transcript"
)

// The most bytes in a message's text, and in a retry key.
const (
	MaxPrompt = 4 << 20
	MaxKey    = 256
)

// CheckContent refuses a message or a delivery that is empty or past a limit.
func CheckContent(text, key string, files []media.File, limits media.Limits) error {
	if len(key) > MaxKey {
		return Errorf(BadRequest, "a retry key has at most %d bytes", MaxKey)
	}
	return cmp.Or(CheckText(text, len(files) > 0), limits.Check(files))
}

// CheckText refuses a text that is too long, or that is empty and comes with no file.
func CheckText(text string, hasFiles bool) error {
	switch {
	case len(text) > MaxPrompt:
		return Errorf(TooLarge, "the text is larger than %s: put it in a file and name that", media.Size(MaxPrompt))
	case strings.TrimSpace(text) == "" && !hasFiles:
		return Errorf(BadRequest, "there is nothing to send: give some text or a file")
	}
	return nil
}

// Say sends a message that was typed at the terminal, with the draft's files, and clears the draft.
// A text that starts with the /NAME of a SlashCommand is replaced by that command's message.
type Say struct {
	inProcess[None]
	Text string
	// Steers makes the message join a run in progress at its next tool call.
	// Otherwise the message waits in the queue for the run's end.
	Steers bool
}

// Shell is Say for a !command, which needs no approval. Its output enters the conversation.
type Shell struct {
	inProcess[None]
	Command string
}

// Submit sends a message from a script, the page or a visitor. The message is
// committed and then run or, if the session is busy, queued. A slash command is replaced as in Say.
type Submit struct {
	fromPeer[Receipt]
	Text   string            `json:"text"`
	Files  []media.File      `json:"files,omitempty"`
	Source transcript.Source `json:"source"`
	// Uploads are the IDs of staged files, which follow Files.
	Uploads UploadIDs `json:"uploads,omitempty"`
	// Key is a retry key. A second message with the same key and content gets the first one's receipt.
	Key string `json:"key,omitempty"`
	// Params are a visitor's link parameters.
	Params map[string]string `json:"params,omitempty"`
	// Flags names the sender's flags that choose a model or rules. Set it only when another
	// process owns the session: that process cannot honour the flags, so it refuses the message.
	Flags []string `json:"flags,omitempty"`
}

// WithKey makes the command safe to repeat. The host calls it before forwarding.
func (c Submit) WithKey() Submit {
	c.Key = cmp.Or(c.Key, transcript.NewID())
	return c
}

// Receipt acknowledges a message, which is on disk.
type Receipt struct {
	MessageID string `json:"message_id"`
	// Seq is the number of the message's first record.
	Seq uint64 `json:"seq"`
}

// UploadIDs is a list of staged files. It is short in any request that can succeed.
type UploadIDs []string

// UnmarshalJSON refuses a long list unread, since millions of short IDs take far more memory than their JSON.
func (ids *UploadIDs) UnmarshalJSON(data []byte) error {
	if len(data) > 16<<10 {
		return errors.New("it names far more uploads than a message can have")
	}
	return json.Unmarshal(data, (*[]string)(ids))
}

// Await calls Each with the events of one message and of its run, and returns the
// run's result, which Each does not get. It can fail with ErrOrphaned.
type Await struct {
	inProcess[transcript.Result]
	Receipt Receipt
	Each    func(transcript.Event) error
}

// Deliver commits a script's text and files to builtin.web, and returns the delivery's record.
type Deliver struct {
	fromPeer[transcript.Event]
	Text  string       `json:"text"`
	Files []media.File `json:"files,omitempty"`
	// Key is a retry key, as in Submit.
	Key string `json:"key,omitempty"`
}

// WithKey makes the command safe to repeat. The host calls it before forwarding.
func (c Deliver) WithKey() Deliver {
	c.Key = cmp.Or(c.Key, transcript.NewID())
	return c
}

// Stop with no MessageID interrupts the run, keeps the reply so far and, unless the
// session is a visitor's, pauses the queue. With a MessageID it ends that message
// alone, whether it is running or queued. A message that has ended is no error.
type Stop struct {
	fromPeer[None]
	MessageID string `json:"message_id,omitempty"`
	// Failure makes the run fail with this error, instead of being interrupted.
	Failure   string               `json:"failure,omitempty"`
	ErrorCode transcript.ErrorCode `json:"error_code,omitempty"`
}

// Resume lets a paused queue run.
type Resume struct{ fromAnyClient[None] }

// Withdraw takes a message out of the queue.
type Withdraw struct {
	fromAnyClient[None]
	MessageID string `json:"message_id"`
}

// Requeue moves a message that was typed at the terminal to the back of the queue, with a new Steers.
type Requeue struct {
	inProcess[None]
	MessageID string
	Steers    bool
}

// TakeBack moves a message that was typed at the terminal from the queue into the draft.
// It replaces the draft's text, adds to the draft's files, and returns the new text.
type TakeBack struct {
	inProcess[string]
	MessageID string
}

// Decide answers the open approval that has this ID. The first answer wins.
type Decide struct {
	fromApprover[None]
	ApprovalID string            `json:"approval_id"`
	Choice     transcript.Choice `json:"decision"`
	// Message tells the model why a call was denied.
	Message string `json:"message"`
	// Rules, if there are any, are granted instead of the approval's. They must allow the call, and any
	// that the call can do without is left out.
	Rules []string `json:"rules,omitempty"`
}

// AllowByMode answers an open approval by changing to one of its Modes, which counts at once.
type AllowByMode struct {
	inProcess[None]
	ApprovalID string
	Mode       Mode
	// Remember is as in SetMode.
	Remember bool
}

// Answer answers the open question, which it names by ID or, for an external question, by
// callback. The first valid answer wins. An invalid one is a BadRequest that says what is
// wrong, and an answer to a question that has closed is a Conflict.
type Answer struct {
	fromPeer[None]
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

// DropQuestion ends the open question with no answer. The model gets Reason as the call's error.
type DropQuestion struct {
	inProcess[None]
	QuestionID, Reason string
}

// CallbackPrefix starts the path that answers an external question.
const CallbackPrefix = "/callback/"

// Callback is the path that answers an external question.
func Callback(sessionID, ticket string) string { return CallbackPrefix + sessionID + "/" + ticket }

// IsOpen reports whether the approval or the question with this ID still waits for its answer.
type IsOpen struct {
	inProcess[bool]
	ID string
}

// Note records in a visitor's session something that happened in the conversation outside
// that session's runs. It starts no run. If it is forwarded twice, it is recorded twice.
type Note struct {
	fromPeer[None]
	// Text is for the user, and ForModel for the model that answers the visitor.
	Text     string `json:"text"`
	ForModel string `json:"for_model,omitempty"`
	// Sent is a message that the visitor gets. It takes the place of ForModel.
	Sent string `json:"sent,omitempty"`
}
