//go:build linux

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"agent/internal/e2e/need"
	"agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// filesOutsideGit is snapshotOf without the repository's own folder, which a rewind leaves alone.
func (w *world) filesOutsideGit() map[string]string {
	w.t.Helper()
	files := snapshotOf(w.t, w.dir)
	maps.DeleteFunc(files, func(path, _ string) bool { return strings.HasPrefix(path, "/.git/") })
	return files
}

func TestAFeatureTakesOneApprovalAndOneRewindUndoesIt(t *testing.T) {
	t.Parallel()
	change := func(path, from, to string) args { return args{"path": path, "old_string": from, "new_string": to} }
	w := newWorld(t, modeltest.
		Calls("shell", shellCall("git status --short && git log --oneline | head -3")).And("shell", shellCall("ls && wc -l *.go")).
		Calls("grep", args{"pattern": "Greet"}).And("read", args{"path": "greet.go"}).And("read", args{"path": "greet_test.go"}).
		Calls("edit", change("greet.go", `() string { return "Hello" }`, `(name string) string { return "Hello, "+name }`)).
		Calls("edit", change("greet_test.go", `Greet() != "Hello"`, `Greet("Ada") != "Hello, Ada"`)).
		Calls("edit", change("README.md", "Greets.", "Greets by name.")).
		Calls("shell", shellCall("gofmt -w .")).
		Calls("shell", shellCall("go test -vet=off ./... 2>&1 | tail -5")).
		Calls("shell", shellCall("git diff --stat")).
		Calls("shell", shellCall("git add -A && git commit -m \"$(cat <<'EOF'\nGreet by name\nEOF\n)\"")).
		Says("Committed."))
	w.UseWarmGoCache()
	for name, text := range map[string]string{
		"go.mod": "module greet\n\ngo 1.21\n", "README.md": "Greets.\r\n", "untidy.go": "package greet\nvar  Loud=false",
		"greet.go":      "package greet\n\nfunc Greet() string { return \"Hello\" }\n",
		"greet_test.go": "package greet\n\nimport \"testing\"\n\nfunc TestGreet(t *testing.T) {\n\tif Greet() != \"Hello\" {\n\t\tt.Fail()\n\t}\n}\n",
	} {
		w.Write(name, []byte(text))
	}
	w.commitAFile()
	w.Git("config", "user.name", "Ada")
	w.Git("config", "user.email", "ada@example.com")
	before := w.filesOutsideGit()

	term := w.StartTUI("greet by name")
	term.Approval("Edit greet.go", "Switch to auto").Press("C-t", "Enter").SeesIdle("Committed.", "[auto]", "4 files changed")
	events := w.Journal(w.Sessions()[0])
	equal(t, "the approvals", len(only[transcript.Approval](events)), 1)
	var outputs string
	for _, result := range only[transcript.ToolResult](events) {
		equal(t, "the state after "+result.Text, result.State, transcript.CallOK)
		outputs += result.Text
	}
	mentions(t, outputs, "Add the first file", "ok  \tgreet", "] Greet by name")
	equal(t, "that the formatter changed a file that no edit did", w.filesOutsideGit()["/untidy.go"] != before["/untidy.go"], true)

	term.ChooseInRewind("greet by name", "Rewind the conversation and the files").Sees("/rewind can undo this")
	if after := w.filesOutsideGit(); !maps.Equal(after, before) {
		t.Errorf("the files are %q, and were %q", after, before)
	}
}

func TestAutoIsRememberedUntilItIsForgotten(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("shell", shellCall("touch made")).Says("Done."))
	term := w.StartTUI("go")
	term.Approval("touch made").Press("C-t").Sees("[ Switch to auto ]").Press("Enter").Sees("Done.", "[auto]").Quit()
	equal(t, "where the command ran", only[transcript.ToolResult](w.Journal(w.Sessions()[0]))[0].Details.Sandbox, transcript.Sandboxed)
	equal(t, "that it wrote", w.HasFile("made"), true)

	term = w.StartTUI().Sees("[auto]").Submit("/permissions").Sees("new sessions start in auto").Press("Enter").Sees("In auto mode")
	term.Press("Escape").Sees("new sessions start in auto").Press("Down", "Enter").Sees("Forget this mode").Press("Down", "Enter").Sees("no longer remembers")
	w.StartTUI().Sees("[ask]")
}

