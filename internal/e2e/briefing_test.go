//go:build unix

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"agent/internal/e2e/need"
	model "agent/internal/model/modeltest"
)

// Git runs git in the workspace, and returns its output.
func (w *world) Git(args ...string) string {
	w.t.Helper()
	command := exec.Command(need.Program(w.t, "git"), append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	command.Dir, command.Env = w.dir, w.env
	output, err := command.CombinedOutput()
	if err != nil {
		w.t.Fatalf("git %q: %v: %s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func (w *world) commitAFile() {
	w.t.Helper()
	w.Write("a.txt", []byte("one\n"))
	w.Git("init", "-b", "topic")
	w.Git("add", ".")
	w.Git("commit", "-m", "Add the first file")
}

func TestTheFirstMessageCarriesTheStateOfTheRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("One.").Says("Two."))
	w.commitAFile()
	w.Configure("[permissions]\ndeny = ['read(*.pem)']")
	for _, name := range []string{"a.txt", "new é.txt", "private key.pem"} {
		w.Write(name, []byte("two\n"))
	}
	equal(t, "stderr", w.Run("send", "first").Stderr.String(), "")
	first := w.model.LastRequest().Messages
	mentions(t, first[1].Text, "first", "Branch: topic", " M a.txt", "new é.txt", "Add the first file")
	omits(t, first[0].Text, "topic", "a.txt")
	omits(t, first[1].Text, "private key")

	w.Git("commit", "-am", "Change it")
	w.Run("send", "-c", "second")
	later := w.model.LastRequest().Messages
	equal(t, "the beginning of the next request", later[0].Text+later[1].Text, first[0].Text+first[1].Text)
	equal(t, "the second message", later[3].Text, "second")
}

func TestLookingAtARepositoryRunsNoProgramThatItNames(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello."))
	w.commitAFile()
	marker := filepath.Join(w.home, "ran")
	w.Write(".gitattributes", []byte("* filter=mark\n"))
	w.Write("a.txt", []byte("two\n")) // At the same size, git must compare the content.
	for _, key := range []string{"core.fsmonitor", "filter.mark.clean"} {
		w.Git("config", key, "touch "+marker+"; cat #")
	}
	w.Git("config", "filter.mark.required", "true")
	w.Run("send", "hi")
	mentions(t, w.model.LastRequest().Last().Text, " M a.txt")
	if _, err := os.Stat(marker); err == nil {
		t.Error("a program of the repository's ran")
	}
}

func TestTheModelIsToldWhatRunsWithoutAsking(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("One.").Says("Two.").Calls("write", args{"path": "a", "content": "a"}).Says("Three.").Says("Four."))
	w.Configure("[permissions]\nallow = ['shell(go test *)']\ndeny = ['read(secrets/**)']")
	w.Run("send", "--allow", "shell(make *)", "hi")
	mentions(t, w.model.LastRequest().Messages[0].Text, "without asking", "shell(go test *), shell(make *)", "denied: read(secrets/**)")
	w.Run("send", "--yes", "hi")
	mentions(t, w.model.LastRequest().Messages[0].Text, "Every call runs without asking")

	term := w.StartTUI("write it")
	term.Approval("Create a").AllowForSession().SeesIdle("Three.").Submit("and now").Sees("Four.")
	requests := w.model.Requests()
	mentions(t, requests[4].Last().Text, "now run without asking: edit(**)")
	equal(t, "the system prompt", requests[4].Messages[0].Text, requests[2].Messages[0].Text)
}

func TestAMentionedFileJoinsTheMessageAsItWasThen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("One.").Says("Two."))
	w.Configure("[permissions]\ndeny = ['read(secret.txt)']")
	for name, text := range map[string]string{
		"src/a.go": "marker-a", "my notes.md": "\xef\xbb\xbfmarker-b\r\n", "c.txt": "marker-c", "long.txt": strings.Repeat("line\n", 100_000),
		"example.com": "withheld-1", ".env": "withheld-2", "secret.txt": "withheld-3", "b": "withheld-4",
	} {
		w.Write(name, []byte(text))
	}
	outside := filepath.Join(w.home, "outside.txt")
	check(t, os.WriteFile(outside, []byte("withheld-5"), 0o600))
	check(t, os.Symlink(outside, filepath.Join(w.dir, "link")))

	w.Run("send", "--yes", `Compare @src/a.go, @"my notes.md" (@c.txt:12) and @src/a.go. Ask me@example.com or @nobody about @b.go @.env @secret.txt @link @long.txt`).
		Prints("Included src/a.go.", "@.env is not included", "@link is not included", "the rule read(secret.txt) denies it")
	sent := w.model.LastRequest().Last().Text
	mentions(t, sent, "marker-b", "marker-c", "2000\tline")
	omits(t, sent, "withheld-", "2001\tline")
	equal(t, "the copies of a.go", strings.Count(sent, "marker-a"), 1)

	w.Write("src/a.go", []byte("changed"))
	w.Run("send", "-c", "again")
	equal(t, "the first message", w.model.LastRequest().Messages[1].Text, sent)
}

func TestMentionedFilesLeaveRoomInTheWindow(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Read."))
	w.Configure("[models.'compat/scripted']\ncontext_window = 8000")
	w.Write("a.txt", []byte(strings.Repeat("a line of twenty one\n", 1500)))
	w.Write("b.txt", []byte(strings.Repeat("marker", 100)))
	w.Run("send", "see @a.txt and @b.txt").Prints("@b.txt is not included: the message has no room")
	mentions(t, w.model.LastRequest().Last().Text, "100\ta line", "use read for the rest")
}

func TestAFileThatIsCompletedInTheTerminalJoinsTheMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Seen."))
	w.Write("my notes.md", []byte("marker"))
	term := w.StartTUI().Type("explain @my").Sees("my notes.md").Press("Enter").Sees(`explain @"my notes.md"`)
	term.Press("Enter").Sees("Included my notes.md.", "Seen.")
	mentions(t, w.model.LastRequest().Last().Text, "marker")
}

func TestAJobsEndIsReportedOnceAtTheNextToolBoundary(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "until [ -e go ]; do sleep 0.05; done; exit 3", "background": true}).
		Calls("shell", args{"command": "touch go"}).
		Answers(func(req model.Request) model.Step {
			sent := string(req.Body)
			switch {
			case req.Last().Text == "after\n":
				return model.Step{Text: "Done."}
			case strings.Contains(sent, "has ended"):
				return rawCall("shell", `{"command":"echo after"}`)
			}
			return rawCall("shell", `{"command":"sleep 0.1; echo $$"}`)
		}))
	w.Run("send", "--yes", "--max-rounds", "200", "go").Prints("has ended: exit code 3")
	equal(t, "the reports", strings.Count(string(w.model.LastRequest().Body), "has ended: exit code 3"), 1)
}
