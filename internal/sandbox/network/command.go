package network

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sync/singleflight"

	"agent/internal/crash"
)

// maxRefusals bounds what Refused returns.
const maxRefusals = 20

// An AllowFunc decides whether a command may reach an address, given as host:port in lower case. It returns nil
// to allow it, or an error whose text says why not. It may wait for the user until ctx ends, with the command.
//
// Every address of this machine is given as "localhost:PORT". If a name resolves to this machine or to a
// link-local address, the function is asked about the name, and then about "localhost" or that address.
//
// A command's concurrent requests share one call. Answers are not remembered beyond that.
type AllowFunc func(ctx context.Context, address string) error

// CommandOptions describe one command.
type CommandOptions struct {
	// Allow is asked about each host. If it is nil, all are refused.
	Allow AllowFunc
	// OnServers, if set, is called whenever the command's servers change. It must not call the Command's
	// Servers or Close.
	OnServers func([]Server)
	// Calls lists further system calls that OnCall performs in the command's place, since a process can have
	// only one supervisor. They are left alone unless the Gateway is Supervised.
	Calls []uint32
	// OnCall returns the result of one of Calls, where 0 is success. It may be called concurrently.
	OnCall func(Call) syscall.Errno
}

// A Call is a system call in which a thread of a command is waiting.
type Call struct {
	Thread int // as the agent's /proc knows it
	Number uint32
	Args   [6]uint64
	// Valid reports whether the thread is still waiting. If it is, then what was read from /proc was its own.
	Valid func() bool
}

// A Server is a TCP port that a command listens on.
type Server struct {
	Port int    // as commands see it
	URL  string // for the user's browser
}

// A Ticket tells the helper process how to confine one command. It can be sent as JSON or gob.
type Ticket struct {
	Command    uint64
	Isolated   bool
	Supervised bool
	Calls      []uint32
}

// A Command is one command's use of a Gateway.
type Command struct {
	gateway *Gateway
	options CommandOptions
	id      uint64
	secret  string // names the command to the proxy if it is not supervised
	servers serverSet

	ctx       context.Context
	cancel    context.CancelFunc
	questions singleflight.Group

	mu      sync.Mutex
	refused []string
}

// NewCommand registers a command that is about to start. The caller must call its Close.
func (g *Gateway) NewCommand(options CommandOptions) *Command {
	c := &Command{gateway: g, options: options, secret: rand.Text()}
	c.ctx, c.cancel = context.WithCancel(g.ctx)
	c.startServers()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.lastID++
	c.id = g.lastID
	g.commands[c.id] = c
	return c
}

// Ticket returns the argument for Helper.Confine.
func (c *Command) Ticket() Ticket {
	return Ticket{Command: c.id, Isolated: c.gateway.options.Isolated, Supervised: c.gateway.Supervised(), Calls: c.options.Calls}
}

// Refused returns a sentence for each address that the command has been refused.
func (c *Command) Refused() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.refused)
}

// Close ends the command's connections and forwarded ports. OnServers is not called after it returns.
func (c *Command) Close() {
	c.cancel()
	c.stopServers()
	c.gateway.mu.Lock()
	defer c.gateway.mu.Unlock()
	delete(c.gateway.commands, c.id)
}

// A refusal is the error for a connection that is not allowed.
type refusal string

func (r refusal) Error() string { return string(r) }

// refuse records that the command may not reach target, and returns that as an error.
func (c *Command) refuse(target, reason string) error {
	sentence := "The sandbox refused a connection to " + target + ": " + reason
	if last := sentence[len(sentence)-1]; last != '.' {
		sentence += "."
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.refused) < maxRefusals && !slices.Contains(c.refused, sentence) {
		c.refused = append(c.refused, sentence)
	}
	return refusal(sentence)
}

// ask returns nil if the command may reach the host's port. A question outlives the request that raised it, so
// a client that gives up and tries again does not raise a second one.
func (c *Command) ask(host string, port uint16) error {
	address := net.JoinHostPort(host, strconv.Itoa(int(port)))
	if c.options.Allow == nil {
		return c.refuse(address, "this command may not use the network")
	}
	_, err, _ := c.questions.Do(address, func() (any, error) {
		defer crash.Guard()
		unlock, err := c.gateway.lockHost(c.ctx, host)
		if err != nil {
			return nil, err
		}
		defer unlock()
		return nil, c.options.Allow(c.ctx, address)
	})
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled) && c.ctx.Err() != nil:
		return err
	}
	return c.refuse(address, err.Error())
}

// askLocal returns nil if the command may reach a port of this machine that is not the session's own.
func (c *Command) askLocal(port uint16) error {
	forbidden := c.gateway.options.Forbidden
	if forbidden != nil && forbidden(int(port)) {
		return c.refuse("localhost:"+strconv.Itoa(int(port)), "the agent's own port cannot be allowed")
	}
	return c.ask("localhost", port)
}
