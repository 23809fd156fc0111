package cmd

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"agent/internal/host"
	"agent/internal/transcript"
	"agent/internal/wire"
)

// stopPatience is how long a stopped run may take to end before it is left.
const stopPatience = 10 * time.Second

// turn runs the message in this process or, if a TUI or a companion has the
// session, in that one, and fills in result.
func (o *sendOptions) turn(ctx context.Context, a *app, msg wire.Message, result *transcript.Result) error {
	id := result.SessionID
	for {
		var receipt wire.Receipt
		session, err := o.claim(ctx, a, id)
		if _, owned := errors.AsType[*host.OwnedError](err); owned {
			// With a key, the message can be handed to the next owner if this one leaves.
			msg.Key, msg.Flags = cmp.Or(msg.Key, transcript.NewID()), o.ownFlags()
			if receipt, err = a.host.Submit(ctx, id, msg); wire.Is(err, wire.Busy) {
				continue
			}
		} else if err == nil {
			receipt, err = session.Submit(msg)
		}
		if err != nil {
			return err
		}
		ended, err := o.watch(ctx, a, id, receipt, session)
		if errors.Is(err, host.ErrOrphaned) && ctx.Err() == nil {
			continue
		}
		if err == nil {
			*result = ended
		}
		return err
	}
}

// ownFlags names the flags that only this process could honour.
func (o *sendOptions) ownFlags() (names []string) {
	for _, flag := range []struct {
		name string
		set  bool
	}{
		{"--yes", o.Yes}, {"--allow", len(o.Allow) > 0},
		{"--model", o.model != ""}, {"--effort", o.effort != ""}, {"--profile", o.profile != ""}, {"--max-rounds", o.MaxRounds > 0},
	} {
		if flag.set {
			names = append(names, flag.name)
		}
	}
	return names
}

// watch prints the message's run to its end. If ctx ends or the output is closed,
// it stops the message and waits for that. session is nil when another process runs it.
func (o *sendOptions) watch(ctx context.Context, a *app, id string, receipt wire.Receipt, session *host.Session) (transcript.Result, error) {
	watching, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	stopping, stop := context.WithCancel(ctx)
	defer stop()
	stopped := make(chan struct{})
	cancelStop := context.AfterFunc(stopping, func() {
		defer close(stopped)
		time.AfterFunc(stopPatience, giveUp)
		request := wire.Stop{MessageID: receipt.MessageID}
		if cause := stopCause(ctx); !errors.Is(cause, context.Canceled) {
			request.Failure, request.ErrorCode = cause.Error(), transcript.CodeOf(cause)
		}
		if a.host.Stop(watching, id, request) != nil {
			giveUp()
		}
	})
	questions := &asker{globals: o.globals, session: session, openLink: a.companion.OpenQuestion, giveUp: stop}
	defer questions.close()
	result, err := a.host.Await(watching, id, receipt, func(e transcript.Event) error {
		questions.closeIfOver()
		if o.out.event(e) != nil {
			stop()
		}
		if approval, ok := e.Body.(transcript.Approval); ok && session == nil {
			o.out.progress("waiting for approval where the session is open")
		} else if ok && session.Asks(approval.ID) {
			questions.dropLateAnswer(ctx)
			o.approve(ctx, session, approval)
		}
		switch q, ok := e.Body.(transcript.Question); {
		case !ok:
		case q.Recipient != "":
			o.out.progress("waiting for an answer from %s", q.Recipient)
		case session == nil:
			o.note("waiting for an answer where the session is open")
		case o.json:
			o.note("waiting for an answer in the browser: agent companion --session %s", id)
		case session.Asks(q.ID):
			questions.start(stopping, q)
		}
		return nil
	})
	if !cancelStop() {
		<-stopped
		if cause := stopCause(ctx); result.Status == transcript.Interrupted && !errors.Is(cause, context.Canceled) {
			result.Fail(cause) // it timed out in the queue
		}
	}
	return result, err
}

// approve asks again when the answer is refused, as a rule that cannot be saved is.
func (o *sendOptions) approve(ctx context.Context, session *host.Session, approval transcript.Approval) {
	o.out.preview(approval)
	for {
		answer, unread := o.askVerbatim(ctx, "Allow? [y]es once, [a]lways in this session, [s]ave the rule, [N]o [MESSAGE]:")
		decision := transcript.Decision{ID: approval.ID, Choice: transcript.Deny}
		switch strings.ToLower(answer) {
		case "y", "yes":
			decision.Choice = transcript.AllowOnce
		case "a", "always":
			decision.Choice = transcript.AllowSession
		case "s", "save":
			decision.Choice = transcript.AllowAlways
		default:
			if word, message, _ := strings.Cut(answer, " "); strings.EqualFold(word, "n") || strings.EqualFold(strings.TrimRight(word, ",:"), "no") {
				decision.Message = message
			}
		}
		err := session.Decide(decision)
		if err == nil || unread != nil || !session.Asks(approval.ID) {
			return
		}
		o.note("%v", err)
	}
}
