package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"agent/internal/host"
	"agent/internal/question"
	"agent/internal/transcript"
	"agent/internal/wire"
)

// asker puts a run's questions to the user, by lines. It asks beside the event
// stream, since it is an event that says when a question has closed.
type asker struct {
	*globals
	session  *host.Session
	openLink func(transcript.Question) ([]string, error)
	// giveUp stops the run, when stdin has ended.
	giveUp func()

	asking string // the question's ID
	stop   func()
	// unread is a read that its question did not wait for. It cannot be stopped.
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
		if err := a.converse(ctx, q); err != nil && ctx.Err() == nil {
			a.giveUp()
		}
	}()
}

func (a *asker) close() {
	if a.stop != nil {
		a.stop()
		a.stop = nil
	}
}

// closeIfOver stops asking a question that is no longer open.
func (a *asker) closeIfOver() {
	if a.stop != nil && !a.session.Asks(a.asking) {
		a.close()
	}
}

// dropLateAnswer ends the line that was begun for a closed question, so that it
// cannot answer or approve something else.
func (a *asker) dropLateAnswer(ctx context.Context) {
	if len(a.unread) > 0 {
		a.unread = nil
	} else if a.unread != nil {
		_, _ = a.readLine(ctx, "The last question has closed. Press Enter to go on.") // the next read meets any error again
	}
}

func (a *asker) readLine(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.stderr, transcript.Line(prompt)+" ")
	if a.unread == nil {
		read := make(chan typedLine, 1)
		a.unread = read
		go func() {
			line := make([]byte, question.MaxAnswerBytes) // a terminal gives one line to a read
			n, err := a.stdin.Read(line)
			read <- typedLine{strings.TrimSpace(string(line[:n])), err}
		}()
	}
	select {
	case line := <-a.unread:
		if a.unread = nil; errors.Is(line.err, io.EOF) {
			fmt.Fprintln(a.stderr)
		}
		return line.text, line.err
	case <-ctx.Done():
		fmt.Fprintln(a.stderr)
		return "", ctx.Err()
	}
}

func (a *asker) converse(ctx context.Context, q transcript.Question) error {
	a.dropLateAnswer(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	fmt.Fprintln(a.stderr, "?", strings.ReplaceAll(transcript.Printable(strings.TrimSpace(q.Question)), "\n", "\n  "))
	if !q.TimeoutAt.IsZero() {
		a.note("  (%s left)", time.Until(q.TimeoutAt).Round(time.Second))
	}
	if q.Format == transcript.ExternalFormat {
		return a.external(ctx, q)
	}
	fields := question.Fields(q)
	for {
		value, err := a.read(ctx, q, fields)
		if err != nil {
			return err
		}
		answer, err := transcript.JSON(value)
		if err == nil {
			err = a.session.Answer(q.ID, answer)
		}
		if err == nil || wire.Is(err, wire.Conflict) {
			return nil
		}
		a.note("✗ %v", err)
	}
}

func (a *asker) external(ctx context.Context, q transcript.Question) error {
	a.note("  %s", transcript.Exact(q.URL))
	for {
		if _, err := a.readLine(ctx, "Press Enter to open the link."); err != nil {
			return err
		}
		lines, err := a.openLink(q)
		if err != nil {
			a.note("✗ %v", err)
			continue
		}
		for _, line := range lines {
			a.note("%s", line)
		}
		a.note("waiting for the site to call back")
		return nil
	}
}

func (a *asker) read(ctx context.Context, q transcript.Question, fields []question.Field) (any, error) {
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
