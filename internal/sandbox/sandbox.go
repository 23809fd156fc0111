// Package sandbox limits what a command can read, write and reach.
package sandbox

import (
	"context"
	"errors"
	"net/http"
	"os"
	"syscall"

	"agent/internal/sandbox/network"
)

// Mechanism names the system's means of confining a command.
type Mechanism string

// The mechanisms. None means that this machine has no sandbox.
const (
	None       Mechanism = ""
	Bubblewrap Mechanism = "bubblewrap"
	Landlock   Mechanism = "Landlock"
	Seatbelt   Mechanism = "Seatbelt"
)

// Support is the result of the self-test.
type Support struct {
	Mechanism Mechanism
	// Gaps says what the mechanism cannot prevent on this machine, in full sentences.
	Gaps []string
	// Reason says why there is no mechanism, or why a better one was passed over.
	Reason string
}

// Probe finds the best mechanism that passes the self-test. The first call runs commands, and later calls return its
// result.
func Probe() Support { return Support{Reason: "this system has no sandbox"} }

// Options describes a session's sandbox. All paths are absolute, and need not exist.
type Options struct {
	// Workspace and the Writable folders are what commands may change, besides a temporary folder and toolchains' caches.
	Workspace string
	Writable  []string
	// Hidden lists files and folders that commands can neither read nor change, such as the agent's own. Well-known
	// credentials in the home folder are always hidden.
	Hidden []string
	// Readable lists files and folders inside Hidden ones that commands may read all the same.
	Readable []string
	// Protected lists files and folders that commands can read but not change. Git's hooks and config, .agent/config.toml,
	// .mcp.json and .claude are always protected. It is called for each command that may write, and may be nil.
	Protected func() []string
	// Hides and Protects report whether a file or folder in the Workspace or a Writable folder is hidden or protected.
	// Each path is asked about once, so their answers must not change. They may be nil.
	Hides, Protects func(path string) bool
	// Environ is the user's environment, which locates the home folder and toolchains' caches.
	Environ []string
	// KeepDir receives what is removed when a protected path is put back. It is created when it is needed.
	KeepDir string
	// Handler answers commands' requests for network.AgentHost, and Forbidden reports the ports of this machine that no
	// command may reach. They may be nil.
	Handler   http.Handler
	Forbidden func(port int) bool
}

// Session is the sandbox of one session. Its methods may be called concurrently.
type Session struct{}

// New returns a session's sandbox. It costs nothing until the first command starts. The caller must call Close.
func New(Options) *Session { return &Session{} }

// TempDir returns the commands' temporary folder, which has the same path outside the sandbox. It is "" until the
// first command has started.
func (s *Session) TempDir() string { return "" }

// Close kills the session's commands and removes its temporary folder.
func (s *Session) Close() error { return nil }

// Command is a program to run in the sandbox.
type Command struct {
	// Args is the program and its arguments. A program without a slash is looked up in the agent's PATH.
	Args []string
	Dir  string
	// Env is the command's environment. The sandbox adds the temporary folder and the proxy.
	Env []string
	// A nil file is the null device. The caller may close the files once Start has returned.
	Stdin, Stdout, Stderr *os.File
	// ReadOnly limits writing to the session's temporary folder.
	ReadOnly bool
	// Job says that the command runs in the background, while the user may be working in the same folders.
	Job bool
	// AllowHost decides whether the command may reach host:port. Its error is shown to the command. Nil refuses every host.
	AllowHost network.AllowFunc
	// OnServers is called when the ports that the command listens on change. It may be nil.
	OnServers func([]network.Server)
}

// Start starts a command in a process session of its own. When ctx is done, its processes get SIGTERM, and half a
// second later SIGKILL. The caller must call Wait and then Finish.
func (s *Session) Start(context.Context, Command) (*Process, error) {
	return nil, errors.New(Probe().Reason)
}

// Unconfined runs change, which may alter protected paths with the user's approval, as an edit or a command outside the
// sandbox does. What it alters is not blamed on a job that runs meanwhile, and so is not put back.
func (s *Session) Unconfined(change func()) { change() }

// Process is a command that has started.
type Process struct{}

// Exit says how a command ended: by Signal, or with Code if Signal is zero.
type Exit struct {
	Code   int
	Signal syscall.Signal
}

// Signal sends a signal to all of the command's processes.
func (p *Process) Signal(syscall.Signal) {}

// Servers returns the ports that the command listens on now.
func (p *Process) Servers() []network.Server { return nil }

// Wait waits for the command's first process to end. An error means that the sandbox itself has gone.
func (p *Process) Wait() (Exit, error) { return Exit{}, nil }

// Finish kills the processes that remain, puts back the protected paths that were changed, and reports both.
func (p *Process) Finish() Report { return Report{} }

// Report says what the sandbox did about one command.
type Report struct {
	// Leftovers says that Finish found processes to kill.
	Leftovers bool
	// PutBack has a sentence for each protected path that was changed. Show these even if the command succeeded.
	PutBack []string
	// Refused lists the hosts and sockets that the command was not allowed to reach.
	Refused []string
}

// Explain returns sentences that say how the sandbox probably made a command fail, given the command's output. It
// returns "" if nothing points to the sandbox.
func (r Report) Explain(string) string { return "" }
