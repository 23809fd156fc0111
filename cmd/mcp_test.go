package cmd

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"agent/internal/config"
	"agent/internal/console"
	"agent/internal/model/modeltest"
	"agent/internal/tool/mcp/oauthtest"
)

func (u *user) servers() []config.MCPServer {
	u.t.Helper()
	c, err := config.Load(u.env.Get, u.dir)
	if err != nil {
		u.t.Fatal(err)
	}
	return c.MCP
}

// signsIn runs `agent mcp login tracker` as over SSH, where the user pastes the browser's last address. It returns stdout.
func (u *user) signsIn(remote *oauthtest.Server) string {
	u.t.Helper()
	stdin, keyboard := io.Pipe()
	screen, stdout := io.Pipe()
	defer keyboard.Close()
	inv := &invocation{
		Console: console.Console{In: stdin, Out: stdout, Err: stdout},
		args:    []string{"mcp", "login", "tracker"}, env: append(u.env, "SSH_TTY=/dev/pts/0"), dir: u.dir,
	}
	code := make(chan int, 1)
	go func() {
		code <- inv.execute(u.t.Context())
		stdout.Close()
	}()
	var shown, link string
	for lines := bufio.NewScanner(screen); lines.Scan(); {
		shown += lines.Text() + "\n"
		if strings.HasPrefix(lines.Text(), "http") {
			link = lines.Text()
		} else if strings.Contains(lines.Text(), "paste") {
			fmt.Fprintln(keyboard, remote.Approve(link))
		}
	}
	if <-code != 0 {
		u.t.Fatalf("the sign-in failed: %s", shown)
	}
	return shown
}

// filesWith lists the files of the user's data that hold a text, relative to its folder.
func (u *user) filesWith(text string) (found []string) {
	_ = fs.WalkDir(os.DirFS(u.home), ".", func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(filepath.Join(u.home, path)); strings.Contains(string(data), text) {
			found = append(found, path)
		}
		return nil
	})
	return found
}

// patientServer returns a config with the server "tracker", for which a run waits even on a loaded machine.
func patientServer(remote *oauthtest.Server) string {
	return fmt.Sprintf("[mcp.tracker]\nurl = %q\nwait_seconds = 120", remote.URL)
}

