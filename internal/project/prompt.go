package project

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
)

const maxPrompts = 200

// Prompt is a file that the user sends as a slash command.
type Prompt struct {
	// Name is one word, without the slash.
	Name, Description string
	body              string
}

// Prompts returns the workspace's prompt files and the user's own, sorted by name.
func (p *Project) Prompts() ([]Prompt, []error) {
	return collect(p, "prompts", ".claude/commands", maxPrompts, func(file source) (string, Prompt, []error) {
		extension := filepath.Ext(file.path)
		if !strings.EqualFold(extension, ".md") {
			return "", Prompt{}, nil
		}
		parsed, err := file.markdown()
		if err == nil && parsed.body == "" {
			err = errors.New("it has no text to send")
		}
		if err != nil {
			return "", Prompt{}, file.problem(err)
		}
		name := asName(strings.TrimSuffix(filepath.Base(file.path), extension))
		return name, Prompt{Name: name, Description: parsed.description(), body: parsed.body}, nil
	})
}

// Expand returns the message to send. $ARGUMENTS stands for all the arguments and
// $1 to $9 for one each, a word or a quoted phrase. Arguments after the last one that
// the file refers to are appended to the message.
func (p Prompt) Expand(arguments string) string {
	arguments = strings.TrimSpace(arguments)
	words := regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`).FindAllStringIndex(arguments, 9)
	var used int // used is the number of bytes of arguments that the file has referred to.
	// A longer number, such as the price in "$15", is matched so that it can be left unchanged.
	text := regexp.MustCompile(`\$(ARGUMENTS\b|[1-9](\d+|[.,]\d)?)`).ReplaceAllStringFunc(p.body, func(mark string) string {
		switch n := int(mark[1] - '1'); {
		case mark == "$ARGUMENTS":
			used = len(arguments)
			return arguments
		case len(mark) > len("$1"):
			return mark
		case n >= len(words):
			return ""
		default:
			used = max(used, words[n][1])
			return unquote(arguments[words[n][0]:words[n][1]])
		}
	})
	return strings.TrimSpace(text + "\n\n" + strings.TrimSpace(arguments[used:]))
}

func unquote(word string) string {
	if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '"' || word[0] == '\'') {
		return word[1:last]
	}
	return word
}
