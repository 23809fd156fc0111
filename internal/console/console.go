// Package console holds a command's standard streams. It writes lines that are
// safe to show, and reads the user's answers in a way that a signal can cancel.
package console

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
	"mvdan.cc/sh/v3/syntax"

	"agent/internal/question"
	"agent/internal/transcript"
)

// Console is a command's stdin, stdout and stderr.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Interactive reports whether someone can be asked a question.
func (c Console) Interactive() bool { return IsTerminal(c.In) && IsTerminal(c.Err) }

// Say writes one line to stdout, without any control characters that the arguments hold.
func (c Console) Say(format string, args ...any) {
	fmt.Fprintln(c.Out, transcript.Line(fmt.Sprintf(format, args...)))
}

// Note is Say for stderr.
func (c Console) Note(format string, args ...any) {
	fmt.Fprintln(c.Err, transcript.Line(fmt.Sprintf(format, args...)))
}

// Notes writes each of the lines as Note does.
func (c Console) Notes(lines []string) {
	for _, line := range lines {
		c.Note("%s", line)
	}
}

// Ask writes a question to stderr, and returns the line that the user types.
func (c Console) Ask(ctx context.Context, question string) (string, error) {
	fmt.Fprint(c.Err, transcript.Line(question)+" ")
	return Await(ctx, c.ReadLine)
}

// ReadLine waits for a line from stdin, which must be a terminal: that gives one line to each read.
func (c Console) ReadLine() (string, error) {
	line := make([]byte, question.MaxAnswerBytes)
	n, err := c.In.Read(line)
	return strings.TrimSpace(string(line[:n])), err
}

// Confirm asks a question to which a bare Enter means yes.
func (c Console) Confirm(ctx context.Context, question string) bool {
	answer, err := c.Ask(ctx, question+" [Y/n]")
	return err == nil && (answer == "" || IsYes(answer))
}

// IsYes reports whether an answer is y or yes, in any case.
func IsYes(answer string) bool {
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

// AskSecret is Ask with the echo turned off, from before the prompt is shown until
// it returns. Stdin must be a terminal.
func (c Console) AskSecret(ctx context.Context, prompt string) (string, error) {
	fd := int(c.In.(*os.File).Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, state) }() // This fails only if the terminal has gone.
	line := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{c.In, c.Err}, "")
	text, err := Await(ctx, func() (string, error) { return line.ReadPassword(transcript.Line(prompt)) })
	if errors.Is(err, io.EOF) { // The user pressed Ctrl+C or Ctrl+D.
		fmt.Fprint(c.Err, "\r\n")
		return "", context.Canceled
	}
	if errors.Is(err, term.ErrPasteIndicator) {
		return text, nil
	}
	return text, err
}

// Await returns read's result, or ctx's error if that comes first. A read of stdin or
// of a pipe cannot be stopped, so a cancelled one is left to end with the process.
func Await[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// Quote joins words into a command line that the user can copy, quoting those that need it.
func Quote(words ...string) string {
	line := slices.Clone(words)
	for i, word := range words {
		if quoted, err := syntax.Quote(word, syntax.LangBash); err == nil {
			line[i] = quoted
		}
	}
	return strings.Join(line, " ")
}
