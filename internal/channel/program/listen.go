package program

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"agent/internal/channel"
	"agent/internal/crash"
	"agent/internal/wire"
)

const (
	// Each message may start a run, so after a burst they are admitted at a pace.
	burst, perSecond = 30, 2
	// maxWaiting bounds the messages that have been read and not yet admitted.
	maxWaiting = 64
	lockPause  = 250 * time.Millisecond
)

var (
	errLocked       = errors.New("another process listens")
	errNotListening = errors.New("this copy of the program has not been told to listen")
)

// listen waits to be the one listener, and then admits messages in their order.
func (l *link) listen() {
	for l.program.owner.listener.Load() == nil {
		if !sleep(l.ctx, lockPause) {
			return
		}
	}
	if !l.lock() {
		return
	}
	l.listening.Store(true)
	_ = l.write(l.ctx, output{Type: "listen"}) // read learns that the program has gone
	l.wg.Go(func() {
		defer crash.Guard()
		l.program.owner.listener.Load().CatchUp(l.ctx, l.program.Name, nil)
	})
	for l.program.pace.Wait(l.ctx) == nil {
		select {
		case in := <-l.waiting:
			l.admit(in)
		case <-l.ctx.Done():
		}
	}
}

// admit hands a message to the host, and acknowledges it. Only a closed conversation's
// refusal is final: a program that offered that message for ever would hold up all others.
func (l *link) admit(in input) {
	_, err := l.program.owner.listener.Load().Receive(l.ctx, channel.Incoming{Address: l.address(in), ID: in.ID, Text: in.Text})
	if err != nil && l.ctx.Err() == nil && !wire.Is(err, wire.QueueFull) {
		l.program.complain(fmt.Sprint("a message was not taken: ", err))
	}
	closed := errors.Is(err, channel.ErrClosed)
	l.ack(in, err, !closed)
	if closed && l.sendsText {
		// The sender is told as a courtesy, and the owner has been told already.
		_, _ = l.call(l.ctx, output{Type: "send", Conversation: in.Conversation, Text: new("Sorry, this conversation is closed.")}, l.timeout)
	}
}

// lock is shared by all workspaces, since they share the user's config and so its accounts.
func (l *link) lock() bool {
	dir := filepath.Join(l.program.owner.options.DataDir, "connectors")
	for {
		_ = os.MkdirAll(dir, 0o700) // tryLock then fails too
		file, err := tryLock(filepath.Join(dir, l.program.Name+".lock"))
		if err == nil {
			l.unlock = func() { file.Close() }
			return true
		}
		if !errors.Is(err, errLocked) {
			l.program.complain(fmt.Sprint("it cannot listen: ", err))
		}
		if !sleep(l.ctx, lockPause) {
			return false
		}
	}
}

func (l *link) enqueue(in input) {
	if !l.listening.Load() {
		l.ack(in, errNotListening, true)
		return
	}
	select {
	case l.waiting <- in:
	default:
		l.ack(in, fmt.Errorf("%d messages are waiting already", maxWaiting), true)
	}
}

func (l *link) decide(in input) {
	switch {
	case !l.approves:
		l.ack(in, errors.New("approvals are not enabled for this connector"), false)
	case !l.listening.Load():
		l.ack(in, errNotListening, false)
	default:
		l.ack(in, l.program.owner.listener.Load().Approve(l.ctx, l.address(in), in.ID, *in.Allow), false)
	}
}

func (l *link) address(in input) channel.Address {
	return channel.Address{Connector: l.program.Name, Conversation: in.Conversation}
}

// ack answers a message or a decision. Retry says that a refusal may pass.
func (l *link) ack(in input, refusal error, retry bool) {
	out := output{Type: "ack", ID: in.ID, Conversation: in.Conversation}
	if refusal != nil {
		out.Error, out.Retry = refusal.Error(), retry
	}
	_ = l.write(l.ctx, out) // a program that misses it sends the message again
}
