//go:build linux

package e2e

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"agent/internal/e2e/need"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

func writeCall(path string) modeltest.Call {
	return callOf("write", args{"path": path, "content": "new\n"})
}

func unsandboxedCall(command string) modeltest.Call {
	return callOf("shell", args{"command": command, "unsandboxed": true, "reason": "It is outside the workspace."})
}

func fileExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func TestAutoModeChangesOnlyWhatItMay(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		added, cache, outside := t.TempDir(), w.home+"/.cache/tool", t.TempDir()
		w.commitAFile()
		w.Write("plot.png", picture(30))
		check(t, os.MkdirAll(cache, 0o755))
		check(t, os.MkdirAll(w.home+"/.config/agent", 0o755))
		config := "mode = \"auto\"\nsandbox.writable = [\"~/.cache/tool\"]\n"
		check(t, os.WriteFile(w.home+"/.config/agent/config.toml", []byte(config), 0o600))
		results := w.WillCall(
			writeCall("edited"), writeCall(added+"/edited"), commandCall("touch made "+added+"/made "+cache+"/made"),
			callOf("channel_send", args{"channel": "builtin.web", "attachments": []string{"plot.png"}}),
			commandCall("touch "+outside+"/made"), commandCall("echo x >>~/.config/agent/config.toml"),
			commandCall("echo x >.git/hooks/pre-commit; true"), commandCall("rm a.txt"),
			writeCall(outside+"/edited"), writeCall(".mcp.json"), unsandboxedCall("touch "+outside+"/made"),
		).Send(3, "--add-dir", added, "--allow", "shell", "--deny", "shell(rm *)")
		ok, failed, blocked := transcript.CallOK, transcript.CallFailed, transcript.CallBlocked
		endAs(t, results, ok, ok, ok, ok, failed, failed, ok, transcript.CallDenied, blocked, blocked, blocked)
		mentions(t, results[4].Text, "[Sandbox: ", "unsandboxed")
		omits(t, results[10].Text, "with the rule")
		for _, path := range []string{w.dir + "/edited", w.dir + "/made", w.dir + "/a.txt", added + "/edited", added + "/made", cache + "/made"} {
			equal(t, "that there is "+path, fileExists(path), true)
		}
		for _, path := range []string{outside + "/made", outside + "/edited", w.dir + "/.git/hooks/pre-commit", w.dir + "/.mcp.json"} {
			equal(t, "that there is "+path, fileExists(path), false)
		}
		mentions(t, string(w.model.Requests()[0].Body), "[Auto mode is on", "You may also work in: "+added)
	})
}

func TestTheModelIsToldOfARefusalThatAPipelineHides(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		w.commitAFile()
		w.Write("old.log", []byte("open /no/such/folder/file: permission denied\nthe disk is a read-only file system\n"))
		results := w.WillCall(commandCall("touch "+t.TempDir()+"/made 2>&1 | tail"), commandCall("git config user.name Other; true"), commandCall("cat old.log")).
			Send(0, "--mode", "auto")
		endAs(t, results, transcript.CallOK, transcript.CallOK, transcript.CallOK)
		mentions(t, results[0].Text, "[Sandbox: ", "write only to the workspace")
		mentions(t, results[1].Text, "[Sandbox: ", "protect")
		omits(t, results[2].Text, "[Sandbox: ")
	})
}

func TestASandboxedCommandReadsNoSecret(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		secrets := []string{w.home + "/.local/share/agent/keys/note", w.home + "/.config/agent/note", w.home + "/.ssh/id_test", w.home + "/denied/note"}
		for _, path := range secrets {
			check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			check(t, os.WriteFile(path, []byte("a-secret-marker\n"), 0o600))
		}
		w.Write(".env", []byte("TOKEN=a-secret-marker\n"))
		w.Write("open.txt", []byte("an open marker\n"))
		results := w.WillCall(commandCall("cat open.txt .env "+strings.Join(secrets, " ")+"; env; grep -rl marker ~/.local/share/agent/sessions")).
			Send(0, "--mode", "auto", "--deny", "read(~/denied/**)")
		mentions(t, results[0].Text, "an open marker")
		omits(t, results[0].Text, "a-secret-marker", "dummy-key", ".db\n")
		mentions(t, w.SucceedsInAuto("cat .env", "--allow", "read(.env)"), "a-secret-marker")
	})
}

