package program

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agent/internal/channel"
	"agent/internal/session"
)

const (
	// Each message may start a run, so the rate at which they are admitted is limited.
	burst, perSecond = 30, 2
	// maxWaiting bounds the messages that have been read and not yet admitted.
	maxWaiting = 64
	lockPause  = 250 * time.Millisecond
)

var (
	errLocked       = errors.New("another process listens")
	errNotListening = errors.New("this copy of the program has not been told to listen")
)

// listen waits until this process holds the program's lock, and then admits messages in order.
func (c *connection) listen() {
	for c.program.owner.listener.Load() == nil {
		if !sleep(c.ctx, lockPause) {
			return
		}
	}
	if !c.lock() {
		return
	}
	c.listening.Store(true)
	_ = c.write(c.ctx, output{Type: "listen"}) // If the program has gone, read notices.
	c.start(func() { c.program.owner.listener.Load().CatchUp(c.ctx, c.program.Name, nil) })
	for c.program.limiter.Wait(c.ctx) == nil {
		select {
		case in := <-c.waiting:
			c.admit(in)
		case <-c.ctx.Done():
		}
	}
}

// admit hands a message to the host and acknowledges it. The program is told to retry after any refusal
// except that of a closed conversation, where retrying for ever would hold up all other messages.
func (c *connection) admit(in input) {
	_, err := c.program.owner.listener.Load().Receive(c.ctx, channel.Incoming{Address: c.address(in), ID: in.ID, Text: in.Text})
	if err != nil && c.ctx.Err() == nil && !session.Is(err, session.QueueFull) {
		c.program.reportProblem(fmt.Sprint("a message was not taken: ", err))
	}
	closed := errors.Is(err, channel.ErrClosed)
	c.ack(in, err, !closed)
	if closed && c.sendsText {
		// Telling the sender is only a courtesy, so a failure is ignored.
		_, _ = c.call(c.ctx, output{Type: "send", Conversation: in.Conversation, Text: new("Sorry, this conversation is closed.")}, c.timeout)
	}
}

// lock waits for the program's lock file, and reports false if the connection ended first. All workspaces
// share the lock, since they share the user's config and so the program's account.
func (c *connection) lock() bool {
	dir := filepath.Join(c.program.owner.options.DataDir, "connectors")
	for {
		_ = os.MkdirAll(dir, 0o700) // If this fails, tryLock reports it.
		file, err := tryLock(filepath.Join(dir, c.program.Name+".lock"))
		if err == nil {
			c.unlock = func() { file.Close() }
			return true
		}
		if !errors.Is(err, errLocked) {
			c.program.reportProblem(fmt.Sprint("it cannot listen: ", err))
		}
		if !sleep(c.ctx, lockPause) {
			return false
		}
	}
}

func (c *connection) enqueue(in input) {
	if !c.listening.Load() {
		c.ack(in, errNotListening, true)
		return
	}
	select {
	case c.waiting <- in:
	default:
		c.ack(in, fmt.Errorf("%d messages are waiting already", maxWaiting), true)
	}
}

func (c *connection) decide(in input) {
	switch {
	case !c.approves:
		c.ack(in, errors.New("approvals are not enabled for this connector"), false)
	case !c.listening.Load():
		c.ack(in, errNotListening, false)
	default:
		c.ack(in, c.program.owner.listener.Load().Approve(c.ctx, c.address(in), in.ID, *in.Allow), false)
	}
}

func (c *connection) address(in input) channel.Address {
	return channel.Address{Connector: c.program.Name, Conversation: in.Conversation}
}

// ack answers a message or a decision. retry tells the program that the refusal is temporary.
func (c *connection) ack(in input, refusal error, retry bool) {
	out := output{Type: "ack", ID: in.ID, Conversation: in.Conversation}
	if refusal != nil {
		out.Error, out.Retry = refusal.Error(), retry
	}
	_ = c.write(c.ctx, out) // A program that misses the ack sends its message again.
}
