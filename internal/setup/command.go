package setup

import (
	"slices"
	"strings"
)

// The built-in slash commands that win over a prompt file or a skill of the same name.
const (
	terminalCommands = `help model effort profile new sessions rename fork rewind diff search copy mouse export deliveries
		permissions tasks mcp compact companion quit`
	pageCommands = "model effort mode compact context rewind undo"
)

// TakenInTerminal reports whether /name runs a command of the terminal's own, whatever files the user has.
func TakenInTerminal(name string) bool {
	return slices.Contains(strings.Fields(terminalCommands), name)
}

// TakenOnPage is TakenInTerminal for the companion's page.
func TakenOnPage(name string) bool { return slices.Contains(strings.Fields(pageCommands), name) }
