package composer

import (
	"context"
	"os"
	"os/exec"
)

// runEditor runs editor, which is a file or a command with arguments, on path.
func runEditor(ctx context.Context, editor, path string, environ []string, onTerminal bool) error {
	command := []string{editor}
	if _, err := os.Stat(editor); err != nil {
		command = nil
		for _, w := range splitWords(editor) {
			command = append(command, w.text)
		}
	}
	cmd := exec.CommandContext(ctx, command[0], append(command[1:], path)...)
	cmd.Env = environ
	if onTerminal {
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	}
	return cmd.Run()
}
