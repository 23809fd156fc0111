//go:build unix

package e2e

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func TestAnEditorShowsARunAndATerminalContinuesIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Then(model.Step{Reasoning: "First I read.", Text: "Let me look.", Deltas: 4}).And("read", args{"path": "a.txt"}).
		Calls("todo", args{"items": []args{{"text": "Mend a.txt", "status": "in_progress"}}}).
		Calls("edit", args{"path": "a.txt", "old_string": "two", "new_string": "2"}).Says("Mended.").
		Says("From the terminal.").Says("Back in the editor."))
	w.Write("a.txt", []byte("one\ntwo\n"))
	path := `"path":"` + filepath.Join(w.dir, "a.txt") + `"`
	s := w.StartEditor().NewSession(w.dir)

	turn := s.Prompt("mend it")
	s.Asked(path, `"oldText":"one\ntwo\n"`, `"newText":"one\n2\n"`, "allow_once", "allow_always", "reject_once").Choose("allow")
	turn.Stops("end_turn")
	equal(t, "the reasoning", s.Text("agent_thought"), "First I read.")
	if text := s.Text("agent_message"); !strings.HasPrefix(text, "Let me look.Mended.") {
		t.Errorf("the editor shows %q", text)
	}
	equal(t, "the echo of the prompt", s.Text("user_message"), "")
	holdsAll(t, s.Updates("tool_call"), `"kind":"read"`, `"kind":"edit"`, path)
	holdsAll(t, s.Updates("tool_call_update"), `"in_progress"`, `"completed"`, `"newText":"one\n2\n"`)
	holdsAll(t, s.Updates("plan"), "Mend a.txt", "in_progress")
	holdsAll(t, s.Updates("session_info_update"), "mend it")
	holdsAll(t, s.Updates("usage_update"), `"used"`)
	equal(t, "a.txt", string(contentOf(t, filepath.Join(w.dir, "a.txt"))), "one\n2\n")
	s.Quit()

	term := w.StartTUI("-c").Sees("mend it", "Mended.").Submit("and here").Sees("From the terminal.")
	again := w.StartEditor()
	holdsAll(t, again.Call("session/list", args{"cwd": w.dir}), s.id, "mend it")
	again.Request("session/load", args{"cwd": w.dir, "sessionId": s.id, "mcpServers": []args{}}).Fails("open in another terminal")
	term.Quit()
	s = again.Load(w.dir, s.id)
	equal(t, "the user's messages", s.Text("user_message"), "mend itand here")
	holdsAll(t, s.Text("agent_message"), "Let me look.", "Mended.", "From the terminal.")
	holdsAll(t, s.Updates("tool_call"), `"completed"`, `"newText":"one\n2\n"`)
	s.Prompt("once more").Stops("end_turn")
	holdsAll(t, string(w.model.LastRequest().Body), "mend it", "and here")

	s.Call("session/delete", args{"sessionId": s.id})
	equal(t, "the list", s.Call("session/list", args{"cwd": w.dir}), `{"sessions":[]}`)
	s.Prompt("gone").Fails("-32002", "is not open")
}

func TestAnEditorResumesASessionWithAFurtherFolder(t *testing.T) {
	t.Parallel()
	further := t.TempDir()
	file := filepath.Join(further, "b.txt")
	check(t, os.WriteFile(file, []byte("in the further folder"), 0o644))
	w := newWorld(t, model.Says("Earlier.").Cuts("Cut sho").Then(model.Step{Text: "Whole."}).And("read", args{"path": file}).Says("Done."))
	w.Run("send", "first")
	s := editorSession{w.StartEditor(), w.Sessions()[0]}
	s.Call("session/resume", args{"sessionId": s.id, "cwd": w.dir, "mcpServers": []args{}, "additionalDirectories": []string{further}})
	s.Prompt("second").Stops("end_turn")
	w.ModelGot("in the further folder")
	text := s.Text("agent_message")
	holdsAll(t, text, "\n\nWhole.") // The retry starts a paragraph.
	equal(t, "the history's presence", strings.Contains(text, "Earlier."), false)
}