func TestASandboxedCommandDeliversToItsOwnSessionAndReadsItsSavedOutput(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		other := w.Run("send", "--deliver", "--json", "Another session").Result().SessionID
		w.Write("plot.png", picture(30))
		calls := []modeltest.Call{
			commandCall(`cp plot.png .agent/out/ && echo x,y > .agent/out/plot.csv && env -u HTTP_PROXY -u http_proxy "$AGENT_BIN" send --deliver "The plot" --attach .agent/out/plot.png --attach .agent/out/plot.csv`),
			commandCall(`"$AGENT_BIN" send --deliver --session ` + other + ` "Not yours"`),
			commandCall(`seq 30000; echo kept >"$TMPDIR/note"; echo "$TMPDIR/note"`),
		}
		w.model = modeltest.Serve(t, modeltest.Then(modeltest.Step{Calls: calls}).Answers(func(req modeltest.Request) modeltest.Step {
			found := regexp.MustCompile(`(?s)All of it is in (\S+)\].*\n(\S+/note)`).FindStringSubmatch(req.Last().Text)
			if found == nil {
				return modeltest.Step{Text: "Done."}
			}
			return modeltest.Step{Calls: []modeltest.Call{commandCall("grep -x 15000 " + found[1]), callOf("read", args{"path": found[2]})}}
		}))
		w.env = append(w.env, "AGENT_BASE_URL="+w.model.URL)
		sent := w.Run("send", "--json", "--mode", "auto", "go")
		results := only[transcript.ToolResult](sent.Events())
		endAs(t, results, transcript.CallOK, transcript.CallFailed, transcript.CallOK, transcript.CallOK, transcript.CallOK)
		mentions(t, results[1].Text, "only deliver to its own session")
		mentions(t, results[4].Text, "kept")

		deliveries := only[transcript.Delivery](w.Journal(sent.Result().SessionID))
		equal(t, "the number of deliveries", len(deliveries), 1)
		equal(t, "what the command printed", results[0].Text, deliveries[0].ID+"\n")
		equal(t, "the file", deliveries[0].Files[0].Name, "plot.png")
		equal(t, "the document's type", deliveries[0].Files[1].MediaType, "text/csv")
		equal(t, "the other session's deliveries", len(only[transcript.Delivery](w.Journal(other))), 1)
	})
}

func TestAHostThatNoRuleAllowsBlocksAScript(t *testing.T) {
	need.Program(t, "curl")
	underEachMechanism(t, func(t *testing.T, w *world) {
		url, allow := serveFiles(t, map[string]string{"/": "from the user's server"})
		fetch := "curl -s " + url + "; true"
		results := w.WillCall(commandCall(fetch)).Send(3, "--mode", "auto", "--yes")
		endAs(t, results, transcript.CallBlocked)
		mentions(t, results[0].Text, "[Sandbox: ", "network(localhost:")
		omits(t, results[0].Text, "from the user's server")

		mentions(t, w.SucceedsInAuto(fetch, allow), "from the user's server")
		results = w.WillCall(commandCall(fetch)).Send(0, "--mode", "auto", allow, "--deny", "network")
		mentions(t, results[0].Text, "denied by the user's rule network")
	})
}

func TestAJobsServerIsReachedByLaterCommandsAndByTheUser(t *testing.T) {
	need.Program(t, "curl")
	need.Program(t, "node")
	underEachMechanism(t, func(t *testing.T, w *world) {
		w.Write("server.js", []byte(`const server = require("http").createServer((_, reply) => reply.end("from the job"))
server.listen(0, "127.0.0.1", () => require("fs").writeFileSync("port", String(server.address().port)))`))
		link := make(chan string, 1)
		fetched := make(chan struct{})
		w.model = modeltest.Serve(t, modeltest.Calls("shell", args{"command": "node server.js", "background": true}).
			And("shell", args{"command": `until [ -s port ]; do sleep 0.05; done; curl -s "http://localhost:$(cat port)"`}).
			Answers(func(req modeltest.Request) modeltest.Step {
				if found := regexp.MustCompile(`server at (\S+)`).FindStringSubmatch(req.Last().Text); found != nil {
					link <- found[1]
					return modeltest.Step{Text: "Done.", Wait: fetched}
				}
				id := regexp.MustCompile(`Job (\w+) is running`).FindSubmatch(req.Body)
				return modeltest.Step{Calls: []modeltest.Call{callOf("job", args{"id": string(id[1])})}}
			}))
		w.env = append(w.env, "AGENT_BASE_URL="+w.model.URL)
		sent := w.Start("send", "--json", "--mode", "auto", "go").Prints("The user can open its server")
		response, err := http.Get(<-link)
		check(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		check(t, err)
		equal(t, "the page", string(page), "from the job")
		close(fetched)
		equal(t, "what the later command got", only[transcript.ToolResult](sent.Exits(0).Events())[1].Text, "from the job")
	})
}

func TestPlanModeRunsCommandsReadOnly(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		w.Write("a.txt", []byte("one\n"))
		results := w.WillCall(commandCall(`cp a.txt "$TMPDIR" && cat "$TMPDIR/a.txt"`), commandCall("touch made"), writeCall("made"), unsandboxedCall("touch made")).
			Send(3, "--mode", "plan", "--yes")
		endAs(t, results, transcript.CallOK, transcript.CallFailed, transcript.CallDenied, transcript.CallBlocked)
		equal(t, "the sandbox", results[0].Details.Sandbox, transcript.ReadOnlySandbox)
		mentions(t, results[1].Text, "put this step in the plan")
		mentions(t, string(w.model.Requests()[0].Body), "commands run in a read-only sandbox")
		equal(t, "that the file was made", w.HasFile("made"), false)
	})
}

