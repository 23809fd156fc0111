package project

import (
	"errors"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"agent/internal/transcript"
)

const (
	maxNameRunes        = 64
	maxDescriptionRunes = 500
)

// markdown is a parsed file that may begin with front matter.
type markdown struct {
	// fields holds what follows each key of the front matter, as written.
	fields map[string]string
	body   string
}

// markdown reads the file, and splits its front matter at the keys. Each value is parsed
// separately, because hand-written front matter is often not valid YAML as a whole.
func (s source) markdown() (markdown, error) {
	text, err := s.text()
	first, rest, _ := strings.Cut(text, "\n")
	if err != nil || strings.TrimSpace(first) != "---" {
		return markdown{body: text}, err
	}
	fields := map[string]string{}
	var key string
	var start, at int // These are the offsets in rest of key's value and of line.
	for line := range strings.Lines(rest) {
		name, _, hasColon := strings.Cut(line, ":")
		name = strings.TrimRightFunc(name, unicode.IsSpace)
		switch {
		case name == "---" && !hasColon:
			fields[key] = rest[start:at]
			return markdown{fields: fields, body: strings.TrimSpace(rest[at+len(line):])}, nil
		case strings.HasPrefix(line, "#"):
			fields[key], key = rest[start:at], ""
		case hasColon && !strings.ContainsFunc(name, unicode.IsSpace):
			fields[key] = rest[start:at]
			key, start = strings.ToLower(strings.Trim(name, `"'`)), at+strings.Index(line, ":")+1
		}
		at += len(line)
	}
	return markdown{}, errors.New("its front matter has no closing --- line")
}

// field returns a key's value, parsed as YAML or, if that fails, as plain text.
func (p markdown) field(key string) string {
	var parsed struct{ Value string }
	if yaml.Unmarshal([]byte("value: "+p.fields[key]), &parsed) != nil {
		return strings.TrimSpace(p.fields[key])
	}
	return parsed.Value
}

// description returns one short line: the front matter's description, or else the body's first line.
func (p markdown) description() string {
	// An unquoted description is taken as it is, since YAML would drop what follows a # as a comment.
	text := strings.TrimSpace(p.fields["description"])
	if strings.IndexAny(text, `"'|>`) == 0 {
		text = p.field("description")
	}
	if strings.TrimSpace(text) == "" {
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
