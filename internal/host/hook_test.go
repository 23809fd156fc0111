//go:build unix

package host_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/harness"
	"agent/internal/hook"
	"agent/internal/model/modeltest"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/transcript"
)

func TestEachEventReachesItsHookInOrder(t *testing.T) {
	var list []config.Hook
	for _, event := range []string{config.SessionStart, config.UserPromptSubmit, config.PreToolUse, config.PostToolUse, config.Stop} {
		list = append(list, claudeHook(event, "", `cat >> "$CLAUDE_PROJECT_DIR/inputs"`))
	}
	r := start(t, modeltest.Calls("shell", args{"command": "echo hi", "timeout_seconds": 50}).Says("Done."), yes, withoutCheckpoints, hooks(list...))
	r.run("go")
	inputs := r.hookInputs()
	call := args{"command": "echo hi", "timeout": 50000.0}
	for i, want := range []args{
		{"hook_event_name": "SessionStart", "source": "startup"},
		{"hook_event_name": "UserPromptSubmit", "prompt": "go"},
		{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": call},
		{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": call},
		{"hook_event_name": "Stop", "stop_hook_active": false, "last_assistant_message": "Done."},
	} {
		r.equal([]any{inputs[i]["session_id"], inputs[i]["cwd"], inputs[i]["permission_mode"]}, []any{r.id, r.agent.Workspace, "bypassPermissions"})
		for name, value := range want {
			r.equal(inputs[i][name], value)
		}
	}
	r.contains(inputs[3]["tool_response"].(args)["stdout"].(string), "hi")
	lines, err := os.ReadFile(inputs[4]["transcript_path"].(string))
	r.must(err)
	r.contains(string(lines), `"content":"go","role":"user"`, `"name":"Bash"`, `{"text":"Done.","type":"text"}`)
	r.shows("user: go", "tool: ok", "assistant: Done.")
}

func TestOurOwnHooksSeeOurNamesAndExitCode2Blocks(t *testing.T) {
	r := start(t, writesFileA("1").Says("No."), yes, hooks(
		ownHook(config.PreToolUse, "edit|write", "cat >> inputs; echo not today >&2; exit 2"),
		ownHook(config.PreToolUse, "Write", "touch wrong"), claudeHook(config.PreToolUse, "write", "touch wrong"), ownHook(config.PostToolUse, "", "touch wrong")))
	r.run("go")
	r.equal(r.hookInputs()[0]["tool_input"], args{"path": "a", "content": "1"})
	r.equal([]any{r.callStates(), r.exists("a"), r.exists("wrong")}, []any{[]transcript.State{transcript.CallDenied}, false, false})
	r.contains(r.lastRequest().Last().Text, "not today")
	r.contains(r.noticeTexts(), "PreToolUse(Write): touch` never runs: its matcher selects none of ask_user,")
	r.equal(strings.Count(r.noticeTexts(), "never runs"), 1)
}

func TestNoEditSlipsPastAnEditHook(t *testing.T) {
	edits := []args{{"old_string": "a", "new_string": "fine"}, {"old_string": "b", "new_string": "SECRET"}}
	script := modeltest.Calls("edit", args{"path": "f", "edits": edits}).Calls("edit", args{"path": "link", "old_string": "x", "new_string": "y"}).Says("No.")
	r := start(t, script, yes, hooks(claudeHook(config.PreToolUse, "Edit", `tee -a inputs | grep -qE 'SECRET|/locked"' && exit 2; exit 0`)))
	r.write("f", []byte("a\nb\n"))
	r.write("locked", []byte("x\n"))
	r.must(os.Symlink("locked", r.path("link")))
	r.run("go")
	r.equal(r.callStates(), []transcript.State{transcript.CallDenied, transcript.CallDenied})
	r.equal(r.hookInputs()[1]["tool_input"], args{"file_path": r.path("f"), "old_string": "b", "new_string": "SECRET"})
}

func TestAHookCanUpdateOneOfSeveralEdits(t *testing.T) {
	edits := []args{{"old_string": "a", "new_string": "1"}, {"old_string": "b", "new_string": "rude"}}
	update := claudeHook(config.PreToolUse, "Edit", `! grep -q '"rude"' || echo '{"hookSpecificOutput":{"updatedInput":{"new_string":"kind"}}}'`)
	r := start(t, modeltest.Calls("edit", args{"path": "f", "edits": edits}).Says("Done."), yes, hooks(update))
	r.write("f", []byte("a\nb\n"))
	r.run("go")
	r.equal(r.fileText("f"), "1\nkind\n")
}

func TestAHooksAllowSkipsOnlyAnOrdinaryApproval(t *testing.T) {
	script := writesFileA("1").Calls("write", args{"path": "denied", "content": "1"}).Calls("write", args{"path": "check.sh", "content": "1"}).
		Calls("shell", args{"command": "true", "unsandboxed": true, "reason": "why not"}).Says("Done.")
	guards := func(r *rig) {
		scripts := hook.Scripts([]config.Hook{{Command: "./check.sh"}}, r.agent.Workspace, nil)
		r.agent.Policy = r.agent.Policy.Guarding(policy.Installation{Scripts: scripts})
	}
	r := start(t, script, headless, denies("edit(denied)"), guards, hooks(decides(`"permissionDecision":"allow"`)))
	r.say("go")
	r.ends(transcript.Blocked)
	r.equal(r.callStates(), []transcript.State{transcript.CallOK, transcript.CallDenied, transcript.CallBlocked, transcript.CallBlocked})
}

func TestAHooksAllowDoesNotBeatPlanMode(t *testing.T) {
	planning := func(r *rig) { r.options.Workspace.Modes.Default = session.Planning }
	r := start(t, writesFileA("1").Says("No."), planning, hooks(decides(`"permissionDecision":"allow"`)))
	r.run("go")
	r.equal(r.callStates(), []transcript.State{transcript.CallDenied})
}

func TestAHookCanAskAndTheUserSeesTheUpdatedCall(t *testing.T) {
	ask := decides(`"permissionDecision":"ask","permissionDecisionReason":"Are you sure?","updatedInput":{"command":"touch new","description":"d"}`)
	r := start(t, modeltest.Calls("shell", args{"command": "touch old"}).Says("Done."), yes, hooks(ask))
	r.say("go")
	approval := r.answer(transcript.AllowOnce)
	r.ends(transcript.Completed)
	r.contains(approval.Text, "Are you sure?")
	r.equal([]any{approval.Command, r.exists("new"), r.exists("old")}, []any{"touch new", true, false})
	r.contains(r.lastRequest().Last().Text, "touch new")
}

func TestAHooksQuestionBlocksWhenNobodyIsThere(t *testing.T) {
	r := start(t, writesFileA("1").Says("No."), yes, headless, hooks(decides(`"permissionDecision":"ask","permissionDecisionReason":"Are you sure?"`)))
	r.say("go")
	r.ends(transcript.Blocked)
	r.contains(only[transcript.ToolResult](r).Text, "a hook asks for it. Are you sure?")
}

func TestAVisitorsRunHasOnlyTheHooksOfCallsAndTheyAllowNothing(t *testing.T) {
	for seesProject, want := range map[bool]string{true: "PreToolUse\n", false: ""} {
		t.Run(strconv.FormatBool(seesProject), func(t *testing.T) {
			r := start(t, writesFileA("1").Says("No."), hooks(
				ownHook(config.UserPromptSubmit, "", "echo prompt >> ran"), ownHook(config.Stop, "", "echo stop >> ran"),
				ownHook(config.PreToolUse, "", `echo PreToolUse >> ran; echo '{"decision":"approve"}'`)))
			r.write("ran", nil)
			r.agent.Profile.Project = &seesProject
			id, err := r.options.Workspace.Store.Create(false)
			r.must(err)
			journal, err := r.options.Workspace.Store.Open(id)
			r.must(err)
			defer journal.Close()
			message, err := journal.Append(transcript.User{ID: "m", Text: "go"})
			r.must(err)
			r.must(r.agent.Run(r.ctx, harness.Turn{Session: journal, Start: message, Scope: harness.Scope{HideUserState: true}}))
			r.equal([]any{r.fileText("ran"), r.exists("a")}, []any{want, false})
		})
	}
}

func TestAnUpdatedInputIsJudgedAgain(t *testing.T) {
	r := start(t, writesFileA("1").Says("No."), yes, denies("edit(denied)"), hooks(decides(`"permissionDecision":"allow","updatedInput":{"file_path":"denied"}`)))
	r.run("go")
	r.equal([]any{r.callStates(), r.exists("a"), r.exists("denied")}, []any{[]transcript.State{transcript.CallDenied}, false, false})
}

func TestAHookEndsTheTurnFromASubagentsCall(t *testing.T) {
	halt := claudeHook(config.PreToolUse, "Write", `cat >> inputs; echo '{"continue":false,"stopReason":"Out of hours","systemMessage":"Go home"}'`)
	r := start(t, modeltest.Calls("task", args{"prompt": "work"}).Calls("write", args{"path": "a", "content": "1"}), yes, hooks(halt))
	r.say("go")
	r.contains(r.ends(transcript.Blocked).Error, "Out of hours")
	r.equal([]any{r.exists("a"), len(r.server.Requests()), r.hookInputs()[0]["agent_id"] != nil}, []any{false, 2, true})
	r.shows("user: go", "tool: error", "notice: Go home", "notice: Blocked: a PreToolUse hook ended the turn: Out of hours")
}

func TestAFormattersChangeIsShownToTheModelAndRewoundWithTheTurn(t *testing.T) {
	script := writesFileA("one\n").Calls("write", args{"path": "a", "content": "two\n"}).Says("Done.")
	r := start(t, script, yes, hooks(
		claudeHook(config.PostToolUse, "Edit|Write", `tr a-z A-Z < a > b; cp b a; echo needs a test >&2; exit 2`), claudeHook(config.Stop, "", "touch c")))
	r.equal(r.run("go").ChangedFiles, []string{"a", "b", "c"})
	r.equal(r.callStates(), []transcript.State{transcript.CallOK, transcript.CallOK})
	r.contains(r.lastRequest().Last().Text, "-two\n+TWO", "needs a test")
	_, err := session.Call(r.ctx, r.session, session.Rewind{To: r.events()[0].Seq, Files: true})
	r.must(err)
	r.equal([]bool{r.exists("a"), r.exists("b"), r.exists("c")}, []bool{false, false, false})
}

var secretScanner = ownHook(config.UserPromptSubmit, "", `if grep -q hunter2; then echo has a password >&2; exit 2; fi; echo It is Tuesday.`)

func TestABlockedPromptIsKeptAndNeverSent(t *testing.T) {
	r := start(t, modeltest.Says("Hello."), hooks(secretScanner))
	r.say("use hunter2")
	r.ends(transcript.Blocked)
	r.restart()
	r.run("hi")
	r.lacks(string(r.lastRequest().Body), "hunter2", "password")
	r.contains(r.lastRequest().Last().Text, "hi", "It is Tuesday.")
	r.shows("user: use hunter2", "notice: Blocked: a UserPromptSubmit hook kept the message from the model: has a password", "user: hi", "assistant: Hello.")
}

func TestABlockedSteeringMessageLeavesTheRunGoing(t *testing.T) {
	reply := make(chan struct{})
	r := start(t, modeltest.Waits(reply).Calls("glob", args{"pattern": "*"}).Says("Done."), hooks(secretScanner))
	r.say("go")
	r.must(r.do(session.Say{Text: "use hunter2", Steers: true}))
	close(reply)
	r.ends(transcript.Completed)
	r.lacks(string(r.lastRequest().Body), "hunter2")
	r.contains(r.noticeTexts(), "has a password")
}

func TestAPromptWhoseCheckWasCutShortIsNotSentLater(t *testing.T) {
	slowOnce := ownHook(config.UserPromptSubmit, "", `[ -e began ] || { echo > began; sleep 600; }; `+secretScanner.Command)
	for name, cutShort := range map[string]func(*rig){"crash": (*rig).crash, "interrupt": func(r *rig) { r.must(r.do(session.Stop{})) }} {
		t.Run(name, func(t *testing.T) {
			r := start(t, modeltest.Says("Hello."), hooks(slowOnce))
			r.say("use hunter2")
			r.waitForLine("began")
			cutShort(r)
			r.ends(transcript.Interrupted)
			r.run("hi")
			r.lacks(string(r.lastRequest().Body), "hunter2")
		})
	}
}

func TestAStopHookSendsTheModelBackABoundedNumberOfTimes(t *testing.T) {
	script := modeltest.Answers(func(modeltest.Request) modeltest.Step { return modeltest.Step{Text: "Done."} })
	r := start(t, script, hooks(ownHook(config.Stop, "", `cat >> inputs; echo '{"decision":"block","reason":"Tests fail"}'`)))
	r.run("go")
	inputs := r.hookInputs()
	r.equal([]any{len(r.server.Requests()), inputs[0]["stop_hook_active"], inputs[1]["stop_hook_active"]}, []any{9, false, true})
	r.contains(r.lastRequest().Last().Text, "Tests fail")
	r.contains(r.noticeTexts(), "which is the limit")
}

func TestSessionStartRunsOnceAndAgainAfterACompactionOrAResume(t *testing.T) {
	starts := ownHook(config.SessionStart, "", `cat >> inputs; echo Use tabs.; echo 'export GREETING="good day"' >> "$CLAUDE_ENV_FILE"`)
	script := modeltest.Calls("shell", args{"command": "echo $GREETING"}).Says("1").Says("2").Says("Summary.").Says("3").Says("4")
	r := start(t, script, yes, hooks(starts))
	r.run("one")
	r.contains(only[transcript.ToolResult](r).Text, "good day")
	r.run("two")
	r.must(r.do(session.Compact{}))
	r.run("three")
	r.contains(r.lastRequest().Last().Text, "Summary.", "Use tabs.")
	hooks(starts)(r)
	r.restart()
	r.run("four")
	var sources []any
	for _, input := range r.hookInputs() {
		sources = append(sources, input["source"])
	}
	r.equal(sources, []any{"startup", "compact", "resume"})
}

func TestABrokenHookIsReportedAndDoesNotBlock(t *testing.T) {
	hangs := ownHook(config.PreToolUse, "", "trap '' TERM; sleep 600")
	hangs.Timeout = 50 * time.Millisecond
	list := []config.Hook{hangs}
	for _, command := range []string{"yes", "kill -KILL $$", "echo oops >&2; exit 1", "./missing.sh", `echo '{"decision": '`, "sleep 600 & echo $! > child"} {
		list = append(list, ownHook(config.PreToolUse, "", command))
	}
	r := start(t, writesFileA(strings.Repeat("more than a pipe holds\n", 10_000)).Says("Done."), yes, hooks(list...), func(r *rig) { r.agent.ContextWindow = 1 << 20 })
	r.run("go")
	r.equal(r.exists("a"), true)
	r.contains(r.noticeTexts(), "timed out after 0.05 s", "yes` printed more than", "crashed", "exit code 1: oops", "exit code 127", "valid JSON")
	r.lacks(string(r.lastRequest().Body), "oops")
	r.waitForExit("child")
}

func TestAnInterruptEndsAHookAndTheCallKeepsItsResult(t *testing.T) {
	r := start(t, writesFileA("1"), yes, hooks(ownHook(config.PostToolUse, "", "sleep 600 & echo $! > child; wait")))
	r.say("go")
	r.waitForLine("child")
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.equal(r.callStates(), []transcript.State{transcript.CallOK})
	r.waitForExit("child")
}

func TestANotificationDoesNotHoldUpItsApproval(t *testing.T) {
	r := start(t, writesFileA("1"), hooks(
		ownHook(config.Notification, "permission_prompt", "cat >> inputs; echo $$ > child; sleep 600"), ownHook(config.Notification, "idle_prompt", "touch wrong")))
	r.say("go")
	next[transcript.Approval](r)
	r.waitForLine("child")
	r.contains(r.hookInputs()[0]["message"].(string), "needs your permission to use write")
	r.must(r.do(session.Stop{}))
	r.ends(transcript.Interrupted)
	r.waitForExit("child")
	r.equal(r.exists("wrong"), false)
}