func TestAnEditorAnswersApprovals(t *testing.T) {
	t.Parallel()
	touch := func(name string) args { return args{"command": "touch " + name} }
	w := newWorld(t, model.Calls("shell", touch("denied")).Calls("shell", touch("unoffered")).Calls("shell", touch("kept")).Says("Done.").
		Calls("shell", touch("kept")).Says("Again.").
		Calls("task", args{"name": "scribe", "prompt": "write"}).Calls("write", args{"path": "by-mode", "content": "x\n"}).Says("Written.").Says("Done."))
	e := w.StartEditor()
	s := e.NewSession(w.dir)
	turn := s.Prompt("go")
	s.Asked("touch denied").Choose("deny")
	s.Asked("touch unoffered").Choose("no such option")
	s.Asked("touch kept", "Always allow: shell(touch").Choose("allow_always")
	turn.Stops("end_turn")
	holdsAll(t, s.Updates("tool_call_update"), `"failed"`)

	s = e.NewSession(w.dir)
	s.Prompt("the saved rule holds").Stops("end_turn")
	turn = s.Prompt("a subagent asks, and the mode answers")
	s.Asked("by-mode", `"newText":"x\n"`)
	s.Call("session/set_mode", args{"sessionId": s.id, "modeId": "accept-edits"})
	s.Withdrawn()
	turn.Stops("end_turn")
	s.Gets("current_mode_update", "accept-edits")
	holdsAll(t, s.Updates("tool_call"), "scribe: write by-mode")
	for name, want := range map[string]bool{"denied": false, "unoffered": false, "kept": true, "by-mode": true} {
		_, err := os.Stat(filepath.Join(w.dir, name))
		equal(t, "the existence of "+name, err == nil, want)
	}
}

func TestAnEditorCancelsAndIsToldWhyARunStopped(t *testing.T) {
	t.Parallel()
	cut := model.Step{Text: "and so", Finish: "length"}
	w := newWorld(t, model.Hangs("Half a").Calls("shell", args{"command": "touch never"}).Calls("shell", args{"command": "touch never"}).
		Fails(400, "the server's own words").Answers(func(model.Request) model.Step { return cut }))
	s := w.StartEditor().NewSession(w.dir)
	turn := s.Prompt("while streaming")
	waitForText(t, func() string { return s.Text("agent_message") }, "Half a")
	s.Cancel()
	turn.Stops("cancelled")

	turn = s.Prompt("during an approval that is never answered")
	s.Asked("touch never")
	s.Cancel()
	turn.Stops("cancelled")
	s.Withdrawn()

	turn = s.Prompt("by the approval's outcome")
	s.Asked("touch never").Answer(args{"outcome": args{"outcome": "cancelled"}})
	turn.Stops("cancelled")
	if _, err := os.Stat(filepath.Join(w.dir, "never")); err == nil {
		t.Error("a cancelled call ran")
	}
	s.Prompt("fail").Fails("the server's own words")
	s.Prompt("go on for ever").Stops("max_tokens")
}

func TestEachOfAnEditorsFoldersHasItsOwnConfigAndServers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(func(r model.Request) model.Step {
		if r.Last().Role == "tool" {
			return model.Step{Text: "Done."}
		}
		return model.Step{Calls: []model.Call{{Name: "read", Arguments: `{"path":"a.txt"}`}}}
	}))
	other := *w
	other.dir = t.TempDir()
	w.Write("a.txt", []byte("first folder"))
	w.Write(".agent/config.toml", []byte("mode = \"plan\"\n"))
	other.Write("a.txt", []byte("second folder"))
	other.Write(".agent/config.toml", []byte("[permissions]\ndeny = [\"read(a.txt)\"]\n"))
	other.Run("trust", "--yes")

	e := w.StartEditor()
	first, second := e.NewSession(w.dir), e.NewSession(other.dir)
	first.Prompt("read").Stops("end_turn")
	w.ModelGot("first folder")
	holdsAll(t, first.Text("agent_message"), "agent trust")
	second.Prompt("read").Stops("end_turn")
	w.ModelGot("denied by the user's rule read(a.txt)")
	equal(t, "the second session's text", second.Text("agent_message"), "Done.")
	holdsAll(t, e.Call("session/list", args{}), first.id, second.id)
	equal(t, "another folder's session in the list", strings.Contains(e.Call("session/list", args{"cwd": w.dir}), second.id), false)
	e.Call("session/close", args{"sessionId": first.id})
	e.Request("session/load", args{"cwd": other.dir, "sessionId": first.id, "mcpServers": []args{}}).Fails("belongs to the workspace")
	e.Request("session/new", args{"cwd": "relative", "mcpServers": []args{}}).Fails("-32602", "absolute path")
	e.Request("session/new", args{"cwd": filepath.Join(w.dir, "absent"), "mcpServers": []args{}}).Fails("not a folder")
}

