package headless

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"agent/internal/question"
	"agent/internal/session"
	"agent/internal/transcript"
	"agent/internal/view"
)

// asker puts a run's approvals and questions to the user. A question is asked in a
// goroutine of its own, because only a later event says that it was closed from elsewhere.
type asker struct {
	*Printer
	session  session.Session
	openLink func(transcript.Question) ([]string, error)
	// stopRun is called when stdin has ended, so that nobody can answer.
	stopRun func()

	// asking is the ID of the question that is being asked, and stop ends its goroutine.
	asking string
	stop   func()
	// unread receives the result of a read of stdin that has outlived its question, since a read cannot be stopped.
	unread chan typedLine
}

type typedLine struct {
	text string
	err  error
}

// start asks q until it is answered, ctx ends or close is called.
func (a *asker) start(ctx context.Context, q transcript.Question) {
	a.close()
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	a.asking, a.stop = q.ID, func() { cancel(); <-done }
	go func() {
		defer close(done)
		if err := a.askQuestion(ctx, q); err != nil && ctx.Err() == nil {
			a.stopRun()
		}
	}()
}

func (a *asker) close() {
	if a.stop != nil {
		a.stop()
		a.stop = nil
	}
}

// isOpen reports whether an approval or a question still waits for its answer.
func (a *asker) isOpen(id string) bool {
	open, _ := session.Call(context.Background(), a.session, session.IsOpen{ID: id})
	return open
}

// closeIfOver stops asking a question that is no longer open.
func (a *asker) closeIfOver() {
	if a.stop != nil && !a.isOpen(a.asking) {
		a.close()
	}
}

// dropLateAnswer discards the line that the user began for a closed question, so that the line
// cannot answer or approve something else.
func (a *asker) dropLateAnswer(ctx context.Context) {
	if len(a.unread) > 0 {
		a.unread = nil
	} else if a.unread != nil {
		_, _ = a.readLine(ctx, "The last question has closed. Press Enter to go on.") // The next read gets any error again.
	}
}

func (a *asker) readLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.Err, transcript.Line(prompt)+" ")
	if a.unread == nil {
		read := make(chan typedLine, 1)
		a.unread = read
		go func() {
			text, err := a.ReadLine()
			read <- typedLine{text, err}
		}()
	}
	select {
	case line := <-a.unread:
		a.unread = nil
		if errors.Is(line.err, io.EOF) {
			fmt.Fprintln(a.Err)
		}
		return line.text, line.err
	case <-ctx.Done():
		fmt.Fprintln(a.Err)
		return "", ctx.Err()
	}
}

// approve shows all that a request is about, and asks the user to decide. It asks again
// if the decision is refused, which happens when a rule cannot be saved.
func (a *asker) approve(ctx context.Context, request transcript.Approval) {
	a.dropLateAnswer(ctx)
	a.preview(view.Approval(request))
	prompt := "Allow? [y]es once, [a]lways in this session, [s]ave the rule, [N]o [MESSAGE]:"
	if request.Host != "" {
		prompt = "Allow? [y]es in this session, [s]ave the rule, [N]o [MESSAGE]:"
	} else if request.Unsandboxed {
		prompt = "Allow? [y]es once, [N]o [MESSAGE]:"
	}
	for {
		answer, readErr := a.Ask(ctx, prompt)
		decision := session.Decide{ApprovalID: request.ID, Choice: transcript.Deny}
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
		err := session.Do(context.WithoutCancel(ctx), a.session, decision)
		if err == nil || readErr != nil || !a.isOpen(request.ID) {
			return
		}
		a.Note("%v", err)
	}
}

func (p *Printer) preview(request transcript.Approval) {
	p.endLine()
	p.Note("%s", request.Title)
	for _, part := range []string{request.Command, request.Diff, request.Text} {
		for line := range strings.Lines(part) {
			fmt.Fprintln(p.Err, "  │", strings.TrimSuffix(line, "\n"))
		}
	}
	for _, file := range request.Files {
		p.Note("  │ %s", view.File(file))
	}
	if len(request.Grants) > 0 {
		p.Note("The rule, for this session or to save: %s", strings.Join(request.Grants, ", "))
	}
}

func (a *asker) askQuestion(ctx context.Context, q transcript.Question) error {
	a.dropLateAnswer(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	fmt.Fprintln(a.Err, "?", strings.ReplaceAll(transcript.Printable(strings.TrimSpace(q.Question)), "\n", "\n  "))
	if !q.TimeoutAt.IsZero() {
		a.Note("  (%s left)", time.Until(q.TimeoutAt).Round(time.Second))
	}
	if q.Format == transcript.ExternalFormat && q.Server == "" {
		return a.offerLink(ctx, q)
	}
	fields := question.Fields(q)
	for {
		value, err := a.readAnswer(ctx, q, fields)
		if err != nil {
			return err
		}
		answer, err := transcript.JSON(value)
		if err == nil {
			err = session.Do(ctx, a.session, session.Answer{QuestionID: q.ID, Answer: answer, Source: transcript.FromTerminal})
		}
		if err == nil || session.Is(err, session.Conflict) {
			return nil
		}
		a.Note("✗ %v", err)
	}
}

func (a *asker) offerLink(ctx context.Context, q transcript.Question) error {
	a.Note("  %s", transcript.Exact(q.URL))
	for {
		if _, err := a.readLine(ctx, "Press Enter to open the link."); err != nil {
			return err
		}
		lines, err := a.openLink(q)
		if err != nil {
			a.Note("✗ %v", err)
			continue
		}
		a.Notes(lines)
		a.Note("waiting for the site to call back")
		return nil
	}
}

func (a *asker) readAnswer(ctx context.Context, q transcript.Question, fields []question.Field) (any, error) {
	if q.Server != "" && q.Format != transcript.ConfirmFormat {
		return a.readAnswerToServer(ctx, q, fields)
	}
	switch q.Format {
	case transcript.ConfirmFormat:
		return a.readField(ctx, question.Field{Label: "Answer", Widget: question.BooleanWidget, Required: true})
	case transcript.SelectFormat:
		field := question.Field{Label: "Answer", Widget: question.ChoiceWidget, Required: true}
		for _, option := range q.Options {
			field.Options, field.Labels = append(field.Options, option), append(field.Labels, option)
		}
		return a.readField(ctx, field)
	case transcript.FormFormat:
		return a.readForm(ctx, fields)
	default:
		return a.readLine(ctx, "Answer:")
	}
}

// readAnswerToServer lets the user refuse an MCP server's form or link, or else reads the form.
func (a *asker) readAnswerToServer(ctx context.Context, q transcript.Question, fields []question.Field) (any, error) {
	accept := "fill in the form"
	if q.Format == transcript.ExternalFormat {
		a.Note("  %s", transcript.Exact(q.URL))
		accept = "I have finished at this link"
	}
	choice, err := a.readField(ctx, question.Field{
		Label: "Answer", Widget: question.ChoiceWidget, Required: true,
		Options: []any{true, transcript.Decline, transcript.Cancel}, Labels: []string{accept, transcript.Decline, transcript.Cancel},
	})
	if err != nil || choice != true || q.Format == transcript.ExternalFormat {
		return choice, err
	}
	return a.readForm(ctx, fields)
}
