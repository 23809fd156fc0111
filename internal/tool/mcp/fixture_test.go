package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"agent/internal/config"
	"agent/internal/session"
	"agent/internal/tool"
)

const patience = time.Minute

// TestMain makes the test binary a server when it is run as "serve MANNER".
func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == "serve" {
		serve(os.Args[2])
		return
	}
	goleak.VerifyTestMain(m)
}

func serve(manner string) {
	switch manner {
	case "exit":
		fmt.Fprintf(os.Stderr, "\x1b[31mError: bad token %s\n    at main (index.js:1)\n", os.Getenv("API_TOKEN"))
		os.Exit(3)
	case "asking":
		s := newServer()
		addAsking(s)
		_ = s.Run(context.Background(), &sdk.StdioTransport{})
		return
	case "usage":
		fmt.Println("usage: server DIR")
		return
	case "hang":
		signal.Ignore(syscall.SIGTERM)
		time.Sleep(patience)
	case "slow":
		for _, err := os.Stat("go"); err != nil; _, err = os.Stat("go") {
			time.Sleep(5 * time.Millisecond)
		}
	case "endless":
		for {
			fmt.Print(strings.Repeat("x", 1<<20))
		}
	case "noisy":
		fmt.Print("Listening…\n\n{\"level\":\"info\"}\n[1]\n")
		fmt.Fprint(os.Stderr, strings.Repeat("a line of the log\n", 1<<20))
	case "parent":
		child := exec.Command(os.Args[0], "serve", "hang")
		child.Stdout = os.Stdout
		if child.Start() == nil {
			_ = os.WriteFile("pids", fmt.Append(nil, os.Getpid(), child.Process.Pid), 0o600)
		}
		signal.Ignore(syscall.SIGTERM)
		defer time.Sleep(patience)
	}
	_ = newServer().Run(context.Background(), &sdk.StdioTransport{})
}

func add(s *sdk.Server, name string, run func(context.Context, *sdk.CallToolRequest) string) {
	s.AddTool(&sdk.Tool{
		Name: name, InputSchema: json.RawMessage(`{"type":"object"}`),
		Annotations: &sdk.ToolAnnotations{ReadOnlyHint: name == "echo"},
	}, func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: run(ctx, req)}}, IsError: name == "fail"}, nil
	})
}

func newServer() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "fixture"}, &sdk.ServerOptions{PageSize: 2})
	echo := func(_ context.Context, req *sdk.CallToolRequest) string { return string(req.Params.Arguments) }
	add(s, "echo", echo)
	add(s, "fail", echo)
	add(s, "where", func(ctx context.Context, req *sdk.CallToolRequest) string {
		dir, _ := os.Getwd()
		roots, err := req.Session.ListRoots(ctx, nil) //nolint:staticcheck // Servers of files still ask for roots.
		if err != nil {
			return err.Error()
		}
		return strings.Join([]string{dir, roots.Roots[0].URI, os.Getenv("FOLDER"), os.Getenv("API_TOKEN")}, " ")
	})
	add(s, "die", func(context.Context, *sdk.CallToolRequest) string {
		fmt.Fprintln(os.Stderr, "out of memory")
		os.Exit(7)
		return ""
	})
	add(s, "grow", func(context.Context, *sdk.CallToolRequest) string {
		add(s, "grown", echo)
		return ""
	})
	blocked, cancelled := make(chan string, 9), make(chan string, 9)
	add(s, "block", func(ctx context.Context, _ *sdk.CallToolRequest) string {
		blocked <- "blocked"
		<-ctx.Done()
		cancelled <- "cancelled"
		return ""
	})
	add(s, "blocked", func(context.Context, *sdk.CallToolRequest) string { return <-blocked })
	add(s, "cancelled", func(context.Context, *sdk.CallToolRequest) string { return <-cancelled })
	return s
}

func command(t *testing.T, manner string) config.MCPServer {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	return config.MCPServer{Name: "s", Command: []string{self, "serve", manner}, Wait: patience, Timeout: patience}
}

// client drives Servers as the harness does.
type client struct {
	*Servers
	t   *testing.T
	env tool.Env
}

func start(t *testing.T, servers ...config.MCPServer) client {
	env := tool.Env{Workspace: t.TempDir(), OutputDir: t.TempDir()}
	s := Start(servers, Options{Workspace: env.Workspace, Environ: []string{"GORACE=atexit_sleep_ms=0"}, Version: "test"})
	t.Cleanup(s.Close)
	return client{s, t, env}
}

func (c client) tool(name string) tool.Tool {
	c.t.Helper()
	tools := c.Tools(c.t.Context(), c.env)
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == "mcp__s__"+name })
	if i < 0 {
		c.t.Fatalf("no tool %s: %+v", name, c.Status())
	}
	return tools[i]
}

func (c client) prepare(name, arguments string) *tool.Action {
	c.t.Helper()
	action, err := c.tool(name).Prepare(c.t.Context(), tool.Call{Arguments: json.RawMessage(arguments)})
	if err != nil {
		c.t.Fatal(err)
	}
	return action
}

func (c client) call(name, arguments string) string {
	c.t.Helper()
	result, err := c.prepare(name, arguments).Run(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	return result.Text
}

// until waits for the first server's status to satisfy ok.
func (c client) until(ok func(session.Server) bool) session.Server {
	c.t.Helper()
	for {
		changed, status := c.Changed(), c.Status()[0]
		if ok(status) {
			return status
		}
		select {
		case <-changed:
		case <-time.After(patience):
			c.t.Fatalf("the status stays %+v", status)
		}
	}
}

func (c client) reaches(state string) session.Server {
	c.t.Helper()
	return c.until(func(s session.Server) bool { return s.State == state })
}

func contains(t *testing.T, got any, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text := fmt.Sprint(got); !strings.Contains(text, want) {
			t.Errorf("%q is not in %.2000q", want, text)
		}
	}
}
