// Package harness carries out one run: ask the model, run its tools, repeat.
//
// A run keeps no state that matters outside the journal. Each request is built
// from the records, each step is committed before the next begins, and readers
// learn of it from the store. So the harness knows no screen, and the same code
// ends a run that was interrupted and one whose process died.
//
// The loop is in run.go. A round adds notes for the model (notes.go), builds a
// request (request.go), gets a reply (reply.go), and takes each of the reply's
// calls through pipeline.go. That judges the call (approval.go) and decides where a
// command runs (confine.go). When a request outgrows the model's context window,
// window.go chooses between summarising it (compact.go) and cutting it (cut.go).
//
// "The window" means the records that go into the next request: the last
// compaction's summary and everything after it.
package harness

import (
	"context"
	"net/http"
	"time"

	"agent/internal/browser"
	"agent/internal/channel"
	"agent/internal/checkpoint"
	"agent/internal/config"
	"agent/internal/hook"
	"agent/internal/model"
	"agent/internal/policy"
	"agent/internal/project"
	"agent/internal/schema"
	"agent/internal/tool"
	"agent/internal/tool/mcp"
	"agent/internal/transcript"
	"agent/store"
)

// Agent holds the model, the profile, the workspace and the rules that runs use.
// Runs do not change it, so sessions can share one.
type Agent struct {
	// Command, if set, is a program that answers each message instead of the model.
	Command []string

	Model model.Model
	// Name is the model's PROVIDER/MODEL.
	Name          string
	Effort        string
	ContextWindow int
	// ServerWindow, if not nil, is called before each request and returns the size of the context window
	// that the server really has, which overrides ContextWindow. Zero means unknown.
	ServerWindow func(context.Context) int
	Price        config.Price
	// Priced says that Price is known. A known price may be zero.
	Priced bool
	// Images says whether the model takes images and PDFs.
	Images bool

	Profile policy.Profile
	// Profiles are the profiles that a subagent can be given. Switch returns the Agent for a subagent
	// whose profile names another model or effort.
	Profiles policy.Profiles
	Switch   func(transcript.Setting) (*Agent, error)
	// ProfileProblems says which agent files could not be read.
	ProfileProblems []error
	// Sibling, if not nil, returns the model that a profile's ClaudeModel means in a session of the model current.
	Sibling func(current, claudeModel string) string

	// ConfigDir has the user's own instructions and skills.
	ConfigDir string
	// Home has those that the user keeps for other agents.
	Home project.Home
	Jobs *tool.Jobs
	// Hooks is nil if there are none.
	Hooks *hook.Runner
	// Sandboxes is nil if commands cannot be confined.
	Sandboxes *Sandboxes
	// Browser, if not nil, returns the browser for screenshots, or why there is none. It needs Sandboxes.
	Browser func() (*browser.Browser, error)
	// MCP, if not nil, returns the MCP servers' current tools, and an error for each server that has a problem.
	MCP func(context.Context, tool.Env) ([]tool.Tool, []error)
	// Servers, if not nil, returns the MCP servers, for the resources that a message names.
	Servers func() *mcp.Servers
	// ConnectorProblems, if not nil, returns an error for each connector that has a problem.
	ConnectorProblems func() []error

	// Workspace is absolute, with its links resolved.
	Workspace string
	// AddedFolders count as a part of the workspace. The model is told of them, and Policy has them.
	AddedFolders []string
	// Environ is the environment of tools' commands.
	Environ []string
	Policy  *policy.Policy
	// Saved, if not nil, returns the allow rules that the user has saved for the workspace so far.
	Saved func() ([]string, error)
	// Yes approves whatever the policy does not deny.
	Yes bool
	// MaxRounds limits the number of the model's replies in a run. Zero means no limit.
	MaxRounds int
	Budget    Budget
	// AppendPrompt ends the main agent's system prompt.
	AppendPrompt string
	// OutputSchema, if not nil, is what the main agent's answer must fit.
	OutputSchema *schema.Schema
	// RetryWait is the wait before a first retry, and scales the later waits. Zero means half a second.
	RetryWait time.Duration
}

// Turn is one message to run, with the callbacks through which the run reaches its host.
type Turn struct {
	Session *store.Session
	// Start is the message's User record, already committed.
	Start transcript.Event
	Scope Scope
	// Checkpoints, if not nil, stores the states of the workspace around the calls that can change files.
	Checkpoints *checkpoint.Store
	// Approve records a request for approval and waits for the decision. Nil, or the error tool.ErrNobody, means that nobody is there to decide.
	// checkRules reports why rules that the user has edited cannot take the place of the request's Grants.
	Approve func(ctx context.Context, actor string, request transcript.Approval, checkRules func(edited []string) error) (transcript.Decision, error)
	// Ask records a question and waits for the answer. Nil means that nobody is there to answer.
	Ask tool.Asker
	// Connectors, if not nil, returns the connectors that can be reached now.
	Connectors func(context.Context) []channel.Connector
	// Params are the parameters of the link that the sender came by. Only an Agent's Command gets them.
	Params map[string]string
	// Terminal says that a TUI shows the session.
	Terminal bool
	// Mode, if not nil, returns the current mode. It is called for each tool call, since the user can
	// change the mode during the run.
	Mode func() policy.Mode
	// ModeCanChange says that the user can change the mode while an approval is open, in a terminal or on the page.
	ModeCanChange bool
	// InTerminal says that a TUI or an editor runs the session for the user, whether or not it shows it. Commands that only
	// read then run unasked in the read-only sandbox.
	InTerminal bool
	// PlansRefuseCommands makes plan mode refuse commands, instead of running them in the read-only sandbox.
	PlansRefuseCommands bool
	// Deliveries serves the requests of `agent send --deliver` from inside the sandbox. It may be nil.
	Deliveries http.Handler
	// Steer, if not nil, commits the queued messages that may join the run.
	Steer func() error
	// Leaving, if not nil, ends when the run is to be handed to another process. Run then returns ErrSuspended.
	Leaving context.Context
	// Resumed says that the run was suspended in another process, which has done all that comes before the first request.
	Resumed bool
}

// Scope is what the runs of one session may know and reach. The host decides it when it opens
// the session. The zero Scope sets no limit. Tools and instructions come from the Agent's Profile.
type Scope struct {
	// Prompt is added to the main agent's system prompt.
	Prompt string
	// HideUserState keeps the user's own affairs out of the run: the git status, the
	// permission rules, the files that a message names with @, and connectors' problems.
	HideUserState bool
	// Conversation, if set, is the only place where the run can send a message or ask a
	// question. The run then has no built-in channel.
	Conversation channel.Address
}
