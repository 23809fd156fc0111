package project

import (
	"errors"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"agent/internal/transcript"
)

const (
	maxNameRunes        = 64
	maxDescriptionRunes = 1024
)

// markdown is a parsed file that may begin with front matter.
type markdown struct {
	// fields holds what follows each key of the front matter, as written, under its plainKey.
	fields map[string]string
	// keys lists the keys as they were written.
	keys []string
	body string
}

// plainKey makes argument-hint, argument_hint and argumentHint the same key.
func plainKey(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "-", ""), "_", ""))
}

// markdown reads the file, and splits its front matter at the keys. Each value is parsed
// separately, because hand-written front matter is often not valid YAML as a whole.
func (s source) markdown() (markdown, error) {
	text, err := s.text()
	first, rest, _ := strings.Cut(text, "\n")
	if err != nil || strings.TrimSpace(first) != "---" {
		return markdown{body: text}, err
	}
	parsed := markdown{fields: map[string]string{}}
	// Front matter that was copied from a web page has no-break spaces. Two spaces keep the offsets as they are.
	body := rest
	rest = strings.ReplaceAll(rest, "\u00a0", "  ")
	indent := rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]
	var key string
	var start, at int // These are the offsets in rest of key's value and of line.
	for line := range strings.Lines(rest) {
		name, _, hasColon := strings.Cut(strings.TrimPrefix(line, indent), ":")
		name = strings.TrimRightFunc(name, unicode.IsSpace)
		switch {
		case name == "---" && !hasColon:
			parsed.fields[key], parsed.body = rest[start:at], strings.TrimSpace(body[at+len(line):])
			return parsed, nil
		case strings.HasPrefix(line, "#") && key == "description":
			parsed.fields[key], key = rest[start:at], ""
		case hasColon && isKey(name):
			parsed.fields[key] = rest[start:at]
			name = strings.Trim(name, `"'`)
			key, start = plainKey(name), at+strings.Index(line, ":")+1
			parsed.keys = append(parsed.keys, name)
		}
		at += len(line)
	}
	return markdown{}, errors.New("its front matter has no closing --- line")
}

// isKey reports whether the text before a colon is a key. The description of an agent often goes on,
// with no indent, with a sample dialogue.
func isKey(name string) bool {
	return !strings.ContainsFunc(name, unicode.IsSpace) && !strings.ContainsAny(name, "#<") &&
		!slices.Contains([]string{"user", "assistant", "User", "Assistant", "Context", "Example", "Examples"}, name)
}

// raw returns a key's value as it was written.
func (p markdown) raw(key string) string { return strings.TrimSpace(p.fields[plainKey(key)]) }

// field returns a key's value, parsed as YAML or, if that fails, as plain text.
func (p markdown) field(key string) string {
	var parsed struct{ Value string }
	if yaml.Unmarshal([]byte("value: "+p.fields[plainKey(key)]), &parsed) != nil {
		return p.raw(key)
	}
	return parsed.Value
}

// prose returns a key's value as one line. An unquoted value is taken as it is, since YAML
// would drop what follows a # as a comment, and read [FILE] as a list.
func (p markdown) prose(key string) string {
	text := p.raw(key)
	if strings.IndexAny(text, `"'|>`) == 0 {
		text = p.field(key)
	}
	return oneLine(text, " ", maxDescriptionRunes)
}

// is reports whether a key has the given truth value. A key that is missing has neither.
func (p markdown) is(key string, value bool) bool {
	words := []string{"false", "no", "off", "0"}
	if value {
		words = []string{"true", "yes", "on", "1"}
	}
	return slices.Contains(words, strings.ToLower(p.field(key)))
}

// list returns the items of a YAML list, or of a text in which any of separators comes between them.
// It is nil only if the key has no value.
func (p markdown) list(key, separators string) []string {
	var parsed struct{ Value []string }
	err := yaml.Unmarshal([]byte("value: "+p.fields[plainKey(key)]), &parsed)
	lines := parsed.Value
	if err != nil { // It is a text, or a list with an item such as *.go, which YAML refuses.
		text := p.field(key)
		if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
			text = text[1 : len(text)-1]
		}
		lines = strings.Split(text, "\n")
	}
	if lines == nil {
		return nil
	}
	items := []string{}
	for _, line := range lines {
		line, _, _ = strings.Cut(" "+line, " #")
		for _, item := range splitOutsideBrackets(strings.TrimPrefix(strings.TrimSpace(line), "- "), separators) {
			if item := strings.Trim(item, " \t\"'"); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

// splitOutsideBrackets leaves *.{ts,tsx} and Bash(git add:*) whole.
func splitOutsideBrackets(text, separators string) (parts []string) {
	depth, start := 0, 0
	for at, r := range text {
		switch {
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		case depth <= 0 && strings.ContainsRune(separators, r):
			parts, start = append(parts, text[start:at]), at+1
		}
	}
	return append(parts, text[start:])
}

// description returns one short line: the front matter's description, or else the body's first line.
func (p markdown) description() string {
	text := p.prose("description")
	if text == "" {
		text, _, _ = strings.Cut(strings.TrimLeft(p.body, "# "), "\n")
	}
	return oneLine(text, " ", maxDescriptionRunes)
}

// asName makes text one word, which a model or a user can type.
func asName(text string) string { return oneLine(text, "-", maxNameRunes) }

func oneLine(text, blank string, limit int) string {
	runes := []rune(transcript.Line(strings.Join(strings.Fields(text), blank)))
	if len(runes) > limit {
		runes = append(runes[:limit-1], '…')
	}
	return string(runes)
}
