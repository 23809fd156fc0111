package transcript

import "encoding/json"

// Source says where a message came from.
type Source string

// The sources of a message.
const (
	FromTerminal Source = "terminal"
	FromScript   Source = "script"
	FromBrowser  Source = "browser"
	FromEditor   Source = "editor"
	// FromVisitor is a person other than the user, who writes through a connector.
	FromVisitor Source = "visitor"
)

// File refers to bytes that the store keeps beside the records.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"media_type"`
	Size      int64  `json:"size"`
	SHA256    string `json:"sha256"`
	// ModelCopy is a smaller version of the file, which the model gets instead.
	ModelCopy *File `json:"model_copy,omitempty"`
}

// User is a message entering the conversation. It starts a run, which has the
// message's ID and ends with a Result.
type User struct {
	ID     string `json:"id"`
	Text   string `json:"text"`
	Files  []File `json:"files,omitempty"`
	Source Source `json:"source"`
	// Key is the sender's idempotency key: a message that is sent again with the same key runs once.
	Key string `json:"key,omitempty"`
	// Uploads are the IDs under which the files were uploaded. They identify a retry of the same message.
	Uploads []string `json:"uploads,omitempty"`
	// Steers lets a queued message join the current run once the calls in progress have ended.
	Steers bool `json:"steers,omitempty"`
	// Shell says that Text is "!" and a command, which is run with no model.
	Shell bool `json:"shell,omitempty"`
	// Planning says that the message entered while the session was read-only.
	Planning bool `json:"planning,omitempty"`
	// ReadOnlyCommands says that plan mode ran commands in the read-only sandbox, and did not refuse them.
	ReadOnlyCommands bool `json:"read_only_commands,omitempty"`
	// Profile is the first profile other than build that the session ran under. It also applies when the session
	// is resumed, unless a Setting or a flag names another.
	Profile string `json:"profile,omitempty"`
	// Slash is set if Text is the message of a slash command.
	Slash *Slash `json:"slash,omitempty"`
}

// Slash is the use of a slash command that a message came from.
type Slash struct {
	// Typed is the /NAME and the arguments.
	Typed string `json:"typed"`
	// Skill is the name of the skill whose instructions the message holds, if it holds any.
	Skill string `json:"skill,omitempty"`
	// Shell has the commands to run before the model is asked. Each is judged as a call of the model's is.
	Shell []string `json:"shell,omitempty"`
	// Review marks the built-in /review, whose run can only read and is given the changes that Typed names.
	Review bool `json:"review,omitempty"`
}

// IsReview reports whether the message is that of the built-in /review.
func (u User) IsReview() bool { return u.Slash != nil && u.Slash.Review }

// Typed returns the text as its sender wrote it.
func (u User) Typed() string {
	if u.Slash != nil {
		return u.Slash.Typed
	}
	return u.Text
}

// Steer is a queued message that has joined the run of an earlier message.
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
	// Model is the PROVIDER/MODEL that wrote the reply. The reply's reasoning is sent back to that model only.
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
	// ByUser marks a reply that no model wrote. Its one call runs the user's !command.
	ByUser bool `json:"by_user,omitempty"`
	// OfSlash says that the command of a ByUser reply is one of a Slash, and was not typed.
	OfSlash bool `json:"of_slash,omitempty"`
}

// Reasoning is one block of a model's thinking.
type Reasoning struct {
	Text string `json:"text,omitempty"`
	// Data is what the provider needs back with the block. Only its adapter knows the format.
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
	// Data is what the provider needs back with the call. Only its adapter knows the format.
	Data json.RawMessage `json:"data,omitempty"`
	// Display is for people, and never goes to the model.
	Display Display `json:"display,omitzero"`
}

func (User) Type() string      { return "user" }
func (Queued) Type() string    { return "queued" }
func (Withdrawn) Type() string { return "withdrawn" }
func (Assistant) Type() string { return "assistant" }
func (Steer) Type() string     { return "steer" }
