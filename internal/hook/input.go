package hook

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"

	"agent/internal/config"
	"agent/internal/policy"
	"agent/internal/transcript"
)

// object is a JSON object.
type object = map[string]any

// Event is what hooks are told.
type Event struct {
	// Name is one of the config's events, such as config.Stop.
	Name string
	// Kind is what a matcher selects at SessionStart and Notification: the source, or the type.
	Kind string
	// Mode is the permission_mode.
	Mode string
	// Fields are the input's fields that only this event has.
	Fields map[string]any
	// Call is set for PreToolUse and PostToolUse.
	Call *Call
	// EnvFile, at SessionStart, is where hooks can export variables. See Session.LoadExports.
	EnvFile string
	// Transcript, if not nil, writes the conversation to a file and returns its path. It is called only if a hook matches.
	Transcript func() string
	// Conceal, if not nil, removes keys from the input.
	Conceal func(string) string

	transcriptPath string
}

// Call is a prepared call of a tool.
type Call struct {
	ID, Tool  string
	Arguments json.RawMessage
	Needs     []policy.Access
	// Result is set for PostToolUse.
	Result *transcript.ToolResult
}

// selects reports whether a hook of this event is meant for it.
func (e Event) selects(h config.Hook) bool {
	switch {
	case e.Call != nil && h.Claude:
		return claudeName(h, e.Call) != "" && meetsCondition(h.If, e.Call)
	case e.Call != nil:
		return h.Matches(e.Call.Tool)
	}
	return h.If == "" && (e.Kind == "" || h.Matches(e.Kind))
}

// view is a call as one run of a hook sees it.
type view struct {
	tool     string
	input    object
	response any
	// set applies one field of an updated input to the call's own arguments.
	set func(arguments object, name string, value any)
}

func (e Event) views(h config.Hook, workspace string) []view {
	if h.Claude {
		return claudeViews(claudeName(h, e.Call), e.Call, workspace)
	}
	return []view{ownView(e.Call)}
}

func ownView(call *Call) view {
	v := view{tool: call.Tool, input: decodeObject(call.Arguments), set: func(arguments object, name string, value any) { arguments[name] = value }}
	if call.Result != nil {
		v.response = object{"text": call.Result.Text}
	}
	return v
}

// update applies the fields in which a hook's updated input differs from the view, and reports whether there were any.
func (v view) update(arguments, updated object) bool {
	before, shown := encode(arguments), decodeObject(encode(v.input))
	for name, value := range updated {
		if !reflect.DeepEqual(shown[name], value) {
			v.set(arguments, name, value)
		}
	}
	return !bytes.Equal(before, encode(arguments))
}

// input returns a hook's stdin, which is one line.
func (s *Session) input(e Event, v view) string {
	fields := object{
		"session_id": s.id, "transcript_path": e.transcriptPath, "cwd": s.workspace, "permission_mode": e.Mode, "hook_event_name": e.Name,
	}
	maps.Copy(fields, e.Fields)
	if e.Call != nil {
		fields["tool_name"], fields["tool_input"], fields["tool_use_id"] = v.tool, v.input, e.Call.ID
	}
	if v.response != nil {
		fields["tool_response"] = v.response
	}
	line := string(encode(fields)) + "\n"
	if e.Conceal != nil {
		return e.Conceal(line)
	}
	return line
}

func (e Event) variables() []string {
	if e.EnvFile == "" {
		return nil
	}
	return []string{"CLAUDE_ENV_FILE=" + e.EnvFile}
}

// decodeObject keeps numbers as they were written. Anything but an object gives an empty one.
func decodeObject(data json.RawMessage) (fields object) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&fields) != nil || fields == nil {
		return object{}
	}
	return fields
}

func encode(value any) json.RawMessage {
	data, _ := transcript.JSON(value) // Every value here is plain data, which always marshals.
	return data
}
