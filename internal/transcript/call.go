package transcript

// Anchor identifies a call by the sequence number of its Assistant record and its position there. A call's own ID
// cannot serve, since providers repeat and omit IDs.
type Anchor struct {
	Seq      uint64 `json:"seq"`
	Position int    `json:"position"`
}

// ToolStart is recorded just before a call runs. After a crash, a call that has no ToolStart is known to have done
// nothing.
type ToolStart struct {
	Anchor Anchor `json:"anchor"`
	Tool   string `json:"tool"`
	Edit   *Edit  `json:"edit,omitempty"`
	// Checkpoint is set for a call that can change files. It names the state of the workspace before the run's
	// first such call.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// Edit records a change to a file, with the earlier content, so that the change can be undone.
type Edit struct {
	Path string `json:"path"`
	// Before is nil when the tool creates the file.
	Before *File `json:"before,omitempty"`
	// After is the new content. It is kept only for a file that the checkpoints may leave out.
	After *File `json:"after,omitempty"`
	// AfterSHA256 is empty when a rewind removes the file.
	AfterSHA256 string `json:"after_sha256"`
	// Withheld says that the earlier content held a key, and so was not kept.
	Withheld bool `json:"withheld,omitempty"`
}

// State is how far a call has come.
type State string

// A ToolResult has one of the states from CallOK on.
const (
	CallPending     State = "pending"
	CallWaiting     State = "waiting" // for an approval or an answer
	CallRunning     State = "running"
	CallOK          State = "ok"
	CallFailed      State = "error"
	CallDenied      State = "denied"  // by the user or by a rule
	CallBlocked     State = "blocked" // nobody could approve it
	CallInterrupted State = "interrupted"
)

// ToolResult answers a call. Text and Files go to the model. Diff and Details are for people.
type ToolResult struct {
	Anchor  Anchor  `json:"anchor"`
	Tool    string  `json:"tool"`
	State   State   `json:"state"`
	Text    string  `json:"text"`
	Files   []File  `json:"files,omitempty"`
	Diff    string  `json:"diff,omitempty"`
	Details Details `json:"details,omitzero"`
	// Instructions are the AGENTS.md files of the folders that this call was the first to touch. They go to the
	// model too.
	Instructions []Instructions `json:"instructions,omitempty"`
	Seen         FileVersion    `json:"seen,omitzero"`
	// Checkpoint names the state of the workspace after a call that can change files.
	Checkpoint string `json:"checkpoint,omitempty"`
}

// FileVersion identifies the content of a file that the model has read or written.
type FileVersion struct {
	Path string `json:"path"`
	// SHA256 is the digest of the leading lines that the model has seen. It is empty if a read did not extend
	// them.
	SHA256 string `json:"sha256,omitempty"`
	// Part is set by a read that did not show the whole file.
	Part FilePart `json:"part,omitzero"`
}

// FilePart is a range of lines, each shown in full, of the file whose digest is SHA256.
type FilePart struct {
	SHA256 string `json:"sha256"`
	First  int    `json:"first"`
	Last   int    `json:"last"`
	// AfterLongLine is set if the line before First was too long to be shown in full.
	AfterLongLine bool `json:"after_long_line,omitempty"`
	// CutToFit is set, and the range is empty, if the read's result was later cut to fit the context window.
	CutToFit bool `json:"-"`
}

// Instructions is the text of an AGENTS.md.
type Instructions struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

func (ToolStart) Type() string  { return "tool_start" }
func (ToolResult) Type() string { return "tool_result" }
