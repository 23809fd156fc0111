package session

import (
	"slices"
	"strings"
	"time"
)

// The commands in this file are about the session's workspace, as this process has it.

// ReadPaths lists up to Limit of the workspace's files that the session's rules let it see.
type ReadPaths struct {
	inProcess[Paths]
	Limit int
}

// Paths is a list of files, relative to the workspace.
type Paths struct {
	Paths []string
	// Complete is false if the list was cut short.
	Complete bool
}

// ReadSlashCommands lists the messages that the user can send as /NAME ARGUMENTS. To send one,
// give that very text to Say or Submit. A visitor's session has none.
type ReadSlashCommands struct{ inProcess[SlashCommands] }

// SlashCommands are the commands, sorted by name, and what is wrong with the files that could not be read.
type SlashCommands struct {
	List     []SlashCommand
	Problems []error
}

// SlashCommand describes a message that the user sends with /NAME.
type SlashCommand struct {
	// Name is one word, without the slash.
	Name        string `json:"name"`
	Description string `json:"description"`
	// Hint names the arguments, such as "[FILE]". It may be empty.
	Hint string `json:"hint,omitempty"`
}

// MatchSlash returns those of the commands' names that a typed name may mean. The folders before a name, as in
// git:commit, may be left out, and the "prompts:" that Codex puts before one may be added.
func MatchSlash(names []string, typed string) []string {
	for _, exact := range []string{typed, strings.TrimPrefix(typed, "prompts:")} {
		if slices.Contains(names, exact) {
			return []string{exact}
		}
	}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, ":"+typed) })
}

// ReadJobs lists the session's background commands, oldest first. It does not wait for the disk.
type ReadJobs struct{ inProcess[[]Job] }

// Job is a command that the model has left running in the background.
type Job struct {
	ID      string
	Command string
	Started time.Time
	Running bool
	// State is "running", or how the job ended, such as "exit code 1" or "stopped".
	State string
	// Note says what else became of a job that has ended, such as what the sandbox put back.
	Note string
	// URLs lead from the user's browser to the servers of a sandboxed job that is running.
	URLs []string
}

// StopJob stops a background command, and waits for its end.
type StopJob struct {
	inProcess[None]
	JobID string
}

// ReadServers starts the MCP servers, if nothing else has, and returns their states.
type ReadServers struct{ inProcess[Servers] }

// Servers is the state of a workspace's MCP servers.
type Servers struct {
	List []Server
	// Changed is closed when List is out of date.
	Changed <-chan struct{}
}

// Server describes one MCP server.
type Server struct {
	Name string
	// State is ServerStarting, ServerReady or ServerFailed.
	State string
	// Tools has the names that the model and the rules use.
	Tools []string
	// Problem is one printable line about what is wrong, if anything is.
	Problem string
}

// The states of a Server.
const (
	ServerStarting = "starting"
	ServerReady    = "ready"
	ServerFailed   = "failed"
)

// RestartServer restarts an MCP server, and does not wait for it.
type RestartServer struct {
	inProcess[None]
	Name string
}

// ReadResources lists the resources of the MCP servers that answer before the context ends.
type ReadResources struct{ inProcess[[]Resource] }

// Resource is something that a message can include with @SERVER:URI.
type Resource struct {
	Server, URI, Title string
	// IsTemplate says that the URI has parts in braces, which the user must fill in.
	IsTemplate bool
}
