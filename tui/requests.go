package tui

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/tui/prompt"
	"agent/tui/styled"
)

// requests offers the prompt panel the open approvals and questions, of the session on the
// screen and of the others that this process runs. It sends each answer to the session that asked,
// and has the companion open what needs a browser.
type requests struct {
	*components
	// otherApproval and otherQuestion are the oldest in the other sessions, or empty.
	otherApproval, otherQuestion prompt.Request
	// inCompanion is true during askCompanion.
	inCompanion bool
}

func (r *requests) watchOtherSessions() {
	r.scope.Spawn(func(ctx context.Context) {
		r.options.Host.WatchWaiting(ctx, r.session.ID(), func(w session.Waiting) {
			r.scope.Post(func() { r.otherSessionsChanged(w) })
		})
	})
}

func (r *requests) otherSessionsChanged(w session.Waiting) {
	if w.Approval != nil && w.Approval != r.otherApproval.Approval || w.Question != nil && w.Question != r.otherQuestion.Question {
		attention{r.components}.notify(needsYou)
	}
	r.otherQuestion = prompt.Request{Question: w.Question, OtherSession: w.QuestionSession}
	if w.Approval != r.otherApproval.Approval {
		r.otherApproval = prompt.Request{Approval: w.Approval, OtherSession: w.ApprovalSession}
		if w.Approval != nil {
			info, _ := session.Call(r.scope.Context, r.asker(r.otherApproval), session.Describe{}) // This process has the session open.
			r.otherApproval.Asker = visitorOf(info)
		}
	}
	r.offer()
}

// offer puts questions before approvals, and the session on the screen before the others.
func (r *requests) offer() {
	if !r.feed.live {
		return
	}
	approval := prompt.Request{Approval: r.feed.fold.Approval}
	if approval.Approval != nil {
		approval.Asker = visitorOf(r.session.Info())
	}
	all := []prompt.Request{{Question: r.feed.fold.Question}, r.otherQuestion, approval, r.otherApproval}
	r.prompts.Offer(slices.DeleteFunc(all, func(request prompt.Request) bool { return request.Approval == nil && request.Question == nil }))
}

// visitorOf names the visitor whose session this is, or returns "" for one of the user's own.
// The session's title is not used, because the visitor has written that.
func visitorOf(info session.Info) string {
	if info.Connector == "" {
		return ""
	}
	return fmt.Sprintf("For the visitor %s on %s", info.Conversation, info.Connector)
}

func (r *requests) asker(request prompt.Request) session.Session {
	if request.OtherSession != "" {
		return r.options.Host.Session(request.OtherSession)
	}
	return r.session
}

// Decide implements prompt.Responder.
func (r *requests) Decide(request prompt.Request, d transcript.Decision) error {
	var command session.Command = session.Decide{ApprovalID: d.ID, Choice: d.Choice, Message: d.Message, Rules: d.Grants}
	if d.Mode != "" {
		command = session.AllowByMode{ApprovalID: d.ID, Mode: session.Mode(d.Mode), Remember: !r.options.Demo}
	}
	err := session.Do(r.scope.Context, r.asker(request), command)
	switch {
	case session.Is(err, session.Conflict): // The prompt is about to close, and so cannot show this.
		r.notices.Report(err)
	case err == nil && d.Mode != "" && request.OtherSession == "":
		r.commands.Modes.DescribeAuto()
	}
	return err
}

// Answer implements prompt.Responder. It is no error if the question has been answered elsewhere meanwhile.
func (r *requests) Answer(request prompt.Request, answer json.RawMessage) error {
	err := session.Do(r.scope.Context, r.asker(request), session.Answer{QuestionID: request.Question.ID, Answer: answer, Source: transcript.FromTerminal})
	if session.Is(err, session.Conflict) {
		return nil
	}
	return err
}

// askCompanion calls ask off the event loop, because it may start a browser. Further calls are ignored until it returns.
func (r *requests) askCompanion(ask func() ([]string, error), done func(lines []string, err error)) {
	if r.inCompanion {
		return
	}
	r.inCompanion = true
	r.scope.Async(func(context.Context) func() {
		lines, err := ask()
		return func() {
			r.inCompanion = false
			done(lines, err)
		}
	})
}

// show brings a delivery or, for "", the session into view.
func (r *requests) show(deliveryID string) {
	r.askCompanion(func() ([]string, error) { return r.options.Companion.Show(r.session.ID(), deliveryID) }, func(lines []string, err error) {
		r.notices.Replace(styled.Dim, lines)
		r.notices.Report(err)
	})
}

// OpenLink implements prompt.Responder.
func (r *requests) OpenLink(q transcript.Question, done func(lines []string, err error)) {
	r.askCompanion(func() ([]string, error) { return r.options.Companion.OpenQuestion(q) }, done)
}
