package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

// The events at which a hook can run. The names are Claude Code's.
const (
	SessionStart     = "SessionStart"
	UserPromptSubmit = "UserPromptSubmit"
	PreToolUse       = "PreToolUse"
	PostToolUse      = "PostToolUse"
	Notification     = "Notification"
	Stop             = "Stop"
)

var hookEvents = []string{SessionStart, UserPromptSubmit, PreToolUse, PostToolUse, Notification, Stop}

const (
	defaultHookSeconds = 60
	// defaultClaudeHookSeconds is what Claude Code allows, and so what scripts written for it may need.
	defaultClaudeHookSeconds = 600
	// maxHooks limits the hooks of one file, since all that match an event run at once.
	maxHooks = 200
)

// Hook is a command that runs at an event of a session.
type Hook struct {
	Event string
	// Matcher selects tools, or kinds of the event. See Matches.
	Matcher string
	// If is a permission rule in Claude Code's syntax, which a call must match too. It may be empty.
	If string
	// Command is a line for the shell, unless Args is not nil. Then it is a program, and Args are its arguments.
	Command string
	Args    []string
	Timeout time.Duration
	// Async says that nothing waits for the hook, so that it decides nothing.
	Async bool
	// Claude marks a hook from one of Claude Code's files, which sees that agent's names for tools and arguments.
	Claude bool
	// Origin is the file that names the hook.
	Origin string
	// Env is added to the command's environment, as NAME=VALUE.
	Env []string
	// ProjectDir is the folder that holds the hook's .claude folder. Empty means the workspace.
	ProjectDir string
}

// String describes the hook in one line. The text comes from a file, so it is not safe to print.
func (h Hook) String() string {
	event := h.Event
	if h.Matcher != "" {
		event += "(" + h.Matcher + ")"
	}
	return event + ": " + strings.Join(append([]string{h.Command}, h.Args...), " ")
}

// Matches reports whether the hook's matcher selects name. An empty matcher and "*" select everything. Plain
// names, separated by "|" or ",", must be equal to it. Any other matcher is a regular expression.
func (h Hook) Matches(name string) bool {
	if matchesAll(h.Matcher) {
		return true
	}
	if isNameList(h.Matcher) {
		return slices.Contains(strings.FieldsFunc(h.Matcher, func(r rune) bool { return strings.ContainsRune("|, ", r) }), name)
	}
	matched, _ := regexp.MatchString(h.Matcher, name) // The matcher was checked when its file was read.
	return matched
}

func matchesAll(matcher string) bool { return matcher == "" || matcher == "*" }

func isNameList(matcher string) bool {
	return strings.Trim(strings.ToLower(matcher), "abcdefghijklmnopqrstuvwxyz0123456789_-|, ") == ""
}

func checkMatcher(matcher string) (problem string) {
	if matchesAll(matcher) || isNameList(matcher) {
		return ""
	}
	if _, err := regexp.Compile(matcher); err != nil {
		return "must be names such as a|b, or a regular expression without lookaround: " + strings.TrimPrefix(err.Error(), "error parsing regexp: ")
	}
	return ""
}

// hookTable is a [[hooks.EVENT]] table.
type hookTable struct {
	Matcher        string `toml:"matcher"`
	Command        string `toml:"command"`
	TimeoutSeconds *int   `toml:"timeout_seconds"`
	// Timeout is Claude Code's name for TimeoutSeconds.
	Timeout *int `toml:"timeout"`
}

// hookTables are the tables of each event.
type hookTables map[string][]hookTable

func (tables hookTables) check() (key []string, problem string) {
	count := 0
	for _, event := range slices.Sorted(maps.Keys(tables)) {
		if !slices.Contains(hookEvents, event) {
			return []string{"hooks", event}, "is not an event; the events are " + strings.Join(hookEvents, ", ")
		}
		for i, table := range tables[event] {
			if key, problem := table.check(); problem != "" {
				if len(tables[event]) > 1 { // The error's line is that of the first table.
					problem += fmt.Sprintf(" (in hook %d of this event)", i+1)
				}
				return []string{"hooks", event, key}, problem
			}
		}
		count += len(tables[event])
	}
	if count > maxHooks {
		return []string{"hooks"}, fmt.Sprintf("has over %d hooks", maxHooks)
	}
	return nil, ""
}

func (t hookTable) check() (key, problem string) {
	switch {
	case strings.TrimSpace(t.Command) == "":
		return "command", `must be a line for the shell, such as "./check.sh"`
	case t.Timeout != nil && t.TimeoutSeconds != nil:
		return "timeout", "does not go with timeout_seconds: keep one of them"
	case t.Timeout != nil && (*t.Timeout < 1 || *t.Timeout > maxSeconds):
		return "timeout", wantSeconds
	case t.seconds() < 1 || t.seconds() > maxSeconds:
		return "timeout_seconds", wantSeconds
	}
	return "matcher", checkMatcher(strings.TrimSpace(t.Matcher))
}

