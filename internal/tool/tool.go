// Package tool holds the built-in tools, and the types that every tool implements.
//
// A call has two steps. Prepare checks the arguments and works out what the call
// would do, without changing anything. The harness then consults the policy and, if
// necessary, the user. Run does exactly what was prepared. Tools know nothing of approvals.
//
// A tool declares its Effects, which modes judge, and its Card, which says how its calls
// are shown. Its Result has text for the model and Details for people, so that no view
// needs to know the tool's name or to parse the text.
//
// To add a tool, write its constructor in a file of its own (todo.go is a short example),
// describe it to the model in assets/prompts/tools/NAME.md, and list it in BuiltIn.
package tool

import (
	"cmp"
	"context"
	"encoding/json"

	"agent/internal/browser"
	"agent/internal/channel"
	"agent/internal/media"
	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/transcript"
)

// Effects is the set of things that a tool may do. A tool that declares none is assumed to change anything.
type Effects uint8

// The effects that a tool can declare.
const (
	Reads   Effects = 1 << iota // reads files, data that a server holds, or the session's own state
	Writes                      // changes files, or data that a server holds
	Runs                        // starts commands
	Network                     // contacts another host
	Sends                       // uses the session's channels to people, which a subagent may not
)

// Has reports whether e includes any of effects.
func (e Effects) Has(effects Effects) bool { return e&effects != 0 }

// ReadOnly reports whether a tool with these effects changes nothing outside its session, and so may run in plan
// mode. A tool has to declare Reads for that, so one whose author forgot its effects is refused there.
func (e Effects) ReadOnly() bool { return e.Has(Reads) && !e.Has(Writes|Runs) }

// Tool is one thing that the model can call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage
	Effects     Effects
	// Parallel lets a call run at the same time as adjacent calls of other Parallel tools.
	// It concerns scheduling only, and says nothing about what the tool may change.
	Parallel bool
	// Card says how the tool's calls are shown. The zero value is a plain card.
	Card transcript.Display
	// Subject, if set, replaces the default of transcript.Call.Subject. The arguments
	// have not been validated.
	Subject func(arguments json.RawMessage) string
	// Prepare checks the call's arguments against Schema, and returns what the
	// call would do. Its error is the result that the model gets.
	Prepare func(ctx context.Context, call Call) (*Action, error)
}

// Display returns what is recorded for people with a call of t. Keys must already have
// been concealed in the arguments, since a shortened subject could keep a part of one.
func (t Tool) Display(arguments json.RawMessage) transcript.Display {
	display := t.Card
	display.Kind = cmp.Or(display.Kind, transcript.PlainCard)
	if t.Subject != nil {
		display.Subject = t.Subject(arguments)
	}
	return display
}

// Call is one use of a tool. Arguments comes from the model, and the other fields from the harness.
type Call struct {
	Arguments json.RawMessage
	Origin    transcript.Origin
	Anchor    transcript.Anchor
	// Progress, if set, receives the end of the output so far, as valid UTF-8. It is never called concurrently,
	// more than ten times a second, or after Run has returned.
	Progress func(text string)
}

// Action is a prepared call.
type Action struct {
	// Needs lists what the policy must permit.
	Needs   []policy.Access
	Preview transcript.Preview
	// Edit is set when Run changes a file.
	Edit *Edit
	// Command is set when Run starts a command.
	Command *Command
	// Page is set when Run opens a page in a browser.
	Page *Page
	// Polls is set if the call waits for something to change, so repeating it does not count as a loop.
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
	// Text is for the model. It is valid UTF-8 of at most 50 KiB.
	Text string
	// Details is for people. It is recorded even if Run fails.
	Details transcript.Details
	// Media is stored with the result. The model gets what it can take of it.
	Media []media.Attachment
	// Seen identifies the file content that the model knows once it has this result.
	Seen transcript.FileVersion
}

// Env is what the tools of one session work with.
type Env struct {
	// Workspace is absolute, with its links resolved.
	Workspace string
	// AddedFolders count as a part of the workspace, and have the same form.
	AddedFolders []string
	Policy       *policy.Policy
	// OutputDir is where output that is too long for a result is saved. It is created on demand, and reading from
	// it needs no approval.
	OutputDir string
	// Environ is the environment of commands, which holds no key.
	Environ []string
	// Keys are replaced with stars in the output that is saved. They are sorted longest first.
	Keys []string
	// Images says whether the model takes images and PDFs.
	Images bool
	// Shows says whether the model can show files on builtin.web.
	Shows bool
	// LastSeen returns the SHA-256 of a file as the model last saw it, or "" if it has not seen the file. If
	// LastSeen is nil, the model has no read tool, and so may overwrite any file.
	LastSeen func(path string) string
	// PartsSeen, if not nil, returns the Part of each read of a file that the model has had.
	PartsSeen func(path string) []transcript.FilePart
	// Jobs runs commands in the background. If it is nil, background commands are refused.
	Jobs *Jobs
	// Browser takes screenshots. If it is nil, there is no screenshot tool.
	Browser *browser.Browser
	// Skills are the skills on offer. Reading from a skill's folder needs no approval.
	Skills []project.Skill
	// Channels takes messages and questions to people.
	Channels *channel.Dispatcher
	// Ask is nil if nobody is there to answer a question.
	Ask Asker
	// AskForServer puts an MCP server's question to the user. It is nil in a visitor's session.
	AskForServer Asker
	// AsksOnChannels lets a question go to a conversation other than the session's own.
	AsksOnChannels bool
	// Delegate runs a subagent, which may have any of Profiles, and returns its last reply. If it is nil, there is
	// no task tool.
	Delegate func(ctx context.Context, task transcript.Task) (report string, err error)
	Profiles policy.Profiles
}
