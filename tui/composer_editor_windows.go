package tui

import (
	"context"
	"os"
	"os/exec"
)

func runEditor(ctx context.Context, editor, path string, environ []string, onTerminal bool) error {
	command := []string{editor}
	if _, err := os.Stat(editor); err != nil {
		command = nil
		for _, w := range splitWords(editor) {
			command = append(command, w.text)
		}
	}
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], path)...)
	if cmd.Env = environ; onTerminal {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	}
	return cmd.Run()
}
