package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agent/internal/media"
	"agent/internal/session"
	"agent/internal/tool"
	"agent/internal/transcript"
)

const (
	maxPrompts = 200
	// maxPromptName is within the longest name that the composer's menu takes.
	maxPromptName = 200
)

// Prompt is a server's prompt, which the user sends as a slash command.
type Prompt struct {
	// Name is mcp__SERVER__PROMPT. Arguments is for showing, such as "CITY [STATE]".
	Name, Arguments, Description string

	remote *sdk.Prompt
}

// Content is what a prompt or a resource holds.
type Content struct {
	Text string
	// Media has images and PDFs.
	Media []media.Attachment
}

// followPrompts keeps a connection's list of prompts current until ctx ends. It runs
// beside the listing of tools, so that a server's prompts never hold up a run.
func (srv *server) followPrompts(ctx context.Context, s *connection) {
	if can := s.InitializeResult().Capabilities; can == nil || can.Prompts == nil {
		return
	}
	for {
		limited, cancel := context.WithTimeout(ctx, srv.Timeout)
		// If this fails, the previous list stays. Sending a prompt lists them again, and reports the error.
		if prompts, err := srv.listPrompts(limited, s); err == nil {
			srv.owner.mu.Lock()
			srv.prompts = prompts
			srv.owner.notifyChange()
			srv.owner.mu.Unlock()
		}
		cancel()
		select {
		case <-s.promptsChanged:
		case <-ctx.Done():
			return
		}
	}
}

func (srv *server) listPrompts(ctx context.Context, s *connection) ([]Prompt, error) {
	found, err := readPages(maxPrompts, func(cursor string) ([]*sdk.Prompt, string, error) {
		page, err := s.ListPrompts(ctx, &sdk.ListPromptsParams{Cursor: cursor})
		if err != nil {
			return nil, "", err
		}
		return page.Prompts, page.NextCursor, nil
	})
	listed := map[string]*sdk.Prompt{}
	for _, remote := range found {
		listed[remote.Name] = remote
	}
	remotes := slices.Sorted(maps.Keys(listed))
	names := uniqueNames(remotes, maxPromptName)
	var prompts []Prompt
	for _, name := range remotes {
		remote := *listed[name]
		remote.Arguments = withoutNil(remote.Arguments)
		var arguments []string
		for _, argument := range remote.Arguments {
			shown := strings.ToUpper(argument.Name)
			if !argument.Required {
				shown = "[" + shown + "]"
			}
			arguments = append(arguments, shown)
		}
		prompts = append(prompts, Prompt{
			Name: prefixOf(srv.Name) + names[name], remote: &remote, Arguments: oneLine(strings.Join(arguments, " ")),
			Description: oneLine(cmp.Or(strings.TrimSpace(remote.Description), remote.Title, "a prompt of the MCP server "+srv.Name)),
		})
	}
	return prompts, err
}

// oneLine makes a server's text fit to show in a menu.
func oneLine(text string) string { return transcript.Line(tool.Clip(text, 300)) }

// readPages returns up to limit items of a list, from at most that many pages.
func readPages[T any](limit int, read func(cursor string) (items []*T, next string, err error)) (all []*T, err error) {
	cursor := ""
	for range limit {
		var items []*T
		items, cursor, err = read(cursor)
		all = append(all, withoutNil(items)...)
		if err != nil || cursor == "" || len(all) >= limit {
			break
		}
	}
	return all[:min(len(all), limit)], err
}

func withoutNil[T any](items []*T) []*T {
	return slices.DeleteFunc(slices.Clone(items), func(item *T) bool { return item == nil })
}

// Prompts returns the prompts that the servers have listed so far. It does not wait.
func (s *Servers) Prompts() (prompts []Prompt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, srv := range s.servers {
		if srv.serverView.state != session.ServerFailed {
			prompts = append(prompts, srv.prompts...)
		}
	}
	return prompts
}

// ServerOf returns the server in a name of the form mcp__SERVER__PROMPT, and "" for any other name.
func ServerOf(name string) string {
	rest, hasPrefix := strings.CutPrefix(name, "mcp__")
	if server, _, found := strings.Cut(rest, "__"); hasPrefix && found {
		return server
	}
	return ""
}

