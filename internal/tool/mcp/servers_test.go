package mcp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"agent/internal/config"
	"agent/internal/policy"
	"agent/internal/session"
	"agent/internal/tool"
)

func overBoth(t *testing.T, test func(*testing.T, config.MCPServer)) {
	t.Run("stdio", func(t *testing.T) { test(t, command(t, "plain")) })
	t.Run("http", func(t *testing.T) { test(t, listen(t, handler(t, newServer()))) })
}

func TestACallIsPreviewedAndRun(t *testing.T) {
	overBoth(t, func(t *testing.T, server config.MCPServer) {
		c := start(t, server)
		const arguments = `{"id":12345678901234567890}`
		action := c.prepare("echo", arguments)
		if !slices.Equal(action.Needs, []policy.Access{{Tool: "mcp__s__echo"}}) {
			t.Errorf("it needs %v", action.Needs)
		}
		contains(t, action.Preview, "Call echo on the MCP server s", "{\n  \"id\": 12345678901234567890\n}")
		contains(t, c.call("echo", arguments), arguments)
		contains(t, c.call("echo", ""), "{}")
		if !c.tool("echo").Parallel || c.tool("where").Parallel {
			t.Error("Parallel does not follow readOnlyHint")
		}
		if c.tool("echo").Effects != tool.Reads|tool.Network || c.tool("where").Effects.ReadOnly() {
			t.Error("Effects does not follow readOnlyHint")
		}
		if card := c.tool("echo").Card; card.Server != "s" || card.Label != "echo" {
			t.Errorf("its card is %+v", card)
		}
		for _, bad := range []string{"[1]", `{"a":`} {
			_, err := c.tool("echo").Prepare(t.Context(), tool.Call{Arguments: []byte(bad)})
			contains(t, err, "not a JSON object")
		}
		_, err := c.prepare("fail", `{"why":"so"}`).Run(t.Context())
		contains(t, err, `{"why":"so"}`)
	})
}

func TestTheListFollowsPagesAndChanges(t *testing.T) {
	overBoth(t, func(t *testing.T, server config.MCPServer) {
		c := start(t, server)
		if names := c.reaches(session.ServerReady).Tools; len(names) != 8 || !slices.IsSorted(names) {
			t.Errorf("the tools are %v", names)
		}
		contains(t, c.call("grow", ""), "(no output)")
		c.until(func(s session.Server) bool { return len(s.Tools) == 9 })
		contains(t, c.call("grown", `{"a":1}`), `{"a":1}`)
	})
}

func TestAToolThatIsTurnedOffIsNotOffered(t *testing.T) {
	server := listen(t, handler(t, newServer()))
	server.TurnsOff = func(name string) bool { return name != "echo" }
	c := start(t, server)
	if names := c.reaches(session.ServerReady).Tools; len(names) != 1 {
		t.Errorf("the tools are %v", names)
	}
	contains(t, c.call("echo", ""), "{}")
}

func TestCancellationReachesTheServer(t *testing.T) {
	overBoth(t, func(t *testing.T, server config.MCPServer) {
		c := start(t, server)
		ctx, cancel := context.WithCancel(t.Context())
		action, ended := c.prepare("block", ""), make(chan error)
		go func() {
			_, err := action.Run(ctx)
			ended <- err
		}()
		c.call("blocked", "")
		cancel()
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the call ended with %v", err)
		}
		contains(t, c.call("cancelled", ""), "cancelled")
	})
}

func TestTheTimeoutReachesTheServer(t *testing.T) {
	t.Parallel()
	overBoth(t, func(t *testing.T, server config.MCPServer) {
		t.Parallel()
		server.Timeout = 5 * time.Second // The server must begin one call in this time, and answer another.
		c := start(t, server)
		_, err := c.prepare("block", "").Run(t.Context())
		contains(t, err, "did not answer in 5s")
		contains(t, c.call("cancelled", ""), "cancelled")
	})
}

func TestACommandRunsInTheWorkspace(t *testing.T) {
	server := command(t, "noisy")
	server.Env = []string{"FOLDER=/srv/documents", "API_TOKEN=dummy-token"}
	c := start(t, server)
	contains(t, c.call("where", ""), c.env.Workspace+" file://"+c.env.Workspace+" /srv/documents [hidden]")
}

