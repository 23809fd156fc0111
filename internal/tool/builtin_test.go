package tool

import (
	"context"
	"reflect"
	"slices"
	"strings"
	"testing"

	"agent/assets"
	"agent/internal/browser"
	"agent/internal/project"
	"agent/internal/transcript"
)

func TestEachToolDeclaresItsEffectsAndHasADescriptionFile(t *testing.T) {
	env := newBench(t, nil).env
	env.Browser = &browser.Browser{}
	env.Skills = []project.Skill{{Name: "s"}}
	env.Delegate = func(context.Context, transcript.Task) (string, error) { return "", nil }
	names := []string{"channel_action"} // It exists only with a connector that has actions.
	var changing, sending []string
	for _, tool := range BuiltIn(env) {
		names = append(names, tool.Name)
		if !tool.Effects.ReadOnly() {
			changing = append(changing, tool.Name)
		}
		if tool.Effects.Has(Sends) {
			sending = append(sending, tool.Name)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(assets.ToolNames()))) {
		t.Errorf("the tools are %v, but the descriptions are %v", names, assets.ToolNames())
	}
	if want := []string{"write", "edit", "shell"}; !slices.Equal(changing, want) {
		t.Errorf("plan mode refuses %v, want %v", changing, want)
	}
	for _, name := range []string{"channel_list", "channel_send", "ask_user"} {
		if !slices.Contains(sending, name) {
			t.Errorf("%s could be offered to a subagent", name)
		}
	}
}

func TestAToolIsReadOnlyOnlyIfItSaysSo(t *testing.T) {
	for effects, want := range map[Effects]bool{
		0: false, Network: false, Sends: false, Reads | Writes: false, Reads | Runs: false,
		Reads: true, Reads | Network: true, Reads | Sends: true,
	} {
		if effects.ReadOnly() != want {
			t.Errorf("ReadOnly of the effects %05b is not %v", effects, want)
		}
	}
}

func TestResultsCarryDataForPeople(t *testing.T) {
	b := newBench(t, map[string]string{"a": "x\ny\nx\n", "empty": ""})
	count := func(n int, unit string, stated bool) transcript.Details {
		return transcript.Details{Count: transcript.Count{N: n, Unit: unit}, EndsWithCount: stated}
	}
	for _, test := range []struct {
		tool string
		args object
		want transcript.Details
	}{
		{"read", object{"path": "a", "offset": 2}, count(2, "line", true)},
		{"read", object{"path": "a", "reason": "why"}, count(3, "line", false)},
		{"read", object{"path": "empty", "offset": 5}, count(0, "line", false)},
		{"grep", object{"pattern": "x"}, count(2, "match", false)},
		{"grep", object{"pattern": "x", "context": 1}, count(2, "match", true)},
		{"grep", object{"pattern": "x", "files_only": true}, count(1, "file", true)},
		{"glob", object{"pattern": "*"}, count(2, "file", false)},
		{"fetch", b.site("text/plain", "four\n"), count(4, transcript.ByteUnit, false)},
		{"shell", object{"command": "true"}, transcript.Details{ExitCode: new(0)}},
		{"shell", object{"command": "exit 3"}, transcript.Details{ExitCode: new(3)}},
		{"shell", object{"command": "sleep 60", "timeout_seconds": 0.01}, transcript.Details{}},
		{"todo", object{"items": []object{{"text": "a", "status": "pending"}}}, transcript.Details{Todos: []transcript.Todo{{Text: "a", Status: "pending"}}}},
	} {
		if result, _ := b.call(test.tool, test.args); !reflect.DeepEqual(result.Details, test.want) {
			t.Errorf("%s %v has %+v, want %+v", test.tool, test.args, result.Details, test.want)
		}
	}
}

func TestTaskAndJobHaveSubjectsOfTheirOwn(t *testing.T) {
	task := taskTool(Env{Delegate: func(context.Context, transcript.Task) (string, error) { return "", nil }})
	long := strings.Repeat("é", 300)
	for _, test := range []struct {
		tool            Tool
		arguments, want string
	}{
		{task, `{"name":"scout","prompt":"Look."}`, "scout"},
		{task, `{"name":7,"prompt":"` + long + `"}`, long[:2*200] + "…"},
		{jobTool(Env{}), `{}`, "list"},
		{jobTool(Env{}), `{"id":"j1","stop":true}`, "stop j1"},
	} {
		if got := test.tool.Display([]byte(test.arguments)).Subject; got != test.want {
			t.Errorf("%s %s is about %q, want %q", test.tool.Name, test.arguments, got, test.want)
		}
	}
}
