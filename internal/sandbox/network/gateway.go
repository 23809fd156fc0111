// Package network decides what sandboxed commands may connect to.
package network

import (
	"context"
	"errors"
	"net/http"
	"os"
)

// AgentHost is the name at which a command reaches Options.Handler, through the proxy.
const AgentHost = "agent.internal"

// Options describe a session's Gateway.
type Options struct {
	// Link is the agent's end of NewLink. Open takes it over. It is nil on systems other than Linux.
	Link *os.File
	// Isolated says that the helper process is in a network namespace of its own.
	Isolated bool
	// Handler answers plain HTTP requests for AgentHost. It may be nil.
	Handler http.Handler
	// Forbidden reports the ports of this machine that no command may reach, whatever is allowed. It may be nil.
	Forbidden func(port int) bool
}

// An AllowFunc decides whether a command may reach an address, given as host:port. It may wait for the user.
type AllowFunc func(ctx context.Context, address string) error

// CommandOptions describe one command.
type CommandOptions struct {
	// Allow is asked about each host. If it is nil, all are refused.
	Allow AllowFunc
	// OnServers is called when the command's servers change.
	OnServers func([]Server)
}

// A Server is a TCP port that a command listens on.
type Server struct {
	Port int
	URL  string
}

// A Ticket tells the helper process how to confine one command. It can be sent as JSON or gob.
type Ticket struct{ Command uint64 }

// A Gateway is a session's way to the network.
type Gateway struct{}

// A Command is one command's use of a Gateway.
type Command struct{}

// A Helper is the helper process's side of a Gateway.
type Helper struct{}

// NewLink returns the two ends of a connection between a Gateway and its Helper.
func NewLink() (agent, helper *os.File, err error) { return os.Pipe() }

// Attach takes over the helper's end of the link.
func Attach(*os.File) (*Helper, error) { return &Helper{}, nil }

// Confine restricts the calling thread and the processes that it starts.
func (*Helper) Confine(Ticket) error { return nil }

// Open starts a Gateway.
func Open(Options) (*Gateway, error) { return &Gateway{}, nil }

// Gaps says in plain sentences what the Gateway cannot do on this system.
func (*Gateway) Gaps() []string { return nil }

// ProxyPort returns the proxy's port on 127.0.0.1.
func (*Gateway) ProxyPort() int { return 0 }

// Close ends every connection.
func (*Gateway) Close() {}

// NewCommand registers a command that is about to start.
func (*Gateway) NewCommand(CommandOptions) *Command { return &Command{} }

// Ticket returns the argument for Helper.Confine.
func (*Command) Ticket() Ticket { return Ticket{} }

// Env returns env with the variables that lead programs to the proxy.
func (*Command) Env(env []string) []string { return env }

// Refused returns a sentence for each address that the command was refused.
func (*Command) Refused() []string { return nil }

// Servers returns the ports that the command listens on now.
func (*Command) Servers() []Server { return nil }

// Close ends the command's connections.
func (*Command) Close() {}

// ErrOutside is returned by AgentClient in a process that is not sandboxed.
var ErrOutside = errors.New("this command does not run in the sandbox")

// AgentClient returns a client with which a sandboxed command reaches http://AgentHost.
func AgentClient() (*http.Client, error) { return nil, ErrOutside }
