package workspace

import (
	"context"
	"slices"
	"strings"

	"agent/assets"
	"agent/internal/project"
	"agent/internal/tool/mcp"
)

// Commands returns the slash commands, sorted by name, and what is wrong with the files that are left out.
// typed is the name that the user has sent, or "" for a menu, which must not wait for anything.
func (w *Workspace) Commands(_ context.Context, typed string) ([]project.Command, []error) {
	commands, problems := w.Project.Commands()
	commands = slices.Concat(commands, builtInCommands(), w.serverCommands(typed))
	// Of two commands with one name the earlier is kept, so the user's own come first.
	slices.SortStableFunc(commands, func(a, b project.Command) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(commands, func(a, b project.Command) bool { return a.Name == b.Name }), problems
}

func builtInCommands() []project.Command {
	withArguments := func(prompt, lead, arguments string) string {
		text := strings.TrimSpace(assets.Prompt(prompt))
		if arguments != "" {
			text += "\n\n" + lead + arguments
		}
		return text
	}
	return []project.Command{{
		Name: "init", Hint: "[WISHES]", Description: "study the repository, and write or improve AGENTS.md",
		Expand: func(_ context.Context, arguments string) (project.Message, error) {
			return project.Message{Text: withArguments("init", "My wishes for the file: ", arguments)}, nil
		},
	}, {
		Name: "review", Hint: "[BRANCH|COMMIT] [FOCUS]", Description: "review the uncommitted changes, a branch or a commit; change nothing",
		Expand: func(_ context.Context, arguments string) (project.Message, error) {
			return project.Message{Text: withArguments("review", "What to review, or to focus on: ", arguments), Review: true}, nil
		},
	}}
}

// serverCommands returns the MCP servers' prompts. A menu gets those listed so far, and starts no server.
// A name that was typed is taken on trust if its server exists, since that may still be starting.
func (w *Workspace) serverCommands(typed string) (commands []project.Command) {
	var prompts []mcp.Prompt
	if server := mcp.ServerOf(typed); server != "" && w.MCP().Has(server) {
		prompts = []mcp.Prompt{{Name: typed}}
	} else if w.serversStarted.Load() {
		prompts = w.MCP().Prompts()
	}
	for _, prompt := range prompts {
		commands = append(commands, project.Command{
			Name: prompt.Name, Description: prompt.Description, Hint: prompt.Arguments,
			Expand: func(ctx context.Context, arguments string) (project.Message, error) {
				content, err := w.MCP().ExpandPrompt(ctx, prompt.Name, arguments)
				return project.Message{Text: content.Text, Media: content.Media}, err
			},
		})
	}
	return commands
}