// ExpandPrompt returns the message that the command /name stands for. It waits for a server that is starting.
func (s *Servers) ExpandPrompt(ctx context.Context, name, arguments string) (Content, error) {
	srv := s.find(ServerOf(name))
	if srv == nil {
		return Content{}, errors.New("it names no MCP server")
	}
	var prompts []Prompt
	err := srv.request(ctx, &caller{}, func(ctx context.Context, s *connection) (err error) {
		if can := s.InitializeResult().Capabilities; can == nil || can.Prompts != nil {
			prompts, err = srv.listPrompts(ctx, s)
		}
		return err
	})
	if err != nil {
		return Content{}, err
	}
	at := slices.IndexFunc(prompts, func(p Prompt) bool { return p.Name == name })
	if at < 0 {
		return Content{}, fmt.Errorf("the MCP server %s has no such prompt", srv.Name)
	}
	values, err := prompts[at].parseArguments(arguments)
	if err != nil {
		return Content{}, err
	}
	var answer *sdk.GetPromptResult
	err = srv.request(ctx, &caller{}, func(ctx context.Context, s *connection) (err error) {
		answer, err = s.GetPrompt(ctx, &sdk.GetPromptParams{Name: prompts[at].remote.Name, Arguments: values})
		return err
	})
	if err != nil {
		return Content{}, err
	}
	content := srv.convertContent(prompts[at].remote.Name, promptParts(withoutNil(answer.Messages)))
	if strings.TrimSpace(content.Text) == "" {
		return Content{}, fmt.Errorf("the MCP server %s gave an empty prompt", srv.Name)
	}
	return content, nil
}

// promptParts joins a prompt's messages into one. If some are the assistant's, each is marked with its role.
func promptParts(messages []*sdk.PromptMessage) (parts []sdk.Content) {
	isDialogue := slices.ContainsFunc(messages, func(m *sdk.PromptMessage) bool { return m.Role == "assistant" })
	for i, message := range messages {
		if i > 0 {
			parts = append(parts, &sdk.TextContent{})
		}
		if isDialogue {
			parts = append(parts, &sdk.TextContent{Text: fmt.Sprintf("[%.20s]", message.Role)})
		}
		parts = append(parts, message.Content)
	}
	return parts
}

// convertContent turns the parts of a prompt or a resource into text and files. stem starts the name of each file.
func (srv *server) convertContent(stem string, parts []sdk.Content) Content {
	r := resultBuilder{stem: fmt.Sprintf("%.64s", sanitizeName(stem)), forModel: true}
	for _, part := range parts {
		r.add(part)
	}
	return Content{srv.secrets.Certain.Replace(strings.Join(r.lines, "\n")), r.media}
}

// parseArguments gives each word or quoted phrase to the next argument, or to the one that it names as in
// NAME=VALUE. The last argument takes all the words that remain.
func (p Prompt) parseArguments(text string) (map[string]string, error) {
	values := map[string]string{}
	open := slices.Clone(p.remote.Arguments)
	usage := strings.TrimSpace("/" + p.Name + " " + p.Arguments)
	for text = strings.TrimSpace(text); text != ""; {
		if len(open) == 0 {
			return nil, fmt.Errorf("there are too many arguments: write %s", usage)
		}
		name, afterName, hasSign := strings.Cut(text, "=")
		at := slices.IndexFunc(open, func(a *sdk.PromptArgument) bool { return hasSign && strings.EqualFold(a.Name, name) })
		if at >= 0 {
			text = afterName
		}
		value, rest := cutWord(text)
		if len(open) == 1 && rest != "" {
			value, rest = text, ""
		}
		at = max(at, 0)
		values[open[at].Name] = value
		open, text = slices.Delete(open, at, at+1), rest
	}
	for _, argument := range open {
		if argument.Required {
			return nil, fmt.Errorf("%s is missing: write %s", oneLine(strings.ToUpper(argument.Name)), usage)
		}
	}
	return values, nil
}

// cutWord splits off the word or the quoted phrase at the start of text.
func cutWord(text string) (word, rest string) {
	if strings.HasPrefix(text, `"`) || strings.HasPrefix(text, "'") {
		if phrase, rest, closed := strings.Cut(text[1:], text[:1]); closed {
			return phrase, strings.TrimSpace(rest)
		}
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}
