package tui

import (
	"cmp"
	"slices"
)

// promptCommands reads the prompt files. What is wrong with one is said once.
func (c *controller) promptCommands() []command {
	if c.prompts == nil {
		return nil
	}
	prompts, problems := c.prompts()
	for _, problem := range problems {
		if text := problem.Error(); !slices.Contains(c.promptProblems, text) {
			c.promptProblems = append(c.promptProblems, text)
			c.notices.warn(text)
		}
	}
	var commands []command
	for _, p := range prompts {
		commands = append(commands, command{
			name: p.Name, takes: "[TEXT]", does: cmp.Or(p.Description, "send this prompt file"),
			run: func(arguments string) error { return c.say(p.Expand(arguments)) },
		})
	}
	return commands
}
