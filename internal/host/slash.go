package host

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"agent/internal/session"
	"agent/internal/transcript"
	"agent/store"
)

func init() { handleUnopened(reference.readSlashCommands) }

func (r reference) readSlashCommands(ctx context.Context, _ session.ReadSlashCommands) (found session.SlashCommands, err error) {
	info, _ := r.host.store().Info(r.id) // a session that has yet to be made has commands too
	if info.Connector != "" || r.workspace().Commands == nil {
		return found, nil
	}
	commands, problems := r.workspace().Commands(ctx, "")
	found.Problems = problems
	for _, command := range commands {
		found.List = append(found.List, session.SlashCommand{Name: command.Name, Description: command.Description, Hint: command.Hint})
	}
	return found, nil
}

// expandCommand replaces a text that starts with /NAME by that command's message. Any other text stays as it is,
// and so does a visitor's. It may wait for an MCP server, so it is called without s.mu.
// It adds the command's files to the message, and returns the blobs to commit with them.
func (s *openSession) expandCommand(ctx context.Context, user *transcript.User) ([]store.Blob, error) {
	name, isCommand := strings.CutPrefix(user.Text, "/")
	var arguments string
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	if !isCommand || name == "" || strings.Contains(name, "/") || s.role.fromUser != nil || s.workspace.Commands == nil {
		return nil, nil
	}
	commands, _ := s.workspace.Commands(ctx, name) // the front ends report the problems
	var names []string
	for _, command := range commands {
		names = append(names, command.Name)
	}
	meant := session.MatchSlash(names, name)
	if len(meant) == 0 {
		return nil, nil
	}
	if len(meant) > 1 {
		return nil, session.Errorf(session.BadRequest, "/%s may mean /%s: give the whole name", name, strings.Join(meant, " or /"))
	}
	message, err := commands[slices.Index(names, meant[0])].Expand(ctx, arguments)
	if err != nil {
		return nil, session.Errorf(session.BadRequest, "/%s: %w", name, err)
	}
	user.Slash = &transcript.Slash{Typed: user.Text, Skill: message.Skill, Shell: message.Shell, Review: message.Review}
	files, blobs := store.Attach(message.Media)
	user.Text, user.Files = message.Text, append(user.Files, files...)
	return blobs, session.CheckText(user.Text, false)
}
