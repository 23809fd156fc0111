package tui

import (
	"cmp"
	"slices"
	"strings"
)

// promptCommands reads the prompt files. What is wrong with one is said once.
func (c *controller) promptCommands() []command {
	if c.options.Prompts == nil {
		return nil
	}
	prompts, problems := c.options.Prompts()
	known := c.promptProblems
	c.promptProblems = nil
	for _, problem := range problems {
		if c.promptProblems = append(c.promptProblems, problem.Error()); !slices.Contains(known, problem.Error()) {
			c.notices.warn(problem.Error())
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

// explainMissing says again what is wrong with the file of a command that was not found.
func (c *controller) explainMissing(text string) {
	file := strings.TrimPrefix(strings.Fields(text)[0], "/") + ".md"
	for _, problem := range c.promptProblems {
		if strings.Contains(problem, file) {
			c.notices.warn(problem)
		}
	}
}