func TestServersAreAddedListedAndRemoved(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.env = append(u.env, "NOTES=dummy-variable")
	u.runs("mcp", "list", "--json").printsExactly("[]\n")
	u.write("server.js", "")
	u.runs("mcp", "add", "-t", "stdio", "notes", "-e", "A=x=y,z", "TOKEN=${NOTES}", "--", "node", "server.js", ".", "--key", "dummy-argument", `C:\tools "é"`)
	u.runs("mcp", "add", "--transport", "http", "web", "http://localhost:1/dummy-path?key=dummy-query", "-H", "X-Key: dummy:header").prints("agent mcp login web")

	notes, web := u.servers()[0], u.servers()[1]
	got := []any{notes.Command, notes.Env, web.Headers}
	want := []any{
		[]string{"node", filepath.Join(u.dir, "server.js"), ".", "--key", "dummy-argument", `C:\tools "é"`},
		[]string{"A=x=y,z", "TOKEN=dummy-variable"}, map[string]string{"X-Key": "dummy:header"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if _, err := os.Stat(filepath.Join(u.home, "config.toml")); err == nil {
		t.Error("config.toml was written")
	}

	text, asJSON := u.runs("mcp", "list").prints("node", "http://localhost:1", notes.Origin).stdout, u.runs("mcp", "list", "--json").stdout
	var rows []listedServer
	if json.Unmarshal([]byte(asJSON), &rows) != nil || len(rows) != 2 || rows[1].Origin != web.Origin || strings.Contains(text+asJSON, "dummy") {
		t.Errorf("the lists are %s%s", text, asJSON)
	}
	u.runs("__complete", "mcp", "remove", "").prints("notes\nweb\n")
	u.runs("__complete", "mcp", "login", "").printsExactly("web\n:4\n")

	u.write(notes.Origin, "broken")
	u.runs("mcp", "list").prints("cannot start")
	u.runs("mcp", "remove", "notes")
	u.runs("mcp", "remove", "web")
	u.runs("mcp", "list").printsExactly("").notes("no MCP server")
}

func TestTheListHasOtherAgentsServersOnceTheyAreTrusted(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.write(".mcp.json", `{"mcpServers": {"s": {"command": "theirs"}}}`)
	u.runs("mcp", "list").printsExactly("").notes("agent trust")
	u.runs("trust", "--yes")
	u.runs("mcp", "list").prints("theirs", filepath.Join(u.dir, ".mcp.json"))
	u.runs("mcp", "add", "s", "--", "mine")
	u.runs("mcp", "list").prints("mine")
}

func TestALocalServerAppliesInOneWorkspace(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.runs("mcp", "add", "s", "--", "everywhere")
	u.runs("mcp", "add", "s", "--scope", "local", "--", "only-here")
	u.runs("mcp", "list").prints("only-here")
	u.runs("-C", newFolder(t), "mcp", "list").prints("everywhere")
	u.exits(exitUsage, "mcp", "remove", "s").notes("both scopes")
	u.runs("mcp", "remove", "s", "-s", "local")
	u.runs("mcp", "list").prints("everywhere")
	u.write(filepath.Join(u.home, "config.toml"), "[mcp.s]\nenabled = false")
	u.runs("mcp", "list").printsExactly("")
}

func TestAMistakeInAgentMCPChangesNothing(t *testing.T) {
	u := newUser(t, modeltest.Script{})
	u.write(filepath.Join(u.home, "config.toml"), "[mcp.mine]\ncommand = ['x']")
	u.runs("mcp", "add", "taken", "--", "x")
	for line, message := range map[string]string{
		"add":                             "use `agent mcp add NAME URL`",
		"add -- npx x":                    "use `agent mcp add NAME URL`",
		"add ../s -- x":                   "a server must have a name",
		"add s npx -y x":                  "put -- before",
		"add s localhost:1/mcp":           "a URL starts with http",
		"add s ftp://localhost":           "url must be an http or https URL",
		"add s http://localhost -t ws":    "stdio, http or sse",
		"add s http://localhost -e A=1":   "env goes with command",
		"add s http://localhost -H dummy": "--header takes",
		"add s -e dummy -- x":             "--env takes",
		"add s -- A=dummy x":              "put --env before each",
		"add s --client-id c -- x":        "oauth goes with url",
		"add s -s project -- x":           ".mcp.json",
		"add s -- x \xff":                 "not UTF-8",
		"add taken -- y":                  "agent mcp remove taken",
		"add mine -- y":                   "config.toml already",
		"remove mine":                     "take it out of that file",
		"remove nope":                     "there is no MCP server",
		"login mine":                      "it is a command",
		"logout nope":                     "there is no MCP server",
		"lgoin a b":                       "there is no command",
		"add-json s {}":                   "there is no command",
		"is slow":                         "this needs a terminal",
	} {
		out := u.exits(exitUsage, strings.Split("mcp "+line, " ")...).printsExactly("").notes(message)
		if strings.Contains(out.stderr, "dummy") {
			t.Errorf("%s repeats a secret: %s", line, out.stderr)
		}
	}
	if servers := u.servers(); len(servers) != 2 || servers[1].Command[0] != "x" {
		t.Errorf("the servers are %v", servers)
	}
	for _, prompt := range []string{"cmp these files", "map", "cap the retries"} {
		u.exits(exitUsage, strings.Fields(prompt)...).notes("this needs a terminal")
	}
}

func TestASignInReachesItsServerAndNoRecord(t *testing.T) {
	u := newUser(t, modeltest.Says("No tools.").Calls("mcp__tracker__whoami", map[string]any{}).Says("Done.").Says("No tools."))
	remote, other := oauthtest.Start(t), oauthtest.Start(t)
	u.runs("mcp", "add", "tracker", remote.URL)
	u.write(filepath.Join(u.home, "config.toml"), patientServer(remote))
	u.runs("send", "one").notes("run `agent mcp login tracker`")
	contains(t, "the sign-in's output", u.signsIn(remote), "Signed in to tracker")
	u.runs("mcp", "list").prints("(signed in)")

	u.runs("send", "--json", "--allow", "mcp__tracker__*", "two").prints("you sent Bearer [hidden]")
	if files := u.filesWith(oauthtest.TokenPrefix); len(files) != 1 || !strings.HasPrefix(files[0], "keys/mcp/") {
		t.Errorf("a token is in %q", files)
	}

	u.write(".agent/config.toml", patientServer(other))
	u.runs("trust", "--yes")
	u.runs("send", "three").notes("needs a sign-in")
	other.With(func(s *oauthtest.State) {
		if s.Refused > 0 {
			t.Error("the workspace's server got the token")
		}
	})
	u.runs("mcp", "remove", "tracker")
	if files := u.filesWith(oauthtest.TokenPrefix); len(files) > 0 {
		t.Errorf("a token is left in %q", files)
	}
}