func TestTheGapsOfLandlockTakeOneRow(t *testing.T) {
	t.Parallel()
	const gaps = "Gaps: readable .env files, writable git hooks and more. See `agent doctor`."
	w := sandboxWorld(t, "Landlock")
	w.StartTUI("--mode", "auto").Sees("[auto]", gaps).Quit()
	term := w.StartTUI("--mode", "plan").Sees("[plan").Press("BTab").Sees("[auto]", "In auto mode", "(Landlock)", gaps).Lacks("put back")
	term.Submit("/permissions").Sees("auto: edit").Press("Enter").Sees("the sandbox has gaps", ".git/hooks", "/dev/shm")
}

func TestShiftTabToAutoRunsTheWaitingCommandInTheSandbox(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "marker")
	w := newWorld(t, modeltest.Calls("shell", shellCall("touch inside "+outside)).Says("Done."))
	term := w.StartTUI("--mode", "accept-edits", "go").Approval("touch inside").Press("BTab", "BTab").Sees("[auto]", "Done.")
	_, err := os.Stat(outside)
	equal(t, "that it wrote inside, and outside", [2]bool{w.HasFile("inside"), err == nil}, [2]bool{true, false})
	term.Submit("/new").Sees("[accept edits]")
}

func TestAPlanIsCarriedOutInAuto(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Says("The plan.").Calls("shell", shellCall("touch made")).Says("Done."))
	term := w.StartTUI("--mode", "plan", "plan it").Sees("[ Go on planning ]").Press("Left").Sees("[ Carry it out in auto ]").Press("Enter")
	term.Sees("Done.", "[auto]", "In auto mode").Lacks("Go on planning")
	mentions(t, w.model.Requests()[1].Last().Text, "Carry out the plan.", "Planning is over")
	equal(t, "that it wrote", w.HasFile("made"), true)
}

func TestAJobsServerHasALinkUntilItStops(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("shell", args{"command": need.Program(t, "python3") + " -m http.server -b 127.0.0.1 0", "background": true}).Says("Serving."))
	w.Write("page.txt", []byte("served"))
	term := w.StartTUI("--mode", "auto", "serve")
	link := regexp.MustCompile(`● (http://[^/\s]+)`).FindStringSubmatch(term.ScreenWith("Serving.", "● http://"))[1]
	response, err := http.Get(link + "/page.txt")
	check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	check(t, err)
	equal(t, "the page", string(body), "served")
	term.Submit("/tasks").Sees("Ctrl+X to stop", link+" · job").Press("C-x").Sees("stopped").Press("Escape").Sees("Message the agent").Lacks("● http://")
}

func TestThePageAnswersForAHostAndForLeavingTheSandbox(t *testing.T) {
	t.Parallel()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "from the site") }))
	defer site.Close()
	w := newWorld(t, modeltest.Calls("shell", shellCall(need.Program(t, "curl")+" -s "+site.URL)).
		Calls("shell", args{"command": "true", "unsandboxed": true, "reason": "It needs the keyring."}).Says("Done."))
	term := w.StartTUI("--mode", "auto", "--companion", "--browser-approvals")
	tab := openPage(t, term.Link()).Submit("go").Sees("network(localhost:").Counts(".approving .answers button", 3).Lacks("Allow once")
	term.Approval("localhost:", "Ctrl+A for this session")
	tab.Click("Allow for the session").Sees("It needs the keyring.", "Outside the sandbox").Counts(".approving .answers button", 2)
	term.Approval("It needs the keyring.", "Outside the sandbox")
	tab.Click("Allow once").Sees("Done.")
	mentions(t, w.model.Requests()[1].Last().Text, "from the site")
}

func TestThePageEditsARule(t *testing.T) {
	t.Parallel()
	w := newWorld(t, modeltest.Calls("shell", shellCall("touch a")).Says("One.").Calls("shell", shellCall("touch a b")).Says("Two."))
	tab := w.OpenCompanion().Submit("go").Sees("shell(touch a)").Click("Edit the rule").Focused("Rule").Type("x" + kb.Enter)
	tab.Click("Always").Sees("shell(touch ax) would not allow this call").HasDraft("")
	tab.Click("Rule").Type(kb.End + kb.ArrowLeft + kb.Backspace + " *").Click("Always").Sees("One.")
	w.Run("send", "again").Prints("Two.")
	equal(t, "that the saved rule allowed the second command", w.HasFile("b"), true)
}