func TestAScriptThatNamesNoModeGetsNoSandbox(t *testing.T) {
	t.Parallel()
	w := sandboxWorld(t, "Landlock")
	outside := t.TempDir()
	w.SucceedsInAuto("true")
	endAs(t, w.WillCall(commandCall("ls"), writeCall("made")).Send(3, "-c"), transcript.CallBlocked, transcript.CallBlocked)
	mentions(t, string(w.model.Requests()[0].Body), "[Auto mode is over.]")
	endAs(t, w.WillCall(commandCall("touch "+outside+"/a")).Send(0, "-c", "--allow", "shell"), transcript.CallOK)

	endAs(t, w.WillCall(commandCall("ls")).Send(0, "-c", "--mode", "plan"), transcript.CallOK)
	endAs(t, w.WillCall(commandCall("ls"), unsandboxedCall("ls")).Send(0, "-c", "--yes"), transcript.CallDenied, transcript.CallDenied)

	results := w.WillCall(commandCall("touch "+outside+"/b"), unsandboxedCall("touch "+outside+"/c"), callOf("shell", args{"command": "ls", "unsandboxed": true})).
		Send(0, "-c", "--mode", "auto", "--yes")
	endAs(t, results, transcript.CallFailed, transcript.CallOK, transcript.CallFailed)
	equal(t, "the second command's sandbox", results[1].Details.Sandbox, transcript.Unsandboxed)
	mentions(t, results[2].Text, "needs a reason")
	endAs(t, w.WillCall(writeCall("made"), commandCall("ls")).Send(3, "-c", "--mode", "accept-edits"), transcript.CallOK, transcript.CallBlocked)
}

func TestWithNoSandboxNothingRunsUnconfined(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Script{})
	w.StartWithNoSandbox("doctor").Exits(0).Prints("sandbox  none")
	w.StartWithNoSandbox("send", "--mode", "auto", "go").Exits(2).Prints("--mode: auto mode needs a sandbox")
	w.StartWithNoSandbox("sandbox", "--", "touch", "made").Exits(2).Prints("there is no sandbox")
	w.Configure(`mode = "auto"`)
	w.StartWithNoSandbox("send", "go").Exits(2).Prints("config.toml: auto mode needs a sandbox")
	planned := w.WillCall(commandCall("touch made")).StartWithNoSandbox("send", "--json", "--mode", "plan", "go").Exits(0)
	endAs(t, only[transcript.ToolResult](planned.Events()), transcript.CallDenied)
	equal(t, "that the file was made", w.HasFile("made"), false)
}

func TestAgentSandboxRunsACommandAsTheModelsWouldRun(t *testing.T) {
	underEachMechanism(t, func(t *testing.T, w *world) {
		outside := t.TempDir()
		command := w.Command("sandbox", "--", "sh", "-c", `cat >"$0"; echo out; echo err >&2; exit 7`, "it's made")
		command.Stdin = strings.NewReader("in\n")
		ran := start(t, command).Exits(7)
		equal(t, "the streams", ran.Stdout.String()+ran.Stderr.String(), "out\nerr\n")
		equal(t, "the file", w.Run("sandbox", "--mode", "plan", `cat "it's made" | tr i I`).Stdout.String(), "In\n")

		w.Start("sandbox", "--mode", "plan", "--", "touch", "planned").Exits(1)
		w.Start("sandbox", "--", "touch", outside+"/made").Exits(1)
		w.Start("sandbox", "--deny", "shell(touch *)", "--", "touch", "denied").Exits(1).Prints("denied by the rule")
		equal(t, "that a file was made", w.HasFile("planned") || w.HasFile("denied") || fileExists(outside+"/made"), false)
		w.Run("sandbox", "--add-dir", outside, "--", "touch", outside+"/made")
		w.Start("sandbox", "--", "no-such-program").Exits(127)
	})
}