func TestALongResultIsSaved(t *testing.T) {
	c := start(t, command(t, "plain"))
	arguments := `{"a":"` + strings.Repeat("é", 200_000) + `"}`
	text := c.call("echo", arguments)
	files, _ := filepath.Glob(filepath.Join(c.env.OutputDir, "*"))
	if len(text) > 50<<10 || len(files) != 1 {
		t.Fatalf("%d bytes, and the files %v", len(text), files)
	}
	contains(t, text, files[0])
	if saved, _ := os.ReadFile(files[0]); string(saved) != arguments {
		t.Error("the file is not the whole result")
	}
}

func TestAServerThatCannotStartSaysWhy(t *testing.T) {
	exits, hangs := command(t, "exit"), command(t, "hang")
	exits.Env = []string{"API_TOKEN=dummy-token"}
	hangs.Wait, hangs.Timeout = 0, 50*time.Millisecond
	for want, server := range map[string]config.MCPServer{
		`"no-such-program" is not on the PATH; install it, or correct the command`: {Command: []string{"no-such-program"}},
		`cannot start "./absent": no such file or directory`:                       {Command: []string{"./absent"}},
		"TOKEN is not set": {Problem: "TOKEN is not set"},
		"it needs a command, or a url that starts with http:// or https://":          {URL: "localhost:1"},
		"it ended with exit status 3; stderr: ␛[31mError: bad token [hidden]":        exits,
		"it ended with exit status 0; it printed what is not MCP: usage: server DIR": command(t, "usage"),
		"it did not answer in 50ms":        hangs,
		"it sent a message of over 48 MiB": command(t, "endless"),
	} {
		c := start(t, server)
		if got := c.reaches(session.ServerFailed).Problem; !strings.HasSuffix(got, want) {
			t.Errorf("the problem is %q, not %q", got, want)
		}
		if tools := c.Tools(t.Context(), c.env); len(tools) > 0 {
			t.Errorf("it offers %v", tools)
		}
	}
}

func TestALateServerJoinsLater(t *testing.T) {
	late, prompt := command(t, "slow"), command(t, "plain")
	late.Name, late.Wait = "late", 10*time.Millisecond
	c := start(t, late, prompt)
	contains(t, c.Tools(t.Context(), c.env)[0].Name, "mcp__s__")
	contains(t, c.Status()[0], "starting", "has not answered in 10ms")
	if err := os.WriteFile(filepath.Join(c.env.Workspace, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if status := c.reaches(session.ServerReady); status.Problem != "" {
		t.Errorf("the problem stays: %s", status.Problem)
	}
	contains(t, c.Tools(t.Context(), c.env)[0].Name, "mcp__late__")
}

func TestWaitingForToolsCanBeInterrupted(t *testing.T) {
	c := start(t, command(t, "hang"))
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if tools, status := c.Tools(ctx, c.env), c.Status()[0]; len(tools) > 0 || status.State != session.ServerStarting || status.Problem != "" {
		t.Errorf("got %v and %+v", tools, status)
	}
}

func TestAServerThatDiesIsRestartedUntilItIsGivenUp(t *testing.T) {
	c := start(t, command(t, "plain"))
	approved := c.prepare("echo", `{"a":1}`)
	const why = "it ended with exit status 7; stderr: out of memory"
	for range maxRestarts {
		_, err := c.prepare("die", "").Run(t.Context())
		contains(t, err, why, "not repeated")
		contains(t, c.Status()[0], "mcp__s__echo", "restarted, since "+why)
		result, err := approved.Run(t.Context())
		contains(t, fmt.Sprint(result.Text, err), `{"a":1}<nil>`)
	}
	_, err := c.prepare("die", "").Run(t.Context())
	contains(t, err, why)
	contains(t, c.Status()[0], "failed [] given up after 5 restarts, since "+why)
	_, err = approved.Run(t.Context())
	contains(t, err, "is not running", why)

	contains(t, c.Restart("other"), `no MCP server is named "other"`)
	for range 3 {
		if err := c.Restart("s"); err != nil {
			t.Fatal(err)
		}
	}
	c.reaches(session.ServerReady)
	result, err := approved.Run(t.Context())
	contains(t, fmt.Sprint(result.Text, err), `{"a":1}<nil>`)
	c.Close()
	contains(t, c.Restart("s"), "closed")
}

func TestToolsAreBoundedAmongAllServers(t *testing.T) {
	many := newServer()
	for i := range maxTools {
		add(many, fmt.Sprint("t", i), nil)
	}
	second := listen(t, handler(t, many))
	second.Name = "many"
	c := start(t, command(t, "plain"), second)
	if tools := c.Tools(t.Context(), c.env); len(tools) != maxTools {
		t.Errorf("%d tools are offered", len(tools))
	}
	contains(t, c.Status()[1].Problem, "only 92 of its tools")
}
