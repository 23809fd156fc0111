package foreign

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agent/internal/setup"
)

// maxRules limits each list in a file, since deny rules are used before anyone has trusted the file.
const maxRules = 5000

// Settings is what we use of a settings file of Claude Code.
type Settings struct {
	// Deny and Ask are rules as Claude Code writes them.
	Deny, Ask []string
	// DisabledServers names servers of .mcp.json that must not start.
	DisabledServers []string
	Grants
}

// Grants is the part of the settings that grants or runs something.
type Grants struct {
	// Allow holds rules as Claude Code writes them.
	Allow []string
	// Mode is the name of one of our modes, or empty.
	Mode string
	// Folders are the additional directories, as written.
	Folders []string
	Env     map[string]string
	// Hooks is the value of the key hooks, or nil.
	Hooks json.RawMessage
	// NoHooks turns off the hooks of every settings file. It counts as a grant, since a hook may be a guard.
	NoHooks bool
}

// ParseSettings reads a settings.json or a settings.local.json.
func ParseSettings(text string, report *setup.File) (s Settings, err error) {
	var top object
	if err := decodeJSON(text, &top); err != nil {
		return s, err
	}
	permissions, ok := top.takeObject("permissions")
	if !ok {
		report.Warn("permissions", "it must be an object, so no deny rule in it holds")
	}
	list := func(from object, key string) []string {
		texts, ok := from.takeList(key)
		if !ok {
			report.Warn("a part of "+key, "it must be a list of texts")
		}
		if len(texts) > maxRules {
			report.Warn("the end of "+key, fmt.Sprintf("a list has at most %d entries", maxRules))
		}
		return texts[:min(len(texts), maxRules)]
	}
	s.Deny, s.Ask, s.Allow = list(permissions, "deny"), list(permissions, "ask"), list(permissions, "allow")
	s.Folders, s.DisabledServers = list(permissions, "additionalDirectories"), list(top, "disabledMcpjsonServers")
	s.Mode = translateMode(permissions.take("defaultMode"), report)
	s.Env = takeEnv(top, report)
	s.NoHooks = top.take("disableAllHooks") == true
	if hooks := top.take("hooks"); hooks != nil {
		s.Hooks, _ = json.Marshal(hooks) // It came from JSON.
	}
	for _, key := range []string{"enableAllProjectMcpServers", "enabledMcpjsonServers"} {
		if top.take(key) != nil {
			report.Skip(key, "`agent trust` decides whether a project's servers start")
		}
	}
	warnOfRestrictions("permissions.", permissions, report)
	warnOfRestrictions("", top, report)
	permissions.skipRest("permissions.", report)
	top.skipRest("", report)
	return s, nil
}

func translateMode(value any, report *setup.File) string {
	switch value {
	case nil:
	case "default", "manual":
		return "ask"
	case "acceptEdits":
		return "accept-edits"
	case "plan":
		return "plan"
	case "auto", "bypassPermissions":
		report.Skip("permissions.defaultMode", "only you can turn approvals off, with --mode auto or --yes")
	default:
		report.Skip("permissions.defaultMode", "agent has no such mode")
	}
	return ""
}

func takeEnv(top object, report *setup.File) map[string]string {
	env, ok := top.takeMap("env")
	if !ok {
		report.Warn("a part of env", "it must map variables' names to texts")
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(strings.ToUpper(name), prefix) }
		switch {
		case !isVariableName(name) || strings.ContainsRune(env[name], 0):
			report.Warn("a part of env", "it is not a variable's name and value")
		case hasPrefix("ANTHROPIC_"), hasPrefix("CLAUDE_CODE_"):
			report.Skip("env."+name, "it sets up Claude Code itself")
		case strings.EqualFold(name, "HOME"), hasPrefix("XDG_"), hasPrefix("AGENT_"):
			report.Skip("env."+name, "agent and its sandbox depend on it")
		default:
			continue
		}
		delete(env, name)
	}
	return env
}

// warnOfRestrictions takes the keys that look as if they deny something, such as a misplaced deny list or
// sandbox.filesystem.denyRead, and warns that they do not hold.
func warnOfRestrictions(prefix string, table object, report *setup.File) {
	for _, key := range table.keys() {
		lower := strings.ToLower(key)
		inner, isObject := table[key].(map[string]any)
		items, isList := table[key].([]any)
		restricts := strings.HasPrefix(lower, "deny") || strings.HasPrefix(lower, "denied") ||
			slices.Contains([]string{"ask", "disallowedtools", "ignorepatterns"}, lower)
		switch {
		case restricts && (!isList || len(items) > 0):
			delete(table, key)
			report.Warn(prefix+key, "only permissions.deny and permissions.ask restrict agent")
		case isObject && strings.Count(prefix, ".") < 2:
			warnOfRestrictions(prefix+key+".", inner, report)
		}
	}
}
