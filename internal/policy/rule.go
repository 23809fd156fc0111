package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/assets"
)

var (
	// aliases maps a tool's name in a rule to the Access.Tool that its calls need.
	aliases   = map[string]string{"write": edit, "grep": read, "glob": read}
	isMCPName = lazyPattern(`^mcp__[\w*-]+$`)
)

// rule is a parsed rule. A bare rule has no pattern, and covers every use of its tool. Any other rule has its pattern
// in paths (read, edit and screenshot), in url (fetch and screenshot), in host (network) or in subject (other tools).
type rule struct {
	text    string
	tool    wildcard
	bare    bool
	paths   pathPatterns
	url     urlPattern
	host    hostPattern
	subject wildcard
}

func (r rule) appliesTo(tool string) bool { return r.tool.match(tool) }

func parseRules(texts []string) ([]rule, error) {
	rules := make([]rule, len(texts))
	for i, text := range texts {
		var err error
		rules[i], err = parseRule(strings.TrimSpace(text))
		if err != nil {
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
	case !slices.Contains(assets.ToolNames(), name) && !isMCPName(name) && name != network:
		return rule{}, noSuchTool(name)
	case opened && pattern == "":
		return rule{}, fmt.Errorf("the pattern is empty; write %s alone to cover every use", name)
	}
	if tool, ok := aliases[name]; ok {
		name = tool
	}
	r := rule{text: text, tool: parseWildcard(name), bare: !opened, host: anyHost}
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
	case name == screenshot:
		err = r.parseScreenshotPattern(pattern)
	case name == network:
		r.host, err = parseHostPattern(pattern)
	default:
		r.subject = parseWildcard(pattern)
	}
	return r, err
}
