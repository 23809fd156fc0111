package guest

import (
	"encoding/json"
	"time"

	"agent/internal/question"
	"agent/internal/transcript"
	"agent/store"
)

// frame is one entry of a transcript, sent as one server-sent event. A visitor sees nothing but frames.
type frame interface{ event() string }

type messageFrame struct {
	ID        string    `json:"id"`
	Direction string    `json:"direction"`
	Text      string    `json:"text"`
	Time      time.Time `json:"ts"`
	RetryKey  string    `json:"client_message_id,omitempty"`
}

type questionFrame struct {
	ID          string            `json:"id"`
	Interaction string            `json:"interaction_id"`
	Question    string            `json:"question"`
	Format      transcript.Format `json:"answer_format"`
	Options     []string          `json:"options"`
	Schema      json.RawMessage   `json:"schema,omitempty"`
	Fields      []question.Field  `json:"fields,omitempty"`
	// Callback is stored as a path. withOrigin completes it, and URL, for the origin of each stream.
	Callback  string    `json:"callback_url,omitempty"`
	URL       string    `json:"url,omitempty"`
	TimeoutAt time.Time `json:"timeout_at"`
	Time      time.Time `json:"ts"`
}

type answeredFrame struct {
	ID          string          `json:"id"`
	Interaction string          `json:"interaction_id"`
	Answer      json.RawMessage `json:"answer"`
	Time        time.Time       `json:"ts"`
	// RetryKey is set if the answer came as a message.
	RetryKey string `json:"client_message_id,omitempty"`
}

// closedFrame ends a question that the visitor has not answered.
type closedFrame struct {
	ID          string    `json:"id"`
	Interaction string    `json:"interaction_id"`
	Time        time.Time `json:"ts"`
}

func (messageFrame) event() string  { return "chat.message" }
func (questionFrame) event() string { return "chat.question" }
func (answeredFrame) event() string { return "chat.answered" }
func (closedFrame) event() string   { return "chat.closed" }

// append adds a frame to a conversation's transcript. The caller holds the conversation's lock.
func (g *guestStore) append(tx *store.GuestTx, conversation string, f frame) {
	data, _ := transcript.JSON(f) // the raw JSON in a frame has already been parsed
	settings := g.options.Settings
	expires := tx.Now.Add(settings.TranscriptTTL)
	tx.Append(conversation, store.Frame{Event: f.event(), Data: data}, settings.TranscriptMaxEntries, expires)
	extendConversation(tx, conversation, expires)
}

func hasFrames(tx *store.GuestTx, conversation string) bool {
	return len(tx.Frames(conversation, 0, 1)) > 0
}

// extendConversation keeps a conversation open to the agent's messages until at least the given time.
func extendConversation(tx *store.GuestTx, conversation string, until time.Time) {
	if until.After(tx.Conversations().Expires(conversation)) {
		tx.Conversations().Put(conversation, true, until)
	}
}

// withOrigin returns a stored frame's data, with an external question's links made absolute for origin.
func withOrigin(stored store.Frame, origin string) any {
	var f questionFrame
	if stored.Event != f.event() || json.Unmarshal(stored.Data, &f) != nil || f.Callback == "" {
		return stored.Data
	}
	f.URL, f.Callback = question.Link(transcript.Question{URL: f.URL, Callback: f.Callback}, origin), origin+f.Callback
	return f
}
