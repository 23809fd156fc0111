package project

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agent/internal/media"
)

// Command is a message that the user sends as /NAME ARGUMENTS.
type Command struct {
	// Name is one word, without the slash.
	Name, Description string
	// Hint names the arguments, such as "[FILE]". It may be empty.
	Hint string
	// Expand returns the message for the text that follows the name. Its error is shown to the user.
	Expand func(ctx context.Context, arguments string) (Message, error)
}

// Message is what a Command sends. transcript.Slash describes the fields after Text.
type Message struct {
	Text   string
	Skill  string
	Shell  []string
	Review bool
	// Media has the images and PDFs to send with the text.
	Media []media.Attachment
}

// Commands returns a command for each prompt file, and for each skill that the user may call, sorted by name.
func (p *Project) Commands() ([]Command, []error) {
	var r report
	commands := p.commands(&r, p.skills(&r))
	return commands, r.errors("files")
}

func (p *Project) commands(r *report, skills []Skill) []Command {
	commands := p.prompts(r)
	for _, skill := range skills {
		switch {
		case skill.hidden:
		case slices.ContainsFunc(commands, func(c Command) bool { return c.Name == skill.Name }):
			r.skip(skill.file, "the command /"+skill.Name, "a prompt file has that name")
		default:
			r.useCommand(skill.file, skill.Name)
			commands = append(commands, skill.command())
		}
	}
	slices.SortFunc(commands, func(a, b Command) int { return strings.Compare(a.Name, b.Name) })
	return commands
}

func (s Skill) command() Command {
	return Command{Name: s.Name, Description: s.Description, Hint: s.hint, Expand: func(_ context.Context, arguments string) (Message, error) {
		message, err := s.template.expand(arguments)
		message.Skill = s.Name
		message.Text += fmt.Sprintf("\n\n[This is the skill %s. Its paths are relative to its folder, %s]", s.Name, s.Dir)
		return message, err
	}}
}