func TestAnEditorsMCPServersServeOneSession(t *testing.T) {
	t.Parallel()
	const token = "dummy-token-of-the-editor"
	w := newWorld(t, model.Calls("mcp__My_Server__get-env", nil).And("mcp__remote__get-sum", args{"a": 19, "b": 23}).
		Calls("mcp__My_Server__trigger-elicitation-request", nil).Says("Done.").Says("None."))
	e := w.StartEditor("--allow", "mcp__My_Server__*", "--allow", "mcp__remote__*")
	words := append([]string{"-c", `echo $$ > local.pid; exec "$@"`, "sh"}, referenceServer(t, "everything")...)
	s := e.NewSession(w.dir,
		args{"name": "My Server", "command": "sh", "args": words, "env": []args{{"name": "GREETING", "value": "${literal}"}, {"name": "MY_TOKEN", "value": token}}},
		args{"type": "http", "name": "remote", "url": serveEverything(t), "headers": []args{}},
		args{"type": "http", "name": "odd", "url": "ftp://", "headers": []args{}})
	s.Gets("available_commands_update", "My_Server", "remote") // Each server has prompts.
	turn := s.Prompt("go")
	s.Asked("The MCP server My_Server asks").Answer(args{"action": "decline"})
	turn.Stops("end_turn")
	w.ModelGot("${literal}", "is 42", "declined")
	holdsAll(t, s.Text("agent_message"), "MCP server odd", "http or https")
	if strings.Contains(string(w.model.LastRequest().Body), token) {
		t.Error("the model got the server's token")
	}

	e.NewSession(w.dir).Prompt("go").Stops("end_turn")
	if tools := strings.Join(w.model.LastRequest().Tools, " "); strings.Contains(tools, "mcp__") {
		t.Errorf("another session has the tools %s", tools)
	}
	e.Call("session/close", args{"sessionId": s.id})
	waitUntilGone(t, w.ServerPID("local"))
}

func TestAnEditorsPromptCarriesFilesAndCommands(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Answers(func(model.Request) model.Step { return model.Step{Text: "Seen."} }))
	w.Write("my notes.txt", []byte("the linked text"))
	w.Write("secret.txt", []byte("the denied text"))
	w.Write(".claude/commands/greet.md", []byte("---\ndescription: Say hello\nargument-hint: NAME\n---\nWave at $ARGUMENTS."))
	s := w.StartEditor("--deny", "read(secret.txt)").NewSession(w.dir)
	s.Prompt("look at",
		args{"type": "resource_link", "name": "notes", "uri": "file://" + w.dir + "/my%20notes.txt"},
		args{"type": "resource_link", "name": "secret", "uri": "file://" + w.dir + "/secret.txt"},
		args{"type": "resource", "resource": args{"uri": "file://" + w.dir + "/b.go#L3:4", "text": "the unsaved text"}},
		args{"type": "image", "mimeType": "image/png", "data": base64.StdEncoding.EncodeToString(picture(31))},
	).Stops("end_turn")
	body := string(w.model.LastRequest().Body)
	holdsAll(t, body, "the linked text", "b.go (L3:4)", "the unsaved text")
	equal(t, "the denied file's presence", strings.Contains(body, "the denied text"), false)
	equal(t, "the number of images", len(w.ModelGot()), 1)

	s.Prompt("hear", args{"type": "audio", "mimeType": "audio/wav", "data": "AAAA"}).Fails("-32602", "audio")
	s.Prompt("see", args{"type": "image", "mimeType": "image/png", "data": "not base64"}).Fails("base64")
	s.Prompt(" ").Fails("nothing to send")

	s.Gets("available_commands_update", "greet", "Say hello", "NAME", "compact")
	holdsAll(t, s.Call("session/set_config_option", args{"sessionId": s.id, "configId": "model", "value": "compat/other"}), `"currentValue":"compat/other"`)
	s.Request("session/set_config_option", args{"sessionId": s.id, "configId": "effort", "value": "vast"}).Fails("vast")
	s.Request("session/set_mode", args{"sessionId": s.id, "modeId": "reckless"}).Fails("no mode")
	s.Prompt("/greet Ada").Stops("end_turn")
	equal(t, "the model", w.model.LastRequest().Model, "other")
	holdsAll(t, string(w.model.LastRequest().Body), "Wave at Ada.")
	s.Prompt("/compact the greeting").Stops("end_turn")
	holdsAll(t, string(w.model.LastRequest().Body), "the greeting")
	holdsAll(t, s.Text("agent_message"), "replaced with a summary")
}

func TestAQuestionInAnEditorIsAFormOrEndsAtOnce(t *testing.T) {
	t.Parallel()
	schema := args{"type": "object", "required": []string{"port"}, "properties": args{
		"port": args{"type": "integer", "maximum": 99}, "size": args{"enum": []int{1, 2}}, "tags": args{"type": "array", "items": args{"enum": []string{"a", "b"}}},
	}}
	confirm := args{"question": "Go on?", "format": "confirm"}
	w := newWorld(t, model.Calls("ask_user", args{"question": "Which?", "format": "form", "schema": schema}).
		Calls("ask_user", confirm).Calls("ask_user", confirm).Says("Thanks.").Calls("ask_user", confirm).Says("Go on?"))
	s := w.StartEditor().NewSession(w.dir)
	turn := s.Prompt("ask")
	s.Asked("Which?", `"port"`, `"enum":["1","2"]`, `"enum":["a","b"]`).Answer(args{"action": "accept", "content": args{"port": 100}})
	s.Asked("did not fit").Answer(args{"action": "accept", "content": args{"port": 80, "size": "2", "tags": []string{"b"}}})
	s.Asked("Go on?").Answer(args{"action": "accept", "content": args{"answer": "No"}})
	s.Asked("Go on?").Answer(args{"action": "decline"})
	turn.Stops("end_turn")
	w.ModelGot(`{"port":80,"size":2,"tags":["b"]}`, "false", "without answering")

	w.startEditor(args{}).NewSession(w.dir).Prompt("ask").Stops("end_turn")
	w.ModelGot("ask it in your reply")
}

