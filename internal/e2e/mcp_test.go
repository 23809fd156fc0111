//go:build unix

package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
)

// referenceServer is the command of one of the protocol's own servers.
func referenceServer(t *testing.T, name string, args ...string) []string {
	t.Helper()
	return append([]string{need.Program(t, "node"), need.NodeModule(t, "@modelcontextprotocol/server-"+name+"/dist/index.js")}, args...)
}

// mcpTable configures a server that leaves its process's ID in NAME.pid.
func mcpTable(name string, command ...string) string {
	words := fmt.Sprintf(`"sh", "-c", 'echo $$ > %s.pid; exec "$@"', "sh"`, name)
	for _, word := range command {
		words += ", " + strconv.Quote(word)
	}
	return fmt.Sprintf("[mcp.%s]\ncommand = [%s]\nwait_seconds = 60\n", name, words)
}

func (w *world) ServerPID(name string) (pid int) {
	w.t.Helper()
	eventually(w.t, func() string {
		text, _ := os.ReadFile(filepath.Join(w.dir, name+".pid"))
		if _, err := fmt.Sscanf(string(text), "%d\n", &pid); err != nil {
			return "the server " + name + " has not started"
		}
		return ""
	})
	return pid
}

// ModelGot requires the texts in what the last request says of the tools'
// results, and returns the images that came with them.
func (w *world) ModelGot(texts ...string) (images [][]byte) {
	w.t.Helper()
	requests, results := w.model.Requests(), ""
	for _, message := range requests[len(requests)-1].Messages {
		if images = append(images, message.Images...); message.Role == "tool" {
			results += message.Text + "\n"
		}
	}
	for _, text := range texts {
		if !strings.Contains(results, text) {
			w.t.Fatalf("no %q in:\n%s", text, results)
		}
	}
	return images
}

func TestAnMCPCallAsksAndRunsOnlyWhenAllowed(t *testing.T) {
	t.Parallel()
	write := func(name string) args { return args{"path": name, "content": "from the server"} }
	w := newWorld(t, model.Calls("mcp__files__write_file", write("denied.txt")).Calls("mcp__files__write_file", write("allowed.txt")).
		Calls("mcp__files__read_text_file", args{"path": "allowed.txt"}).Says("Done."))
	w.Configure(mcpTable("files", referenceServer(t, "filesystem", ".")...))

	term := w.StartTUI().Submit("write")
	term.Approval("write_file", "files", `"path": "denied.txt"`).Deny()
	term.Approval(`"path": "allowed.txt"`).Allow()
	term.Approval("read_text_file").Allow() // It is marked read-only, and asks all the same.
	term.Sees("Done.").Quit()
	w.ModelGot("from the server")
	if _, err := os.Stat(filepath.Join(w.dir, "denied.txt")); err == nil {
		t.Error("the denied call ran")
	}
	waitUntilGone(t, w.ServerPID("files"))
}

func TestRulesBindMCPTools(t *testing.T) {
	t.Parallel()
	round := func(s model.Script) model.Script {
		return s.Calls("mcp__files__write_file", args{"path": "new.txt", "content": "new"}).
			And("mcp__files__move_file", args{"source": "kept.txt", "destination": "moved.txt"}).
			And("mcp__files__read_text_file", args{"path": "absent.txt"}).Says("Done.")
	}
	w := newWorld(t, round(round(model.Script{})))
	w.Write("kept.txt", []byte("kept"))
	w.Configure("[permissions]\ndeny = [\"mcp__files__move_file\"]\n" + mcpTable("files", referenceServer(t, "filesystem", ".")...))

	w.Start("send", "go").Exits(3).Prints("--allow", "mcp__files__write_file")
	if _, err := os.Stat(filepath.Join(w.dir, "new.txt")); err == nil {
		t.Error("the call ran with no rule")
	}
	w.Run("send", "--allow", "mcp__files__*", "go")
	w.ModelGot("Successfully wrote", "denied by the user's rule mcp__files__move_file", "ENOENT")
	equal(t, "new.txt", string(contentOf(t, filepath.Join(w.dir, "new.txt"))), "new")
	equal(t, "kept.txt", string(contentOf(t, filepath.Join(w.dir, "kept.txt"))), "kept")
	waitUntilGone(t, w.ServerPID("files"))
}

