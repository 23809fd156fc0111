package cmd

import (
	"context"
	"fmt"
	"os"
	"strings"

	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// interactive reports whether someone can be asked a question.
func (g *globals) interactive() bool { return isTerminal(g.stdin) && isTerminal(g.stderr) }

// ask returns the line that the user types, in lower case.
func (g *globals) ask(ctx context.Context, question string) (string, error) {
	answer, err := g.askVerbatim(ctx, question)
	return strings.ToLower(answer), err
}

func (g *globals) askVerbatim(ctx context.Context, question string) (string, error) {
	fmt.Fprint(g.stderr, question+" ")
	return await(ctx, func() (string, error) {
		line := make([]byte, 4096) // a terminal gives one line to a read
		n, err := g.stdin.Read(line)
		return strings.TrimSpace(string(line[:n])), err
	})
}

// await makes a read of stdin or of a pipe cancellable. Such a read cannot itself be stopped,
// so after a cancellation it is left to end with the process.
func await[T any](ctx context.Context, read func() (T, error)) (none T, _ error) {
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

// agrees asks a question to which a bare Enter means yes.
func (g *globals) agrees(ctx context.Context, question string) bool {
	answer, err := g.ask(ctx, question+" [Y/n]")
	return err == nil && (answer == "" || answer == "y" || answer == "yes")
}
