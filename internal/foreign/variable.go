package foreign

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Variable is a reference to an environment variable.
type Variable struct {
	Name string
	// Default takes the place of a variable that is not set, if HasDefault is true.
	Default    string
	HasDefault bool
}

// String writes the reference as a shell would.
func (v Variable) String() string {
	if v.HasDefault {
		return "${" + v.Name + ":-" + v.Default + "}"
	}
	return "${" + v.Name + "}"
}

// Scope gives the values for the references in a server's entry.
type Scope struct {
	// Project is the folder that the file belongs to.
	Project, Home string
	Lookup        func(Variable) string
}

// Expand returns a copy of s with its references replaced. Its error names one that only an editor can fill in.
func (s Server) Expand(scope Scope) (Server, error) {
	e := expander{Scope: scope, inputs: s.Inputs}
	expandValues := func(table map[string]string) map[string]string {
		table = maps.Clone(table)
		for _, name := range slices.Sorted(maps.Keys(table)) {
			table[name] = e.expand(table[name])
		}
		return table
	}
	s.Command = slices.Clone(s.Command)
	if !s.Literal {
		for i, word := range s.Command {
			s.Command[i] = e.expand(word)
		}
		s.Env = expandValues(s.Env)
	}
	s.URL, s.Headers, s.EnvFile, s.Dir = e.expand(s.URL), expandValues(s.Headers), e.expand(s.EnvFile), e.expand(s.Dir)
	s.OAuth.ClientID, s.OAuth.ClientSecret = e.expand(s.OAuth.ClientID), e.expand(s.OAuth.ClientSecret)
	return s, e.err
}

type expander struct {
	Scope
	inputs map[string]string
	err    error
}

// expand makes one pass, so a value that looks like a reference is not expanded again.
func (e *expander) expand(text string) string {
	var out strings.Builder
	for {
		before, rest, opened := strings.Cut(text, "${")
		end := closingBrace(rest)
		if !opened || end < 0 {
			return out.String() + text
		}
		out.WriteString(before + e.value(rest[:end]))
		text = rest[end+1:]
	}
}

// closingBrace returns the index of the brace that ends a reference, or -1. A default may hold references of its
// own, a few levels deep.
func closingBrace(text string) int {
	const maxDepth = 4
	depth := 0
	for i := 0; i < len(text) && depth < maxDepth; i++ {
		switch {
		case strings.HasPrefix(text[i:], "${"):
			depth++
		case text[i] == '}' && depth == 0:
			return i
		case text[i] == '}':
			depth--
		}
	}
	return -1
}

func (e *expander) value(reference string) string {
	name, fallback, hasDefault := strings.Cut(reference, ":-")
	switch name {
	case "workspaceFolder", "workspaceRoot", "cwd", "CLAUDE_PROJECT_DIR":
		return e.Project
	case "workspaceFolderBasename":
		return filepath.Base(e.Project)
	case "userHome":
		return e.Home
	case "pathSeparator", "/":
		return string(filepath.Separator)
	}
	switch kind, id, _ := strings.Cut(name, ":"); kind {
	case "env":
		name = id
	case "input": // VS Code would ask for the value. Here it comes from a variable: API_KEY for the input api-key.
		name = strings.ToUpper(strings.ReplaceAll(sanitize(id, ""), "-", "_"))
		return e.Lookup(Variable{Name: name, Default: e.inputs[id], HasDefault: e.inputs[id] != ""})
	case "config", "command", "workspaceFolder":
		e.err = cmp.Or(e.err, fmt.Errorf("it uses ${%.60s}, which only the editor can fill in", name))
	}
	if !isVariableName(name) { // Such as ${1}, which is for a shell.
		return "${" + reference + "}"
	}
	return e.Lookup(Variable{Name: name, Default: e.expand(fallback), HasDefault: hasDefault})
}

func isVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool { return !isWordRune(r) })
}

// ParseEnvFile reads the NAME=VALUE lines of a .env file. It expands nothing.
func ParseEnvFile(text string) map[string]string {
	variables := map[string]string{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		name, value, assigns := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !assigns || !isVariableName(name) {
			continue
		}
		if value == "" || value[0] != '"' && value[0] != '\'' {
			value, _, _ = strings.Cut(value, " #")
			variables[name] = strings.TrimSpace(value)
			continue
		}
		quote := value[:1]
		value = value[1:]
		if end := closingQuote(value, quote); end >= 0 {
			value = value[:end]
		} else if end := closingQuote(text, quote); end >= 0 { // The value goes on over several lines.
			value, text = value+"\n"+text[:end], text[end+1:]
		}
		if quote == `"` {
			value = strings.ReplaceAll(strings.ReplaceAll(value, `\n`, "\n"), `\"`, `"`)
		}
		variables[name] = value
	}
	return variables
}

func closingQuote(text, quote string) int {
	for i := range len(text) {
		if text[i] == quote[0] && (quote == "'" || i == 0 || text[i-1] != '\\') {
			return i
		}
	}
	return -1
}
