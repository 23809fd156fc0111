package hook

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"agent/internal/config"
	"agent/internal/policy"
)

// claudeTool says how Claude Code names one of our tools. Other tools, such as an MCP server's, keep their names.
type claudeTool struct {
	// names are those that the tool has had there. A hook sees the first that its matcher selects.
	names []string
	// arguments has our name and theirs for each argument that needs no other change.
	arguments [][2]string
}

func claudeToolFor(name string) (t claudeTool, known bool) {
	file := [2]string{"path", "file_path"}
	same := func(name string) [2]string { return [2]string{name, name} }
	switch name {
	case "shell":
		t = claudeTool{[]string{"Bash"}, [][2]string{same("command"), {"background", "run_in_background"}, {"unsandboxed", "dangerouslyDisableSandbox"}}}
	case "read":
		t = claudeTool{[]string{"Read"}, [][2]string{file, same("offset"), same("limit")}}
	case "write":
		t = claudeTool{[]string{"Write"}, [][2]string{file, same("content")}}
	case "edit":
		t = claudeTool{[]string{"Edit", "MultiEdit"}, [][2]string{file, same("old_string"), same("new_string"), same("replace_all"), same("edits")}}
	case "grep":
		t = claudeTool{[]string{"Grep"}, [][2]string{same("pattern"), same("path"), same("glob"), {"context", "-C"}, {"ignore_case", "-i"}}}
	case "glob":
		t = claudeTool{[]string{"Glob"}, [][2]string{same("pattern"), same("path")}}
	case "fetch":
		t = claudeTool{[]string{"WebFetch"}, [][2]string{same("url")}}
	case "task":
		t = claudeTool{[]string{"Task", "Agent"}, [][2]string{same("prompt"), {"name", "description"}, {"profile", "subagent_type"}}}
	case "skill":
		t = claudeTool{[]string{"Skill"}, [][2]string{{"name", "skill"}}}
	case "todo":
		t = claudeTool{names: []string{"TodoWrite"}}
	case "ask_user":
		t = claudeTool{names: []string{"AskUserQuestion"}}
	default:
		return claudeTool{names: []string{name}}, false
	}
	return t, true
}

// claudeName returns the name under which a hook's matcher selects a call, or "" if it does not.
func claudeName(h config.Hook, call *Call) string {
	t, _ := claudeToolFor(call.Tool)
	for _, name := range t.names {
		if h.Matches(name) && (name != "MultiEdit" || len(listOf(decodeObject(call.Arguments)["edits"])) > 0) {
			return name
		}
	}
	return ""
}

// meetsCondition reports whether a call matches a hook's `if`, such as Bash(git *). The rule is read as a deny rule
// is, so that it finds a command inside a script. If its pattern cannot be checked, the hook runs.
func meetsCondition(condition string, call *Call) bool {
	name, pattern, _ := strings.Cut(strings.TrimSuffix(condition, ")"), "(")
	t, _ := claudeToolFor(call.Tool)
	switch {
	case condition == "":
		return true
	case strings.HasPrefix(name, "mcp__"):
		return strings.HasPrefix(call.Tool+"__", strings.TrimSuffix(name, "__*")+"__")
	case !slices.Contains(t.names, name) && (name != "Edit" || call.Tool != "write"):
		return false
	case pattern == "" || len(call.Needs) == 0:
		return true
	}
	switch call.Needs[0].Tool {
	case "shell":
		if prefix, found := strings.CutSuffix(pattern, ":*"); found {
			pattern = prefix + " *"
		}
	case "read", "edit":
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/") // One slash is the project's root, and two are the system's.
	default:
		return true
	}
	rule, err := policy.New(nil, []string{call.Needs[0].Tool + "(" + pattern + ")"})
	return err != nil || rule.Judge(call.Needs...).Effect == policy.Deny
}

// claudeViews returns a call as Claude Code would have made it. A hook that may block the call gets a view of each of
// several edits, and of each name of a file that is reached through a link, so that nothing slips past it.
func claudeViews(name string, call *Call, workspace string) (views []view) {
	t, known := claudeToolFor(call.Tool)
	if !known {
		v := ownView(call)
		if call.Result != nil {
			v.response = []object{{"type": "text", "text": call.Result.Text}}
		}
		return []view{v}
	}
	base := view{tool: name, input: t.translate(call.Tool, decodeObject(call.Arguments)), set: t.set}
	paths := pathsOf(call, workspace)
	key := "file_path"
	if base.input[key] == nil {
		key = "path"
	}
	if base.input[key] == nil || len(paths) == 0 {
		paths = []string{""}
	}
	for _, path := range paths {
		v := base
		if path != "" {
			v.input = with(base.input, object{key: path})
		}
		edits := listOf(v.input["edits"])
		switch {
		case call.Result != nil:
			v.response = claudeResponse(call, path)
			return []view{joinEdits(v, edits)}
		case name == "Edit" && len(edits) > 0:
			views = append(views, splitEdits(v, edits)...)
		default:
			views = append(views, v)
		}
	}
	return views
}