func (t hookTable) seconds() int {
	return valueOr(cmp.Or(t.TimeoutSeconds, t.Timeout), defaultHookSeconds)
}

// hooks returns the hooks of one config.toml.
func (d document) hooks() (hooks []Hook) {
	for _, event := range hookEvents {
		for _, table := range d.Hooks[event] {
			hooks = append(hooks, Hook{
				Event: event, Matcher: strings.TrimSpace(table.Matcher), Command: table.Command,
				Timeout: time.Duration(table.seconds()) * time.Second, Origin: d.path,
			})
		}
	}
	return hooks
}

// SkippedHook is a part of Claude Code's `hooks` that will not run.
type SkippedHook struct {
	// Name says which part, such as "hooks.PreCompact".
	Name, Reason string
	// Broken is set for a mistake in the file, and not for a feature that this agent lacks.
	Broken bool
}

// ParseClaudeHooks reads the value of `hooks` in one of Claude Code's settings files, whose path is origin.
// A mistake costs only the hook that has it.
func ParseClaudeHooks(origin string, raw json.RawMessage) (hooks []Hook, skipped []SkippedHook) {
	var events map[string]json.RawMessage
	if len(raw) > 0 && json.Unmarshal(raw, &events) != nil {
		return nil, []SkippedHook{{"hooks", "it must be an object with a list for each event", true}}
	}
	for _, event := range slices.Sorted(maps.Keys(events)) {
		name := "hooks." + event
		var groups []json.RawMessage
		switch {
		case !slices.Contains(hookEvents, event):
			skipped = append(skipped, SkippedHook{name, "this event is not supported", false})
		case json.Unmarshal(events[event], &groups) != nil:
			skipped = append(skipped, SkippedHook{name, "it must be a list", true})
		}
		for i, group := range groups {
			found, left := parseClaudeGroup(Hook{Event: event, Claude: true, Origin: origin}, fmt.Sprintf("%s[%d]", name, i), group)
			hooks, skipped = append(hooks, found...), append(skipped, left...)
		}
	}
	if len(hooks) > maxHooks {
		return nil, []SkippedHook{{"hooks", fmt.Sprintf("there are over %d", maxHooks), true}}
	}
	return hooks, skipped
}

// parseClaudeGroup reads a matcher with its hooks. Each hook starts as a copy of base.
func parseClaudeGroup(base Hook, name string, raw json.RawMessage) (hooks []Hook, skipped []SkippedHook) {
	var group struct {
		Matcher string
		Hooks   []json.RawMessage
	}
	if json.Unmarshal(raw, &group) != nil || group.Hooks == nil {
		return nil, []SkippedHook{{name, `it must be an object with a list "hooks", and perhaps a string "matcher"`, true}}
	}
	base.Matcher = strings.TrimSpace(group.Matcher)
	if problem := checkMatcher(base.Matcher); problem != "" {
		return nil, []SkippedHook{{name, "its matcher " + problem, true}}
	}
	for i, entry := range group.Hooks {
		hook, skip := parseClaudeHook(base, entry)
		if skip.Reason != "" {
			skip.Name = fmt.Sprintf("%s.hooks[%d]", name, i)
			skipped = append(skipped, skip)
			continue
		}
		hooks = append(hooks, hook)
	}
	return hooks, skipped
}

func parseClaudeHook(hook Hook, raw json.RawMessage) (Hook, SkippedHook) {
	var entry struct {
		Type, Command, If, Shell string
		Args                     []string
		Timeout                  float64
		Async, AsyncRewake       bool
	}
	switch err := json.Unmarshal(raw, &entry); {
	case err != nil:
		return hook, SkippedHook{Reason: `it must be an object with a string "command", and perhaps a number "timeout"`, Broken: true}
	case entry.Type != "command" && entry.Type != "":
		return hook, SkippedHook{Reason: fmt.Sprintf(`the type %.40q is not supported, only "command"`, entry.Type)}
	case entry.Shell != "bash" && entry.Shell != "":
		return hook, SkippedHook{Reason: fmt.Sprintf(`the shell %.40q is not supported, only "bash"`, entry.Shell)}
	case strings.TrimSpace(entry.Command) == "":
		return hook, SkippedHook{Reason: `it has no "command"`, Broken: true}
	}
	if entry.Timeout <= 0 {
		entry.Timeout = defaultClaudeHookSeconds
	}
	hook.Command, hook.Args, hook.If, hook.Async = entry.Command, entry.Args, strings.TrimSpace(entry.If), entry.Async || entry.AsyncRewake
	hook.Timeout = time.Duration(min(entry.Timeout, maxSeconds) * float64(time.Second))
	return hook, SkippedHook{}
}