// serveEverything returns the URL of server-everything in its HTTP mode. Given a
// port it would listen on every interface, so it gets a socket, behind a proxy.
func serveEverything(t *testing.T) string {
	words := referenceServer(t, "everything", "streamableHttp")
	dir, err := os.MkdirTemp("", "mcp-") // a test's own folder is too long for a socket
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket, command := filepath.Join(dir, "s"), exec.Command(words[0], words[1:]...)
	command.Env = []string{"PORT=" + socket}
	start(t, command).Prints("listening")
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		ErrorLog: log.New(io.Discard, "", 0),
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}},
	})
	t.Cleanup(proxy.Close)
	return proxy.URL + "/mcp"
}

func TestEveryKindOfMCPResultReachesTheModel(t *testing.T) {
	t.Parallel()
	for name, table := range map[string]func(*testing.T) string{
		"stdio": func(t *testing.T) string { return mcpTable("all", referenceServer(t, "everything")...) },
		"http": func(t *testing.T) string {
			return fmt.Sprintf("[mcp.all]\nurl = %q\nwait_seconds = 60\n", serveEverything(t))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, model.Calls("mcp__all__get-sum", args{"a": 19, "b": 23}).
				And("mcp__all__get-sum", args{"a": "x"}).
				And("mcp__all__get-structured-content", args{"location": "Chicago"}).
				And("mcp__all__get-resource-links", args{"count": 1}).
				And("mcp__all__get-resource-reference", nil).
				And("mcp__all__get-env", nil).
				And("mcp__all__get-tiny-image", nil).Says("Done."))
			w.Configure(table(t))
			w.Run("send", "--allow", "mcp__all__*", "go").Prints("Done.")
			images := w.ModelGot("is 42", "Invalid arguments", `"humidity"`, "[Link: demo://", "[Resource: demo://", "[Attached: get-tiny-image.png")
			equal(t, "the number of images", len(images), 1)
			if strings.Contains(string(w.model.Requests()[1].Body), "AGENT_API_KEY") {
				t.Error("the server has the model's key")
			}
		})
	}
}

func TestAnMCPImageShowsInTheBrowser(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("mcp__all__get-tiny-image", nil).Says("That is the logo."))
	w.Configure("[permissions]\nallow = [\"mcp__all__*\"]\n" + mcpTable("all", referenceServer(t, "everything")...))
	tab := w.OpenCompanion().Submit("show the logo").Sees("That is the logo.").DecodesImages("20")
	tab.Reload().Sees("get-tiny-image.png").DecodesImages("20")
	equal(t, "the number of images", len(w.ModelGot("[Attached: ")), 1)
}

func TestAnMCPSoundPlaysInTheBrowserAndStaysFromTheModel(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("mcp__files__read_media_file", args{"path": "tone.wav"}).Says("Listen."))
	w.Write("tone.wav", silence(80_000))
	w.Configure(mcpTable("files", referenceServer(t, "filesystem", ".")...))
	w.Run("send", "--allow", "mcp__files__*", "play it")
	w.ModelGot("[Attached: read_media_file.wav, audio/wav")
	if strings.Contains(string(w.model.Requests()[1].Body), "AAAAAAAA") {
		t.Error("the model got the sound's bytes")
	}
	w.OpenCompanion().Sees("Listen.").Has(`document.querySelector("figure audio")?.duration > 0`, "true")
}

func TestADeadMCPServerIsANotice(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Done."))
	w.Configure(mcpTable("dead", "sh", "-c", "echo no database >&2; exit 3") + "[mcp.absent]\ncommand = [\"no-such-program\"]\n")
	w.Run("send", "go").Prints("Done.", "MCP server dead", "exit status 3", "no database", `"no-such-program" is not on the PATH`)
}

func TestAHangingMCPServerNeitherDelaysThePromptNorOutlivesAgent(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*terminal){
		"quit":    func(term *terminal) { term.Press("C-u").Quit() },
		"hang up": (*terminal).Close,
		"kill":    func(term *terminal) { term.Signal(syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, model.Script{})
			table := mcpTable("stuck", "sh", "-c", `trap "" TERM HUP; echo noise >&2; sleep 300 & echo $! > child.pid; wait`)
			w.Configure(strings.Replace(table, "= 60", "= 300", 1))
			term := w.StartTUI()
			server, child := w.ServerPID("stuck"), w.ServerPID("child")
			end(term.Type("a draft").Sees("a draft").Lacks("noise"))
			waitUntilGone(t, server)
			waitUntilGone(t, child)
		})
	}
}
