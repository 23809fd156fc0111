package hook

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/tool"
	"agent/internal/transcript"
)

const (
	// maxTextBytes limits each text of a hook that reaches the model or the user.
	maxTextBytes = 10_000
	// maxProblemBytes limits the stderr that is quoted when a hook fails.
	maxProblemBytes = 600
	blockingCode    = 2
)

// Permission is what hooks say about asking the user. Of several, the highest counts.
type Permission int

// The answers of a PreToolUse hook that does not block its call.
const (
	Undecided Permission = iota
	Allow
	Ask
)

// Outcome is what the hooks of one event have said.
type Outcome struct {
	Event string
	// Blocked is set by exit code 2, and by the decisions "block" and "deny".
	Blocked bool
	Reason  string
	// Halted is set by "continue": false.
	Halted     bool
	HaltReason string

	Permission Permission
	AskReason  string
	// Arguments, if not nil, replace those of the call.
	Arguments json.RawMessage

	// Context is for the model. Messages are for the user, and include the hooks' failures.
	Context, Messages []string

	timedOut bool
}

// reply is the JSON that a hook may print.
type reply struct {
	Continue                                    *bool
	StopReason, SystemMessage, Decision, Reason string
	HookSpecificOutput                          struct {
		PermissionDecision, PermissionDecisionReason, AdditionalContext string
		UpdatedInput                                                    json.RawMessage
	}
}

// interpret returns what a hook has said, and the updated input if it gave one.
func interpret(h config.Hook, ended result) (o Outcome, updatedInput object) {
	var said reply
	isJSON := strings.HasPrefix(ended.stdout, "{") && json.Valid([]byte(ended.stdout))
	var mistake error
	if isJSON {
		mistake = json.Unmarshal([]byte(ended.stdout), &said) // The fields that have the right type still count.
	}
	canBlock := h.Event != config.SessionStart && h.Event != config.Notification
	textIsContext := h.Event == config.SessionStart || h.Event == config.UserPromptSubmit
	switch {
	case ended.err != nil:
		o.timedOut = errors.Is(ended.err, errTimedOut)
		o.report(h, ended.err.Error()+quote(ended.stderr))
	case ended.code == blockingCode && canBlock:
		o.block(h, cmp.Or(ended.stderr, said.HookSpecificOutput.PermissionDecisionReason, said.Reason))
	case ended.code != 0:
		o.report(h, fmt.Sprint("failed with exit code ", ended.code, quote(ended.stderr)))
	case isJSON:
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](mistake); ok {
			o.report(h, fmt.Sprintf("printed JSON in which %s has the wrong type, so that field is ignored", wrong.Field))
		}
		return o.follow(h, said, canBlock)
	case textIsContext:
		o.addContext(h, ended.stdout)
	case len(ended.stdout) > maxKeptBytes/2:
		o.report(h, "printed megabytes of text, which is ignored")
	case strings.HasPrefix(ended.stdout, "{") || strings.Contains(ended.stdout, `"permissionDecision"`):
		o.report(h, "printed something other than one valid JSON object, so it decides nothing"+quote(ended.stdout))
	}
	return o, nil
}

// follow returns o with what a hook's JSON says.
func (o *Outcome) follow(h config.Hook, said reply, canBlock bool) (_ Outcome, updatedInput object) {
	specific := said.HookSpecificOutput
	if said.Continue != nil && !*said.Continue {
		o.Halted, o.HaltReason = true, cmp.Or(clip(said.StopReason, maxTextBytes), describe(h, "gave no reason"))
	}
	if said.SystemMessage != "" {
		o.Messages = append(o.Messages, clip(said.SystemMessage, maxTextBytes))
	}
	o.addContext(h, specific.AdditionalContext)
	decision, reason := said.Decision, said.Reason
	if h.Event == config.PreToolUse {
		decision, reason = cmp.Or(specific.PermissionDecision, decision), cmp.Or(specific.PermissionDecisionReason, reason)
		updatedInput = decodeObject(specific.UpdatedInput)
	}
	switch decision {
	case "", "defer":
	case "block", "deny":
		if canBlock {
			o.block(h, reason)
		}
	case "allow", "approve":
		o.Permission = Allow
	case "ask":
		o.Permission, o.AskReason = Ask, clip(reason, maxProblemBytes)
	default:
		o.report(h, fmt.Sprintf("printed the unknown decision %.40q, which is ignored", decision))
	}
	return *o, updatedInput
}

func (o *Outcome) block(h config.Hook, reason string) {
	o.Blocked, o.Reason = true, cmp.Or(clip(reason, maxTextBytes), describe(h, "gave no reason"))
}

func (o *Outcome) addContext(h config.Hook, text string) {
	if len(text) > maxTextBytes {
		o.report(h, fmt.Sprintf("added more than %d bytes of context, so the model gets only the start and the end", maxTextBytes))
	}
	if strings.TrimSpace(text) != "" {
		o.Context = append(o.Context, clip(text, maxTextBytes))
	}
}

func (o *Outcome) report(h config.Hook, problem string) {
	o.Messages = append(o.Messages, describe(h, problem))
}

// describe returns a sentence whose subject is a hook. It leaves out the command's arguments, which may hold a secret.
func describe(h config.Hook, predicate string) string {
	const maxLabelBytes = 200
	label := transcript.Line(strings.TrimPrefix(h.Label(), "the hook "))
	return fmt.Sprintf("The hook `%s` %s", tool.Clip(label, maxLabelBytes), predicate)
}

// quote ends a sentence with a hook's output, if it has any.
func quote(output string) string {
	if output == "" {
		return "."
	}
	return ": " + clip(output, maxProblemBytes)
}

// clip keeps the start and the end of a long text, since a program may put its verdict in either.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2], "") + "\n[The middle is left out.]\n" + strings.ToValidUTF8(text[len(text)-limit/2:], "")
}

// combine gives the strictest decision of several outcomes, and all of their texts. Of several updated inputs the
// last counts, and only the hook that gave it can allow the call, since no other has seen it.
func combine(event string, outcomes []Outcome) Outcome {
	all := Outcome{Event: event}
	updater := Outcome{Permission: Allow}
	for _, o := range outcomes {
		all.Blocked, all.Halted, all.Permission = all.Blocked || o.Blocked, all.Halted || o.Halted, max(all.Permission, o.Permission)
		all.Reason, all.HaltReason, all.AskReason = join(all.Reason, o.Reason), join(all.HaltReason, o.HaltReason), join(all.AskReason, o.AskReason)
		all.Context, all.Messages = slices.Compact(append(all.Context, o.Context...)), slices.Compact(append(all.Messages, o.Messages...))
		if o.Arguments != nil {
			all.Arguments, updater = o.Arguments, o
		}
	}
	if all.Permission == Allow && updater.Permission != Allow {
		all.Permission = Undecided
	}
	return all
}

func join(first, second string) string {
	if first == second {
		return first
	}
	return strings.TrimSpace(first + "\n" + second)
}