// pathsOf returns the absolute path of the file that a call uses, and then the link by which it was named, if any.
func pathsOf(call *Call, workspace string) (paths []string) {
	if len(call.Needs) == 0 || call.Needs[0].Tool != "read" && call.Needs[0].Tool != "edit" {
		return nil
	}
	need := call.Needs[0]
	for _, path := range []string{need.Subject, cmp.Or(need.Named, need.Subject)} {
		paths = append(paths, absolute(workspace, filepath.FromSlash(path)))
	}
	return slices.Compact(paths)
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// translate returns our arguments as Claude Code's tool_input.
func (t claudeTool) translate(tool string, arguments object) object {
	input := object{}
	for _, names := range t.arguments {
		if value := arguments[names[0]]; value != nil {
			input[names[1]] = value
		}
	}
	switch tool {
	case "shell":
		if seconds := numberOf(arguments["timeout_seconds"]); seconds > 0 {
			input["timeout"] = seconds * 1000
		}
		if description, ok := cmp.Or(arguments["description"], arguments["reason"]).(string); ok {
			input["description"] = description
		}
	case "grep":
		input["output_mode"] = "content"
		if arguments["files_only"] == true {
			input["output_mode"] = "files_with_matches"
		}
	case "fetch":
		input["prompt"] = ""
	case "task":
		input = with(object{"description": "", "subagent_type": "general-purpose"}, input)
	case "todo":
		todos := []object{}
		for _, item := range listOf(arguments["items"]) {
			todos = append(todos, object{"content": item["text"], "activeForm": item["text"], "status": item["status"]})
		}
		input["todos"] = todos
	case "ask_user":
		options := []object{}
		labels, _ := arguments["options"].([]any)
		for _, label := range labels {
			options = append(options, object{"label": label})
		}
		input["questions"] = []object{{"question": arguments["question"], "options": options}}
	}
	return input
}

// set is the reverse of translate for one field. It drops a field for which our tool has no argument.
func (t claudeTool) set(arguments object, name string, value any) {
	for _, names := range t.arguments {
		if names[1] == name {
			arguments[names[0]] = value
		}
	}
	switch {
	case name == "timeout" && t.names[0] == "Bash":
		arguments["timeout_seconds"] = numberOf(value) / 1000
	case name == "output_mode" && t.names[0] == "Grep":
		arguments["files_only"] = value == "files_with_matches"
	}
}

// splitEdits returns a view of each of several edits, as a call of its own.
func splitEdits(whole view, edits []object) (views []view) {
	for i, edit := range edits {
		set := func(arguments object, name string, value any) {
			switch name {
			case "old_string", "new_string", "replace_all":
				listOf(arguments["edits"])[i][name] = value
			case "file_path":
				whole.set(arguments, name, value)
			}
		}
		views = append(views, view{tool: whole.tool, input: with(edit, object{"file_path": whole.input["file_path"]}), set: set})
	}
	return views
}

// joinEdits shows several edits as one, so that a formatter runs once and a checker still sees all of the new text.
func joinEdits(v view, edits []object) view {
	if len(edits) == 0 {
		return v
	}
	for _, name := range []string{"old_string", "new_string"} {
		var texts []string
		for _, edit := range edits {
			text, _ := edit[name].(string)
			texts = append(texts, text)
		}
		v.input = with(v.input, object{name: strings.Join(texts, "\n")})
	}
	return v
}

func claudeResponse(call *Call, path string) any {
	text := call.Result.Text
	switch call.Tool {
	case "shell":
		if text == "(no output)" {
			text = ""
		}
		return object{"stdout": text, "stderr": "", "interrupted": false, "isImage": false}
	case "write", "edit":
		return object{"filePath": path, "success": true}
	case "read":
		return object{"type": "text", "file": object{"filePath": path, "content": text}}
	case "task":
		return object{"status": "completed", "content": []object{{"type": "text", "text": text}}}
	}
	return object{"result": text}
}

// with returns a copy of base that has the fields of more too.
func with(base, more object) object {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

// listOf returns the objects in a decoded list.
func listOf(value any) (objects []object) {
	items, _ := value.([]any)
	for _, item := range items {
		if fields, ok := item.(object); ok {
			objects = append(objects, fields)
		}
	}
	return objects
}

// numberOf returns a decoded number, or zero for any other value.
func numberOf(value any) float64 {
	number, _ := value.(json.Number)
	float, _ := number.Float64()
	return float
}
