// Package tool holds the built-in tools.
//
// A call has two steps. Prepare checks it and works out what it would do,
// changing nothing; the harness then consults the policy and, if need be, the
// user; Run does exactly what was prepared.
package tool

import (
	"context"
	"encoding/json"

	"agent/internal/media"
	"agent/internal/policy"
	"agent/internal/transcript"
)

// Tool is one thing that the model can call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Parallel lets a call run beside its neighbours in a reply that have it too.
	Parallel bool
	// Prepare checks the call's arguments against Schema, and returns what the
	// call would do. Its error is the result that the model gets.
	Prepare func(ctx context.Context, call Call) (*Action, error)
}

// Call is one use of a tool. All but Arguments comes from the harness.
type Call struct {
	Arguments json.RawMessage
	Origin    transcript.Origin
	Anchor    transcript.Anchor
	// Progress, if set, gets the end of the output so far, as valid UTF-8. Its
	// calls come one at a time, at most ten a second, and none after Run returns.
	Progress func(text string)
}

// Action is a prepared call.
type Action struct {
	// Needs lists what the policy must permit.
	Needs   []policy.Access
	Preview transcript.Preview
	// Edit is set when Run changes a file.
	Edit *Edit
	// Polls is set when the call waits for something, so that repeating it is no loop.
	Polls bool
	// Run returns promptly once ctx is done. With an error, a Result's Text is
	// the output so far, and the model gets both.
	Run func(ctx context.Context) (Result, error)
}

// Edit is a change to one file.
type Edit struct {
	// Path is resolved, and relative if it is inside the workspace.
	Path          string
	Created       bool
	Before, After []byte
}

// Result is what a call produced.
type Result struct {
	// Text is valid UTF-8 of at most 50 KiB.
	Text string
	// Media is stored with the result. The model gets what it can take of it.
	Media []media.Attachment
	// Seen is the file whose content the model knows once it has this result.
	Seen transcript.FileVersion
}

// Env is what the tools of one session work with.
type Env struct {
	// Workspace is absolute, with its links resolved.
	Workspace string
	Policy    *policy.Policy
	// OutputDir takes output that is too long for a result. It is created on
	// demand, and reading from it needs no approval.
	OutputDir string
	// Environ is the environment of commands, which holds no key.
	Environ []string
	// Keys are blotted out of what is saved in OutputDir. The longest is first.
	Keys []string
	// Images says whether the model takes images and PDFs.
	Images bool
	// Shows says whether the model can show files on builtin.web.
	Shows bool
	// LastSeen returns the SHA-256 of a file as the model last saw it, or "" if it has
	// not. Where it is nil, the model cannot read, and so may overwrite any file.
	LastSeen func(path string) string
	// PartsSeen, if not nil, returns the Part of each read of a file that the model has had.
	PartsSeen func(path string) []transcript.FilePart
	// Jobs runs commands in the background. Without it none can be.
	Jobs *Jobs
	// SkillDirs holds the Dir of each skill on offer. Reading from one needs no
	// approval, wherever it is.
	SkillDirs []string
}
