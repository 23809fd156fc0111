package hook

import (
	"errors"
	"slices"
	"strings"

	"agent/assets"
	"agent/internal/config"
)

// Warnings returns an error for each hook of our own config whose matcher can select nothing, such as "Bash" in the
// place of "shell". Such a hook would otherwise leave its user believing that calls are checked.
func Warnings(hooks []config.Hook) (warnings []error) {
	for _, h := range hooks {
		var names []string
		switch {
		case h.Claude:
		case h.Event == config.SessionStart:
			names = []string{"startup", "resume", "compact"}
		case h.Event == config.Notification:
			names = []string{"permission_prompt", "elicitation_dialog", "idle_prompt"}
		case h.Event != config.PreToolUse && h.Event != config.PostToolUse:
		case !strings.Contains(h.Matcher, "mcp") && !strings.Contains(h.Matcher, "__"):
			names = append(assets.ToolNames(), "mcp__SERVER__TOOL")
		}
		if names != nil && !slices.ContainsFunc(names, h.Matches) {
			warnings = append(warnings, errors.New(describe(h, "never runs: its matcher selects none of "+strings.Join(names, ", "))))
		}
	}
	return warnings
}

// Warnings is Warnings for the Runner's hooks.
func (r *Runner) Warnings() []error { return Warnings(r.hooks) }
