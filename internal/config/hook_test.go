package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestAMistakeInAHookIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"[[hooks.PreTool]]\ncommand = 'x'":                            "f:1: hooks.PreTool is not an event; the events are SessionStart,",
		"[hooks.Stop]\ncommand = 'x'\nmatcher = '('":                  "hooks.Stop",
		"[[hooks.Stop]]\ncomand = 'x'":                                "f:2: hooks.Stop.comand is not a setting; the keys here are matcher, command,",
		"[[hooks.Stop]]\ncommand = ['x']":                             "f:2: hooks.Stop.command must be a string",
		"[[hooks.Stop]]\ncommand = 'x'\ntimeout_seconds = 0":          "f:3: hooks.Stop.timeout_seconds must be from 1",
		"[[hooks.Stop]]\ncommand = 'x'\nmatcher = '(?!a)'":            "f:3: hooks.Stop.matcher must be names",
		"[[hooks.Stop]]\ncommand = 'x'\n[[hooks.Stop]]\nmatcher = ''": "(in hook 2 of this event)",
	} {
		if _, err := parse("f", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestAMatcherIsNamesOrARegularExpression(t *testing.T) {
	for matcher, want := range map[string]bool{"": true, "*": true, "TodoWrite": true, "Edit, TodoWrite": true, "Edit|Write": false, "Todo.*": true, "^Write$": false} {
		if got := (Hook{Matcher: matcher}).Matches("TodoWrite"); got != want {
			t.Errorf("%q: got %v", matcher, got)
		}
	}
}

func TestEachOfClaudeCodesHooksIsUsedOrReported(t *testing.T) {
	hooks, skipped := ParseClaudeHooks("f", []byte(`{
		"PreToolUse": [
			{"matcher": "Bash", "hooks": [{"type": "prompt", "prompt": "p"}, {"type": "command", "command": "a", "timeout": 1.5}, {"command": 1}]},
			{"matcher": "(?!x)", "hooks": [{"type": "command", "command": "b"}]},
			{"command": "c"}
		],
		"PreCompact": [{"hooks": [{"type": "command", "command": "d"}]}],
		"Stop": "e"}`))
	var got []string
	for _, hook := range hooks {
		got = append(got, fmt.Sprint(hook, " ", hook.Timeout))
	}
	for _, part := range skipped {
		got = append(got, fmt.Sprint(part.Name, " ", part.Broken))
	}
	want := []string{
		"PreToolUse(Bash): a 1.5s", "hooks.PreCompact false", "hooks.PreToolUse[0].hooks[0] false", "hooks.PreToolUse[0].hooks[2] true",
		"hooks.PreToolUse[1] true", "hooks.PreToolUse[2] true", "hooks.Stop true",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
