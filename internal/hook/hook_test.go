//go:build unix

package hook

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/policy"
	"agent/internal/transcript"
)

func TestScriptsFindsWhatACommandMayRun(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"check", "my tools/lint", "sub/run", "TODO.md", "out", ".claude/hooks/a.py"} {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, nil, 0o644) != nil {
			t.Fatal("cannot write", path)
		}
	}
	for command, want := range map[string][]string{
		`./check`:                       {"check"},
		`./not-yet && python3 later.py`: {"later.py", "not-yet"},
		`"$CLAUDE_PROJECT_DIR"/my\ tools/lint --fix`:    {"my tools/lint"},
		`sh "${CLAUDE_PROJECT_DIR:-.}/check"|cat`:       {"check"},
		`bash "$(git rev-parse --show-toplevel)/check"`: {"check"},
		`cd sub && sh run`:                              {"sub/run"},
		`bash -lc 'true; sh check'`:                     {"check"},
		`S=check; sh $S`:                                {"check"},
		`sh < ~/check`:                                  {"check"},
		`lint --plugin=check`:                           {"check"},
		`uv run .claude/hooks/a.py`:                     {".claude/hooks", ".claude/hooks/a.py"},
		`cat TODO.md >> out; find sub -name '*.py'`:     nil,
	} {
		var got []string
		for _, path := range Scripts([]config.Hook{{Command: command}}, dir, []string{"HOME=" + dir}) {
			got = append(got, strings.TrimPrefix(path, dir+"/"))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestAConditionNarrowsAHook(t *testing.T) {
	push := &Call{Tool: "shell", Needs: []policy.Access{{Tool: "shell", Subject: "make && git push origin"}}}
	write := &Call{Tool: "write", Needs: []policy.Access{{Tool: "edit", Subject: "src/a.ts"}}}
	mcp := &Call{Tool: "mcp__db__query"}
	for condition, want := range map[string]*Call{
		"Bash": push, "Bash(git push *)": push, "Bash(git push:*)": push, "Bash(rm *)": nil,
		"Edit(*.ts)": write, "Write(/src/**)": write, "Edit(*.go)": nil, "Read": nil, "mcp__db": mcp, "mcp__db__*": mcp, "mcp__d": nil,
	} {
		for _, call := range []*Call{push, write, mcp} {
			if got := meetsCondition(condition, call); got != (call == want) {
				t.Errorf("%s on %s: got %v", condition, call.Tool, got)
			}
		}
	}
}

func TestCallsAreShownInClaudeCodesTerms(t *testing.T) {
	file := []policy.Access{{Tool: "read", Subject: "a"}}
	for want, call := range map[string]Call{
		`Read {"file_path":"/w/a","limit":5}`:                                       {Tool: "read", Arguments: []byte(`{"path":"a","limit":5}`), Needs: file},
		`Grep {"-i":true,"output_mode":"content","path":"/w/a","pattern":"x"}`:      {Tool: "grep", Arguments: []byte(`{"pattern":"x","path":"a","ignore_case":true}`), Needs: file},
		`Task {"description":"","prompt":"p","subagent_type":"general-purpose"}`:    {Tool: "task", Arguments: []byte(`{"prompt":"p"}`)},
		`TodoWrite {"todos":[{"activeForm":"t","content":"t","status":"pending"}]}`: {Tool: "todo", Arguments: []byte(`{"items":[{"text":"t","status":"pending"}]}`)},
		`mcp__db__query {"id":12345678901234567890,"path":"a"}`:                     {Tool: "mcp__db__query", Arguments: []byte(`{"id":12345678901234567890,"path":"a"}`)},
		`Edit {"edits":[{"new_string":"1"},{"new_string":"2"}],"file_path":"/w/a","new_string":"1\n2","old_string":"\n"}`: {
			Tool: "edit", Arguments: []byte(`{"path":"a","edits":[{"new_string":"1"},{"new_string":"2"}]}`), Needs: file, Result: &transcript.ToolResult{},
		},
	} {
		views := Event{Call: &call}.views(config.Hook{Claude: true}, "/w")
		if got := views[0].tool + " " + string(encode(views[0].input)); got != want || len(views) != 1 {
			t.Errorf("got %s in %d views, want %s", got, len(views), want)
		}
	}
}

func TestWhatHooksSayIsCombined(t *testing.T) {
	const allow = `echo '{"decision":"approve"}'`
	for name, test := range map[string]struct {
		commands []string
		want     Outcome
	}{
		"plain text is ignored": {[]string{"echo hello"}, Outcome{}},
		"deny beats allow": {
			[]string{allow, `printf '\357\273\277{"hookSpecificOutput":{"permissionDecision":"deny",\r\n"permissionDecisionReason":"no"}}\r\n'`},
			Outcome{Blocked: true, Reason: "no", Permission: Allow},
		},
		"ask beats allow":          {[]string{allow, `echo '{"hookSpecificOutput":{"permissionDecision":"ask"}}'`}, Outcome{Permission: Ask}},
		"exit code 2 beats JSON":   {[]string{allow + "; echo no >&2; exit 2"}, Outcome{Blocked: true, Reason: "no"}},
		"a repeated command":       {[]string{"mkdir once", "mkdir once"}, Outcome{}},
		"an allow of an old input": {[]string{allow, `echo '{"hookSpecificOutput":{"updatedInput":{"a":2}}}'`}, Outcome{Arguments: json.RawMessage(`{"a":2,"b":1}`)}},
		"an unchanged input":       {[]string{`echo '{"hookSpecificOutput":{"updatedInput":{"a":1,"b":1}}}'`}, Outcome{}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var hooks []config.Hook
			for _, command := range test.commands {
				hooks = append(hooks, config.Hook{Event: config.PreToolUse, Command: command, Timeout: time.Minute})
			}
			runner := New(hooks, t.TempDir(), []string{"PATH=" + os.Getenv("PATH")})
			defer runner.Close()
			got := runner.Session("s").Run(t.Context(), Event{Name: config.PreToolUse, Call: &Call{Tool: "t", Arguments: []byte(`{"a":1,"b":1}`)}})
			test.want.Event = config.PreToolUse
			if !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %+v, want %+v", got, test.want)
			}
		})
	}
}

func TestABackgroundHookDecidesNothingAndIsHeardLater(t *testing.T) {
	runner := New([]config.Hook{
		{Event: config.Stop, Command: "echo tests fail >&2; exit 2", Async: true, Timeout: time.Minute},
		{Event: config.Notification, Command: "exit 3", Timeout: time.Minute},
	}, t.TempDir(), nil)
	defer runner.Close()
	session := runner.Session("s")
	wait := func() Outcome {
		for {
			if finished := session.TakeFinished(); len(finished) > 0 {
				return finished[0]
			}
			time.Sleep(time.Millisecond)
		}
	}
	if session.Run(t.Context(), Event{Name: config.Stop}).Blocked {
		t.Error("it blocked")
	}
	if got := wait().Context; !slices.Equal(got, []string{"tests fail"}) {
		t.Errorf("the context is %q", got)
	}
	session.NotifyAfter(0, Event{Name: config.Notification, Kind: "idle_prompt"})
	if got := wait().Messages; !slices.Equal(got, []string{"The hook `Notification: exit` failed with exit code 3."}) {
		t.Errorf("the messages are %q", got)
	}
}
