package transcript

import "encoding/json"

// Source says where a message came from.
type Source string

// The sources of a message.
const (
	FromTerminal Source = "terminal"
	FromScript   Source = "script"
	FromBrowser  Source = "browser"
	// FromVisitor is someone outside, whom a connector reaches.
	FromVisitor Source = "visitor"
)

// File refers to bytes that the store keeps beside the records.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
	SHA256    string `json:"sha256"`
	// ModelCopy is the smaller file that a model gets in this one's place.
	ModelCopy *File `json:"model_copy,omitempty"`
}

// User is a message entering the conversation. It starts a run, which has the
// message's ID and ends with a Result.
type User struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Files  []File `json:"files,omitempty"`
	Source Source `json:"source"`
	// Key is the sender's retry key.
	Key string `json:"key,omitempty"`
	// Uploads are the IDs that the files were staged under, by which a retry is known.
	Uploads []string `json:"uploads,omitempty"`
	// Steers lets a queued message join the run at its next tool boundary.
	Steers bool `json:"steers,omitempty"`
	// Shell says that Text is "!" and a command, which is run with no model.
	Shell bool `json:"shell,omitempty"`
	// Planning says that the message entered while the session was read-only.
	Planning bool `json:"planning,omitempty"`
	// Profile is the first profile other than build that the session ran under. It
	// holds in later processes too, unless a Setting or a flag names another.
	Profile string `json:"profile,omitempty"`
}

// Steer is a queued message that enters the conversation within another's run.
type Steer User

// Queued is a message admitted while the session was busy. It leaves the queue
// with the User, the Steer or the Withdrawn that has its ID.
type Queued User

// Withdrawn takes a message out of the queue without running it.
type Withdrawn struct {
	ID string `json:"id"`
}

// Assistant is one reply of the model. Its calls are recorded before any runs.
type Assistant struct {
	// Model is the PROVIDER/MODEL that wrote the reply, and the only one that
	// gets its reasoning back.
	Model     string      `json:"model,omitempty"`
	Text      string      `json:"text"`
	Reasoning []Reasoning `json:"reasoning,omitempty"`
	Calls     []Call      `json:"calls,omitempty"`
	Usage     Usage       `json:"usage,omitzero"`
	Context   Context     `json:"context,omitzero"`
	// Interrupted marks the part of a reply that arrived before its run ended.
	Interrupted bool `json:"interrupted,omitempty"`
	// Truncated marks a reply that ran into the model's output limit.
	Truncated bool `json:"truncated,omitempty"`
	// Withheld keeps the reply out of later requests, so that the model does not imitate it.
	Withheld bool `json:"withheld,omitempty"`
	// ByUser marks the call that carries out a User's Shell, which no model made.
	ByUser bool `json:"by_user,omitempty"`
}

// Reasoning is one block of a model's thinking.
type Reasoning struct {
	Text string `json:"text,omitempty"`
	// Data is what the provider needs back with the block, in its adapter's shape.
	Data json.RawMessage `json:"data,omitempty"`
}

// Call is the model's request to run a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments is always a JSON object, and empty when Invalid is set.
	Arguments json.RawMessage `json:"arguments"`
	// Invalid says why the call, as the model wrote it, cannot run.
	Invalid string `json:"invalid,omitempty"`
	// Data is what the provider needs back with the call, in its adapter's shape.
	Data json.RawMessage `json:"data,omitempty"`
	// Display is for people, and never goes to the model.
	Display Display `json:"display,omitzero"`
}

func (User) Type() string      { return "user" }
func (Queued) Type() string    { return "queued" }
func (Withdrawn) Type() string { return "withdrawn" }
func (Assistant) Type() string { return "assistant" }
func (Steer) Type() string     { return "steer" }