func TestADeliveryInAnEditorLinksToThePage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("channel_send", args{"channel": "builtin.web", "text": "The plot", "attachments": []string{"plot.png"}}).Says("Sent.").
		Says("Heard the page."))
	w.Write("plot.png", picture(42))
	taken, err := net.Listen("tcp", "127.0.0.1:0") // as by the editor's first session
	check(t, err)
	defer taken.Close()
	w.Configure(fmt.Sprintf("[companion]\nport = %d\n", taken.Addr().(*net.TCPAddr).Port))
	s := w.StartEditor("--allow", "channel_send").NewSession(w.dir)
	s.Prompt("plot it").Stops("end_turn")
	link := regexp.MustCompile(`plot\.png.*\]\((http://.*)\)`).FindStringSubmatch(s.Text("agent_message"))
	if link == nil {
		t.Fatalf("no link in %q", s.Text("agent_message"))
	}
	openPage(t, link[1]).Sees("The plot").DecodesImages("42").Submit("from the page").Sees("Heard the page.")
	waitForText(t, func() string { return s.Text("user_message") + s.Text("agent_message") }, "from the page", "Heard the page.")
}

func TestClosingAnEditorStopsItsCommandsAndEndsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "echo $$ > command.pid; exec sleep 600"}).Says("Continued."))
	e := w.StartEditor()
	e.NewSession(w.dir) // It stays empty, and so is not kept.
	s := e.NewSession(w.dir)
	s.Prompt("wait")
	s.Asked("sleep 600").Choose("allow")
	pid := w.ServerPID("command")
	s.Quit()
	waitUntilGone(t, pid)

	equal(t, "the sessions", strings.Join(w.Sessions(), " "), s.id)
	result := only[transcript.Result](w.Journal(s.id))[0]
	equal(t, "the run's end", string(result.Status)+result.Error, string(transcript.Interrupted))
	sockets, _ := filepath.Glob(filepath.Join(w.home, "run", "*"))
	equal(t, "the number of sockets", len(sockets), 0)
	w.Run("send", "--session", s.id, "go on").Prints("Continued.")
}

func TestAnEditorWithNoModelIsToldWhatToDo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	w.env = append(w.env, "AGENT_MODEL=", "AGENT_BASE_URL=", "AGENT_API_KEY=")
	w.StartEditor().Request("session/new", args{"cwd": w.dir, "mcpServers": []args{}}).Fails("no model is set", "in a terminal")
	equal(t, "the number of sessions", len(w.Sessions()), 0)
}

func TestAnOversizedMessageIsRefusedAndStdoutHasOnlyTheProtocol(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Script{})
	command := w.Command("acp")
	command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","method":"session/prompt","params":{"text":"` + strings.Repeat("x", 10<<20) + `"},"id":1}` +
		"\nnot JSON\n" + `{"jsonrpc":"2.0","id":2,"method":"initialize","params":{"protocolVersion":1}}` + "\r\n")
	lines := strings.Split(strings.TrimSpace(start(t, command).Exits(0).Stdout.String()), "\n")
	equal(t, "the number of lines", len(lines), 2)
	holdsAll(t, lines[0], `"id":1`, "larger than 10 MiB")
	holdsAll(t, lines[1], `"id":2`, `"loadSession":true`)
}

func TestAnEditorLoadsASessionOfAWorktree(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Started.").Calls("read", args{"path": "a.txt"}).Says("Done."))
	w.Write("a.txt", []byte("committed"))
	git := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first")
	git.Dir, git.Env = w.dir, w.env
	start(t, git).Exits(0)
	w.Run("send", "--worktree=apart", "start")
	e, id := w.StartEditor(), w.Sessions()[0]
	holdsAll(t, e.Call("session/list", args{"cwd": w.dir}), id)
	s := e.Load(w.dir, id)
	s.Prompt("read").Stops("end_turn")
	w.ModelGot("committed")
	holdsAll(t, s.Updates("tool_call"), "apart/a.txt")
}
