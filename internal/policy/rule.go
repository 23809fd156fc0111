package policy

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	toolNames = []string{
		read, "write", edit, shell, "grep", "glob", "channel_list", "channel_send", "channel_action",
		"ask_user", "task", "todo", fetch, "skill", "job",
	}
	aliases = map[string]string{"write": edit, "grep": read, "glob": read}
	mcpName = regexp.MustCompile(`^mcp__[\w*-]+$`)
)

// rule is a parsed rule. Unless it is bare, it has paths if it is for read or
// edit, a url if it is for fetch, and otherwise a subject.
type rule struct {
	text    string
	tool    wildcard
	bare    bool
	paths   pathPatterns
	url     urlPattern
	subject wildcard
}

func (r rule) binds(tool string) bool { return r.tool.match(tool) }

func parseRules(texts []string) ([]rule, error) {
	rules := make([]rule, len(texts))
	for i, text := range texts {
		var err error
		if rules[i], err = parseRule(strings.TrimSpace(text)); err != nil {
			return nil, fmt.Errorf("rule %q: %w", text, err)
		}
	}
	return rules, nil
}

func parseRule(text string) (rule, error) {
	name, rest, opened := strings.Cut(text, "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	switch {
	case name == "", opened && !closed, strings.ContainsAny(name, ") "):
		return rule{}, errors.New("write it as TOOL or TOOL(PATTERN), such as shell(go test *)")
	case !slices.Contains(toolNames, name) && !mcpName.MatchString(name):
		return rule{}, noSuchTool(name)
	case opened && pattern == "":
		return rule{}, fmt.Errorf("the pattern is empty; write %s alone to cover every use", name)
	}
	if tool, ok := aliases[name]; ok {
		name = tool
	}
	r := rule{text: text, tool: parseWildcard(name), bare: !opened}
	var err error
	switch {
	case r.bare:
	case name == read, name == edit:
		r.paths, err = parsePaths(pattern)
	case name == shell:
		r.subject = parseWildcard(strings.Trim(pattern, blanks))
		r.bare = pattern == "*"
	case name == fetch:
		r.url, err = parseURLPattern(pattern)
		r.bare = pattern == "*"
	default:
		r.subject = parseWildcard(pattern)
	}
	return r, err
}
