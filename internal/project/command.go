package project

import "context"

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
	Text  string
	Skill string
	Shell []string
	Allow []string
}

// Commands returns the commands that files define, sorted by name.
func (p *Project) Commands() (commands []Command, problems []error) {
	prompts, problems := p.Prompts()
	for _, prompt := range prompts {
		commands = append(commands, Command{Name: prompt.Name, Description: prompt.Description, Expand: func(_ context.Context, arguments string) (Message, error) {
			return Message{Text: prompt.Expand(arguments)}, nil
		}})
	}
	return commands, problems
}
