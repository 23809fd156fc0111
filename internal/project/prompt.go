package project

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxPrompts = 500

// prompts returns a command for each prompt file, sorted by name. The file git/commit.md is the command git:commit.
func (p *Project) prompts(r *report) []Command {
	found := newCollection[Command](r, "prompts", maxPrompts)
	codex := p.ownFolder(p.Home.Codex, "prompts")
	for _, top := range slices.Concat(
		p.inRepository(".agents/prompts", ".claude/commands"), p.ownFolder(p.configDir, "prompts"),
		p.ownFolder(p.Home.sharedFolder(), "prompts"), p.ownFolder(p.Home.sharedFolder(), "commands"), p.ownFolder(p.Home.Claude, "commands"), codex,
	) {
		r.eachMarkdown(top, func(file source, parsed markdown) {
			if parsed.body == "" {
				r.fail(file, errors.New("it has no text to send"))
				return
			}
			path := strings.TrimSuffix(file.path[len(top.path)+1:], filepath.Ext(file.path))
			name := asName(strings.ReplaceAll(filepath.ToSlash(path), "/", ":"))
			text := template{
				text: parsed.body, names: parsed.list("arguments", ", "),
				mayCountFromZero: filepath.Base(top.path) == "commands", forCodex: len(codex) > 0 && top.path == codex[0].path,
			}
			command := Command{
				Name: name, Description: parsed.description(), Hint: parsed.prose("argument-hint"),
				Expand: func(_ context.Context, arguments string) (Message, error) {
					rebased := text
					rebased.text = rebaseMentions(text.text, top.join("../.."), p.workspace)
					return rebased.expand(arguments)
				},
			}
			if found.add(file, name, command) {
				r.useCommand(file, name)
				r.skipOtherKeys(file, parsed, "description", "argument-hint", "arguments", "disable-model-invocation")
			}
		})
	}
	return found.sorted()
}

// rebaseMentions makes each @path of a prompt file that was written for a folder above the workspace relative to the workspace.
func rebaseMentions(text string, folder source, workspace string) string {
	if folder.boundary == "" || folder.path == workspace {
		return text
	}
	return importPattern().ReplaceAllStringFunc(text, func(mention string) string {
		before, word, _ := strings.Cut(mention, "@")
		name := withoutPunctuation(word)
		file := folder.join(name)
		rel, err := filepath.Rel(workspace, file.path)
		if info, statErr := os.Stat(file.path); err != nil || statErr != nil || info.IsDir() || !filepath.IsLocal(name) {
			return mention
		}
		return before + "@" + filepath.ToSlash(rel) + word[len(name):]
	})
}
