package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/term"

	"agent/internal/config"
	"agent/internal/transcript"
)

// readKey takes a key from a terminal, unseen, or else all of stdin.
func (o *loginOptions) readKey(ctx context.Context, p config.Provider) (key string, err error) {
	if isTerminal(o.stdin) {
		key, err = o.askUnseen(ctx, transcript.Line("Key for "+p.Name+" at "+p.URL+" (not shown): "))
	} else {
		key, err = await(ctx, func() (string, error) { return config.ReadText(o.stdin, config.MaxKeySize) })
	}
	if errors.Is(err, config.ErrTooLong) {
		return "", usage(errors.New("nothing was stored: stdin is over 16 KiB, too long for a key"))
	}
	if err != nil && !errors.Is(err, config.ErrNotUTF8) { // CleanKey refuses that in its own words
		return "", err
	}
	if key, err = config.CleanKey(key); err != nil {
		return "", usage(fmt.Errorf("nothing was stored: %w", err))
	}
	return key, nil
}

// askUnseen turns the echo off before it shows the prompt, and on again however it ends.
func (g *globals) askUnseen(ctx context.Context, prompt string) (string, error) {
	fd := int(g.stdin.Fd())
	state, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(fd, state) }() // it fails only on a terminal that has gone
	line := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{g.stdin, g.stderr}, "")
	text, err := await(ctx, func() (string, error) { return line.ReadPassword(prompt) })
	if errors.Is(err, io.EOF) { // Ctrl+C or Ctrl+D
		fmt.Fprint(g.stderr, "\r\n")
		return "", context.Canceled
	}
	if errors.Is(err, term.ErrPasteIndicator) {
		return text, nil
	}
	return text, err
}
