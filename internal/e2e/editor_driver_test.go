//go:build unix

package e2e

import (
	"encoding/json"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/e2e/need"
)

// editor is `agent acp` under the protocol's own TypeScript client.
type editor struct {
	*process
	orders io.WriteCloser
	// sent counts the editor's requests, and asked those of the agent that the test has taken.
	sent, asked int
}

// editorEvent is a line that testdata/editor.mjs prints.
type editorEvent struct {
	Answered, Asked, Withdrawn int
	SessionID, Error           string
	Result, Params, Update     json.RawMessage
}

// StartEditor starts an editor that can show forms.
func (w *world) StartEditor(flags ...string) *editor {
	w.t.Helper()
	return w.startEditor(args{"elicitation": args{"form": args{}}}, flags...)
}

func (w *world) startEditor(capabilities args, flags ...string) *editor {
	w.t.Helper()
	script, err := filepath.Abs("testdata/editor.mjs")
	check(w.t, err)
	words := []string{script, need.NodeModule(w.t, "@agentclientprotocol/sdk/dist/v1/stable/acp.js"), binary, "acp"}
	command := exec.Command(need.Program(w.t, "node"), append(words, flags...)...)
	command.Dir, command.Env = w.t.TempDir(), w.env // Only a request names the workspace.
	orders, err := command.StdinPipe()
	check(w.t, err)
	e := &editor{process: start(w.t, command), orders: orders}
	w.t.Cleanup(func() {
		_ = orders.Close()
		e.Exits(0)
		if log := e.Stderr.String(); log != "" {
			w.t.Errorf("the agent or the client has complained:\n%s", log)
		}
	})
	e.Call("initialize", args{"protocolVersion": 1, "clientCapabilities": capabilities})
	return e
}

func (e *editor) order(order args) {
	e.t.Helper()
	check(e.t, json.NewEncoder(e.orders).Encode(order))
}

func (e *editor) events() (events []editorEvent) {
	for line := range strings.Lines(e.Stdout.String()) {
		if strings.HasSuffix(line, "\n") {
			events = append(events, decode[editorEvent](e.t, line))
		}
	}
	return events
}

func (e *editor) await(what string, matches func(editorEvent) bool) (found editorEvent) {
	e.t.Helper()
	eventually(e.t, func() string {
		for _, found = range e.events() {
			if matches(found) {
				return ""
			}
		}
		return "no " + what + " in:\n" + e.Stdout.String() + e.Stderr.String()
	})
	return found
}

// editorRequest is a request that the editor has sent.
type editorRequest struct {
	editor *editor
	tag    int
}

func (e *editor) Request(method string, params args) editorRequest {
	e.t.Helper()
	e.sent++
	e.order(args{"tag": e.sent, "method": method, "params": params})
	return editorRequest{e, e.sent}
}

// Call is Request, and returns the JSON of the result.
func (e *editor) Call(method string, params args) string {
	e.t.Helper()
	return e.Request(method, params).Result()
}

func (r editorRequest) response() editorEvent {
	r.editor.t.Helper()
	return r.editor.await("response", func(event editorEvent) bool { return event.Answered == r.tag })
}

func (r editorRequest) Result() string {
	r.editor.t.Helper()
	response := r.response()
	equal(r.editor.t, "the error", response.Error, "")
	return string(response.Result)
}

func (r editorRequest) Fails(texts ...string) {
	r.editor.t.Helper()
	holdsAll(r.editor.t, r.response().Error, texts...)
}

func (r editorRequest) Stops(reason string) {
	r.editor.t.Helper()
	equal(r.editor.t, "the stop reason", decode[struct{ StopReason string }](r.editor.t, r.Result()).StopReason, reason)
}

// Asked waits for the agent's next request, and requires the texts in its JSON.
func (e *editor) Asked(texts ...string) *editor {
	e.t.Helper()
	e.asked++
	holdsAll(e.t, string(e.await("request", func(event editorEvent) bool { return event.Asked == e.asked }).Params), texts...)
	return e
}

func (e *editor) Answer(result args) { e.order(args{"tag": e.asked, "result": result}) }

func (e *editor) Choose(option string) {
	e.Answer(args{"outcome": args{"outcome": "selected", "optionId": option}})
}

// Withdrawn waits until the agent has taken back its last request.
func (e *editor) Withdrawn() {
	e.t.Helper()
	e.await("withdrawal", func(event editorEvent) bool { return event.Withdrawn == e.asked })
}

// Quit closes the agent's stdin, and waits for its end.
func (e *editor) Quit() {
	e.t.Helper()
	check(e.t, e.orders.Close())
	e.Exits(0)
}

// editorSession is a session that the editor has open.
type editorSession struct {
	*editor
	id string
}

func (e *editor) NewSession(dir string, servers ...args) editorSession {
	e.t.Helper()
	result := e.Call("session/new", args{"cwd": dir, "mcpServers": append([]args{}, servers...)})
	return editorSession{e, decode[struct{ SessionID string }](e.t, result).SessionID}
}

func (e *editor) Load(dir, id string) editorSession {
	e.t.Helper()
	e.Call("session/load", args{"cwd": dir, "sessionId": id, "mcpServers": []args{}})
	return editorSession{e, id}
}

func (s editorSession) Prompt(text string, more ...args) editorRequest {
	s.t.Helper()
	return s.Request("session/prompt", args{"sessionId": s.id, "prompt": append([]args{{"type": "text", "text": text}}, more...)})
}

func (s editorSession) Cancel() {
	s.order(args{"method": "session/cancel", "params": args{"sessionId": s.id}})
}

// Updates returns the JSON of the updates of one kind so far, one on each line.
func (s editorSession) Updates(kind string) (lines string) {
	for _, event := range s.events() {
		if event.SessionID == s.id && decode[struct{ SessionUpdate string }](s.t, string(event.Update)).SessionUpdate == kind {
			lines += string(event.Update) + "\n"
		}
	}
	return lines
}

// Gets waits until the updates of one kind hold the texts.
func (s editorSession) Gets(kind string, texts ...string) {
	s.t.Helper()
	waitForText(s.t, func() string { return s.Updates(kind) }, texts...)
}

// Text joins the chunks of "agent_message", "agent_thought" or "user_message" so far.
func (s editorSession) Text(kind string) (text string) {
	for line := range strings.Lines(s.Updates(kind + "_chunk")) {
		text += decode[struct{ Content struct{ Text string } }](s.t, line).Content.Text
	}
	return text
}

func holdsAll(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("no %q in:\n%s", part, text)
		}
	}
}
