// Package headless is the front end of `agent send`. It submits one message, prints
// the run as text or as JSON, and asks for approvals and answers line by line.
package headless

import (
	"cmp"
	"context"
	"errors"
	"time"

	"agent/internal/console"
	"agent/internal/session"
	"agent/internal/transcript"
)

// stopTimeout is how long Run waits for a run to end after stopping it.
const stopTimeout = 10 * time.Second

// Turn is one message, and the session that is to run it.
type Turn struct {
	*Printer
	Host      session.Host
	SessionID string
	Message   session.Submit
	// LocalFlags names the flags that were given and that only this process can honour.
	LocalFlags []string
	// OpenLink opens the link of an external question, and returns what to tell the user.
	OpenLink func(transcript.Question) ([]string, error)
}

// Run runs the message in this process or, if a TUI or a companion owns the session,
// in that one. It returns when the run has ended.
func (t Turn) Run(ctx context.Context) (transcript.Result, error) {
	for {
		held, err := t.Host.Open(ctx, session.Open{ID: t.SessionID, OnWait: WaitNotice(t.Console)})
		_, remote := errors.AsType[*session.OwnedError](err)
		s, message := session.Session(held), t.Message
		if remote {
			// With a key, the message can be submitted to the next owner if this one leaves.
			t.Message.Key = cmp.Or(t.Message.Key, transcript.NewID())
			s, message.Key, message.Flags = t.Host.Session(t.SessionID), t.Message.Key, t.LocalFlags
		} else if err != nil {
			return transcript.Result{}, err
		}
		receipt, err := session.Call(ctx, s, message)
		if remote && session.Is(err, session.Busy) {
			continue
		} else if err != nil {
			return transcript.Result{}, err
		}
		result, err := t.watch(ctx, s, receipt, remote)
		if !errors.Is(err, session.ErrOrphaned) || ctx.Err() != nil {
			return result, err
		}
	}
}

// WaitNotice returns a session.Open.OnWait that tells the user why nothing happens yet.
func WaitNotice(c console.Console) func(*session.OwnedError) {
	return func(owned *session.OwnedError) { c.Note("agent: %v; waiting for it", owned) }
}

// StopCause says why ctx has ended: context.Canceled for a signal, which interrupts
// a run, or the timeout's error, which fails it.
func StopCause(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return context.Cause(ctx)
	}
	return context.Canceled
}

// watch prints the message's run to its end. If ctx ends or stdout is closed, watch stops
// the message and waits for its result. remote says that another process runs the message.
func (t Turn) watch(ctx context.Context, s session.Session, receipt session.Receipt, remote bool) (transcript.Result, error) {
	watching, stopWatching := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWatching()
	running, stopRun := context.WithCancel(ctx)
	defer stopRun()
	stopped := make(chan struct{})
	cancelStop := context.AfterFunc(running, func() {
		defer close(stopped)
		time.AfterFunc(stopTimeout, stopWatching)
		request := session.Stop{MessageID: receipt.MessageID}
		if cause := StopCause(ctx); !errors.Is(cause, context.Canceled) {
			request.Failure, request.ErrorCode = cause.Error(), transcript.CodeOf(cause)
		}
		if session.Do(watching, s, request) != nil {
			stopWatching()
		}
	})
	user := &asker{Printer: t.Printer, session: s, openLink: t.OpenLink, stopRun: stopRun}
	defer user.close()
	result, err := session.Call(watching, s, session.Await{Receipt: receipt, Each: func(e transcript.Event) error {
		user.closeIfOver()
		if t.Event(e) != nil {
			stopRun()
		}
		switch request := e.Body.(type) {
		case transcript.Approval:
			if remote {
				t.Progress("waiting for approval where the session is open")
			} else if user.isOpen(request.ID) {
				user.approve(ctx, request)
			}
		case transcript.Question:
			switch {
			case request.Recipient != "":
				t.Progress("waiting for an answer from %s", request.Recipient)
			case remote:
				t.Note("waiting for an answer where the session is open")
			case t.json:
				t.Note("waiting for an answer in the browser: agent companion --session %s", s.ID())
			case user.isOpen(request.ID):
				user.start(running, request)
			}
		}
		return nil
	}})
	if !cancelStop() {
		<-stopped
		if cause := StopCause(ctx); result.Status == transcript.Interrupted && !errors.Is(cause, context.Canceled) {
			result.Fail(cause) // The message timed out while it was queued.
		}
	}
	return result, err
}
