package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"agent/assets"
	"agent/internal/config"
	"agent/internal/media"
)

const (
	instructionsFile = "AGENTS.md"
	maxInstructions  = 256 << 10
)

// systemPrompt holds nothing that changes from one round to the next, so that
// providers can cache it.
func (r *run) systemPrompt() (string, error) {
	prompt := fmt.Sprintf("%s\nWorkspace: %s\nSystem: %s\nDate: %s\n",
		assets.Prompt("system"), r.Workspace, runtime.GOOS, r.Start.Time.Local().Format("2006-01-02"))
	instructions, err := readInstructions(r.Workspace)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case errors.Is(err, config.ErrTooLong):
		return prompt, r.notify("%s is left out: it is larger than %s.", instructionsFile, media.Size(maxInstructions))
	case err != nil:
		return prompt, r.notify("%s is left out: %v.", instructionsFile, err)
	case instructions != "":
		prompt += "\nThe project's instructions, from " + instructionsFile + ":\n\n" + instructions + "\n"
	}
	return prompt, nil
}

// readInstructions follows no link out of the workspace, or a cloned repository
// could have any of the user's files sent to the model.
func readInstructions(workspace string) (string, error) {
	root, err := os.OpenRoot(workspace)
	if err != nil {
		return "", err
	}
	defer root.Close()
	if stat, err := root.Stat(instructionsFile); err == nil && !stat.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := root.Open(instructionsFile)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := config.ReadText(file, maxInstructions)
	return strings.TrimSpace(text), err
}
