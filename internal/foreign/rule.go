package foreign

import (
	"errors"
	"path"
	"slices"
	"strings"
)

// Translator turns the permission rules of one settings file into ours. Where the two languages differ,
// an allow rule comes out narrower, and a deny or ask rule wider.
type Translator struct {
	// Workspace is where a relative path starts.
	Workspace string
	// Project is the folder that the file belongs to. It is empty for the user's own file.
	Project string
	// Slash is where a path that begins with one slash starts.
	Slash string
	// Home is the home folder, or empty.
	Home string
	// Servers are the names of the MCP servers as their files spell them.
	Servers []string
}

// Effect is the list that a rule is in.
type Effect string

// The effects.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// ErrNoSuchTool is the error for a rule about a tool that only Claude Code has. Leaving such a rule out loses nothing.
var ErrNoSuchTool = errors.New("agent has no such tool")

var errNeedsNoRule = errors.New("agent needs no rule for that")

// Translate returns our rules for one of Claude Code's. Its error says why there are none.
func (t Translator) Translate(effect Effect, rule string) ([]string, error) {
	name, rest, opened := strings.Cut(strings.TrimSpace(rule), "(")
	pattern, closed := strings.CutSuffix(rest, ")")
	if name == "" || opened && !closed {
		return nil, errors.New("it is not written as Tool or Tool(pattern)")
	}
	if effect == Allow && Mask(rule) != rule {
		return nil, errors.New("it seems to hold a secret, and the model is told the rules")
	}
	pattern = strings.NewReplacer(`\(`, "(", `\)`, ")", `\\`, `\`).Replace(pattern)
	if effect != Allow && name == "Bash" { // A command copied from a web page may have no-break spaces.
		pattern = strings.ReplaceAll(pattern, "\u00a0", " ")
	}
	if strings.TrimSpace(pattern) == "*" {
		pattern = ""
	}
	switch {
	case strings.HasPrefix(name, "mcp__") && effect == Allow && pattern != "":
		return nil, errors.New("a rule for an MCP tool takes no pattern")
	case strings.HasPrefix(name, "mcp__"):
		return t.mcpRules(effect, name)
	case effect == Allow:
		return t.allowRules(name, pattern)
	case strings.Contains(name, "*"):
		return t.rulesForTools(effect, name)
	}
	return t.restrictingRules(effect, strings.ToLower(strings.TrimSpace(name)), pattern)
}

func (t Translator) allowRules(name, pattern string) ([]string, error) {
	switch name {
	case "Bash":
		return shellRules(Allow, pattern)
	case "WebFetch":
		return fetchRules(Allow, pattern)
	case "Read":
		return t.pathRules(Allow, pattern, "read")
	case "Edit":
		return t.pathRules(Allow, pattern, "edit")
	case "Write", "MultiEdit":
		if pattern != "" {
			return nil, errors.New("only Edit(path) allows a path, in Claude Code too")
		}
		return []string{"edit"}, nil
	case "Grep", "Glob", "LS":
		return nil, errors.New("searching the workspace needs no rule, and only Read(path) allows another path")
	case "Agent", "Task", "Skill", "TodoWrite", "TodoRead", "AskUserQuestion", "BashOutput", "KillShell":
		return nil, errNeedsNoRule
	}
	return nil, ErrNoSuchTool
}

// restrictingRules translates a deny or an ask rule. The tool's name is in lower case.
func (t Translator) restrictingRules(effect Effect, name, pattern string) ([]string, error) {
	parameter, _, hasColon := strings.Cut(pattern, ":")
	if hasColon && slices.Contains([]string{"run_in_background", "dangerouslyDisableSandbox", "model", "isolation", "subagent_type"}, parameter) {
		return nil, errors.New("agent cannot match a tool's parameter")
	}
	switch name {
	case "bash":
		return shellRules(effect, pattern)
	case "webfetch":
		return fetchRules(effect, pattern)
	case "read", "grep", "glob", "ls", "notebookread":
		switch {
		case pattern == "" && (name == "ls" || name == "notebookread"):
			return nil, ErrNoSuchTool
		case pattern != "" && effect == Deny: // In Claude Code, what may not be read may not be changed either.
			return t.pathRules(effect, pattern, "read", "edit")
		}
		return t.pathRules(effect, pattern, "read")
	case "notebookedit":
		if pattern == "" {
			pattern = "*.ipynb"
		}
		return t.pathRules(effect, pattern, "edit")
	case "edit", "write", "multiedit":
		return t.pathRules(effect, pattern, "edit")
	case "agent", "task":
		return namedRules("task", pattern), nil
	case "skill":
		return namedRules("skill", strings.TrimSuffix(strings.TrimSuffix(pattern, ":*"), " *")), nil
	case "todowrite", "taskcreate", "taskupdate":
		return []string{"todo"}, nil
	case "askuserquestion":
		return []string{"ask_user"}, nil
	case "bashoutput", "killshell", "killbash", "taskoutput", "taskstop":
		return []string{"job"}, nil
	}
	if slices.Contains(strings.Fields(toolsWeLack), name) {
		return nil, ErrNoSuchTool
	}
	return nil, errors.New("agent knows no tool of that name")
}

// toolsWeLack are tools of Claude Code that have no counterpart here. Any other unknown name may be a typing mistake.
const toolsWeLack = `websearch powershell todoread slashcommand enterplanmode exitplanmode enterworktree exitworktree lsp monitor cd
	toolsearch taskget tasklist croncreate crondelete cronlist sendmessage listmcpresourcestool readmcpresourcetool`

// SearchTool returns "grep" or "glob" if the rule is that tool's bare name, and otherwise "". Our rules treat
// searching as reading, so the only way to deny one of these tools alone is not to offer it.
func SearchTool(rule string) string {
	name := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(rule)), "(*)")
	if name == "grep" || name == "glob" {
		return name
	}
	return ""
}

// rulesForTools translates a deny or an ask rule whose tool's name has a wildcard.
func (t Translator) rulesForTools(effect Effect, glob string) (rules []string, err error) {
	for _, name := range []string{"Bash", "WebFetch", "Read", "Edit", "Write", "Agent", "Skill", "TodoWrite", "AskUserQuestion"} {
		if matched, _ := path.Match(glob, name); matched {
			more, _ := t.restrictingRules(effect, strings.ToLower(name), "") // Each of these names has a rule.
			rules = append(rules, more...)
		}
	}
	switch start, _, _ := strings.Cut(glob, "*"); {
	case glob == "*":
		rules = append(rules, "mcp__*", "job", "screenshot", "channel_send", "channel_action", "channel_list")
	case strings.HasPrefix("mcp__", start): //nolint:gocritic // The text before the star may be a part of this prefix.
		rules = append(rules, "mcp__"+sanitize(glob[len(start):], "*"))
	case rules == nil:
		return nil, ErrNoSuchTool
	}
	return slices.Compact(rules), nil
}

func namedRules(tool, name string) []string {
	if name == "" {
		return []string{tool}
	}
	return slices.Compact([]string{tool + "(" + name + ")", tool + "(" + strings.ToLower(name) + ")"})
}

func shellRules(effect Effect, pattern string) ([]string, error) {
	pattern = strings.TrimSpace(pattern)
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`).Replace
	prefix, isPrefix := strings.CutSuffix(pattern, ":*")
	prefix = strings.TrimSpace(prefix)
	switch {
	case pattern == "":
		return []string{"shell"}, nil
	case isPrefix && prefix == "":
		return nil, errors.New("it names no command")
	case isPrefix && effect == Allow:
		return []string{"shell(" + literal(prefix) + " *)"}, nil
	case isPrefix && strings.Contains(prefix, " "): // The author of "npm run deploy:*" may mean deploy:prod too.
		return []string{"shell(" + prefix + " *)", "shell(" + prefix + ":*)"}, nil
	case isPrefix:
		return []string{"shell(" + prefix + " *)"}, nil
	case effect == Allow && strings.HasSuffix(pattern, " *") && strings.Count(pattern, "*")-strings.Count(pattern, `\*`) > 1:
		pattern += "*" // In Claude Code, a final star may stand for no argument only if it is the only star.
	case !strings.Contains(pattern, "*"):
		pattern = literal(pattern)
	}
	return []string{"shell(" + pattern + ")"}, nil
}

func fetchRules(effect Effect, pattern string) ([]string, error) {
	host, isDomain := strings.CutPrefix(strings.TrimSpace(pattern), "domain:")
	host = strings.TrimSpace(host)
	innerStar := host != "*" && strings.Contains(strings.TrimPrefix(host, "*."), "*")
	switch {
	case pattern == "":
		return []string{"fetch"}, nil
	case effect == Allow && (!isDomain || host == "" || strings.ContainsAny(host, "/:")):
		return nil, errors.New("it is not written as WebFetch(domain:example.com)")
	case effect == Allow && innerStar:
		return nil, errors.New("agent takes a star only at the start of a host")
	case !isDomain || strings.Contains(host, "/"):
		return []string{"fetch(" + host + ")"}, nil
	case innerStar: // The star takes over everything up to the next dot.
		_, suffix, _ := strings.Cut(host[strings.LastIndex(host, "*"):], ".")
		host = strings.TrimSuffix("*."+suffix, ".")
	}
	if effect == Deny { // Claude Code's sandbox keeps commands from a denied domain too.
		return []string{"fetch(" + host + ")", "network(" + host + ")"}, nil
	}
	return []string{"fetch(" + host + ")"}, nil
}

// The longest name of an MCP tool, and how much of a longer one is kept before its hash.
const (
	maxToolName  = 64
	keptToolName = 57
)

func (t Translator) mcpRules(effect Effect, name string) ([]string, error) {
	rest := strings.TrimPrefix(name, "mcp__")
	server, tool, _ := strings.Cut(rest, "__")
	for _, known := range t.Servers { // A server's own name may hold two underscores.
		known = sanitize(known, "")
		if after, found := strings.CutPrefix(rest+"__", known+"__"); found && len(known) > len(server) {
			server, tool = known, strings.TrimSuffix(after, "__")
		}
	}
	if tool == "" {
		tool = "*"
	}
	switch {
	case server == "":
		return nil, errors.New("it names no server")
	case !strings.Contains(server, "*"):
		return []string{ToolRule(effect, server, tool)}, nil
	case effect == Allow:
		return nil, errors.New("an allow rule must name its server")
	}
	return []string{"mcp__" + sanitize(rest, "*")}, nil
}

// ToolRule returns our rule for a server's tool. Both have the names that another agent knows them by.
func ToolRule(effect Effect, server, tool string) string {
	rule := "mcp__" + ServerName(server) + "__" + sanitize(tool, "*")
	if len(rule) > maxToolName && effect != Allow {
		return rule[:keptToolName] + "*"
	}
	return rule
}
