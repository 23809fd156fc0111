//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	model "agent/internal/model/modeltest"
	"agent/internal/transcript"
)

// Holds requires a file of the workspace to have these bytes.
func (w *world) Holds(name, want string) {
	w.t.Helper()
	if got := string(contentOf(w.t, filepath.Join(w.dir, name))); got != want {
		w.t.Errorf("%s holds %q, not %q", name, got, want)
	}
}

// ToolResults runs a turn in which every call is allowed, and returns the text of each result.
func (w *world) ToolResults(flags ...string) (texts []string) {
	w.t.Helper()
	for _, result := range only[transcript.ToolResult](w.Run(append([]string{"send", "--json", "--yes", "go"}, flags...)...).Events()) {
		texts = append(texts, result.Text)
	}
	return texts
}

func editOf(path, old, replacing string) args {
	return args{"path": path, "old_string": old, "new_string": replacing}
}

func TestAFileThatIsNotUTF8IsNamedSoAndNeverCorrupted(t *testing.T) {
	t.Parallel()
	const shiftJIS, gbk = "\x95\x5C a\\b\n", "\xD6\xD0\xCE\xC4 = 1\n"
	w := newWorld(t, model.Calls("edit", args{"path": "sjis.txt", "old_string": `\`, "new_string": "/", "replace_all": true}).
		Calls("edit", editOf("sjis.txt", `a\b`, "a/b")).
		Calls("read", args{"path": "gbk.txt"}).
		Calls("write", args{"path": "gbk.txt", "content": "中文 = 2\n"}).
		Calls("grep", args{"pattern": "中文"}).Says("Done.").Says("Mentioned."))
	w.Write("sjis.txt", []byte(shiftJIS))
	w.Write("gbk.txt", []byte(gbk))

	results := w.ToolResults()
	w.Holds("sjis.txt", "\x95\x5C a/b\n")
	w.Holds("gbk.txt", gbk)
	for _, i := range []int{0, 2, 3} {
		requireInOrder(t, results[i], "not UTF-8")
	}
	requireInOrder(t, results[4], "No matches.", "Not UTF-8", "gbk.txt")
	notices := only[transcript.Notice](w.Run("send", "--json", "explain @gbk.txt").Events())
	requireInOrder(t, notices[len(notices)-1].ForModel, "not UTF-8", " = 1")
}

func TestAWriteKeepsTheFilesForm(t *testing.T) {
	t.Parallel()
	var script model.Script
	files := []struct{ name, before, after string }{
		{"bom.txt", "\uFEFFa\r\n", "\uFEFFé\r\nb\r\n"},
		{"le.txt", "\xFF\xFEa\x00\r\x00\n\x00", "\xFF\xFE\xE9\x00\r\x00\n\x00b\x00\r\x00\n\x00"},
		{"be.txt", "\xFE\xFF\x00a\x00\n", "\xFE\xFF\x00\xE9\x00\n\x00b\x00\n"},
		{"latin.txt", "caf\xE9\n", "\xE9\nb\n"},
		{"mostly-lf.txt", "a\r\nb\nc\n", "é\nb\n"},
	}
	for _, f := range files {
		script = script.Calls("read", args{"path": f.name}).Calls("write", args{"path": f.name, "content": "é\nb\n"})
	}
	w := newWorld(t, script.Says("Done."))
	for _, f := range files {
		w.Write(f.name, []byte(f.before))
	}
	results := w.ToolResults()
	for _, f := range files {
		w.Holds(f.name, f.after)
	}
	requireInOrder(t, results[1], "keeps its byte order mark and CRLF")
}

func TestAnEditSeesOverlapsAndTypography(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("edit", editOf("a.txt", "aa", "b")).Calls("edit", editOf("q.txt", `"hi"`, `"hello"`)).Says("Done."))
	w.Write("a.txt", []byte("aaa\n"))
	w.Write("q.txt", []byte("say “hi”\n"))
	results := w.ToolResults()
	w.Holds("a.txt", "aaa\n")
	w.Holds("q.txt", "say “hello”\n")
	requireInOrder(t, results[0], "ambiguous")
	requireInOrder(t, results[1], "U+201C")
}

func TestAChangeSaysThatItPartsAHardLink(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("edit", editOf("a", "one", "two")).
		Calls("read", args{"path": "b"}).Calls("write", args{"path": "b", "content": "three\n"}).Says("Done."))
	w.Write("a", []byte("one\n"))
	for _, name := range []string{"b", "c"} {
		check(t, os.Link(filepath.Join(w.dir, "a"), filepath.Join(w.dir, name)))
	}
	results := w.ToolResults()
	requireInOrder(t, results[0], "Edited a", "hard link")
	requireInOrder(t, results[2], "Wrote b", "hard link")
	w.Holds("c", "one\n")
}

func TestAWritableFileIsEditedInAFolderThatIsNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("edit", editOf("locked/a", "a long line", "short")).
		Calls("write", args{"path": "locked/new", "content": "x"}).Says("Done."))
	w.Write("locked/a", []byte("a long line\n"))
	locked, send := filepath.Join(w.dir, "locked"), w.Command("send", "--json", "--yes", "go")
	check(t, os.Chmod(locked, 0o555))
	t.Cleanup(func() { _ = os.Chmod(locked, 0o755) })
	if os.Getuid() == 0 { // Root may write anywhere.
		const nobody = 65534
		send.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		for _, dir := range []string{filepath.Dir(binary), filepath.Dir(w.dir)} {
			check(t, os.Chmod(dir, 0o755))
		}
		for _, path := range []string{w.dir, w.home, filepath.Join(locked, "a")} {
			check(t, os.Chown(path, nobody, nobody))
		}
	}
	results := only[transcript.ToolResult](start(t, send).Exits(0).Events())
	w.Holds("locked/a", "short\n")
	requireInOrder(t, results[1].Text, "the folder", "locked is not writable")
}

func TestSearchesFindNamesWithBracketsAndNameTheLinksThatTheySkip(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("glob", args{"pattern": "app/[slug]/*.tsx"}).Calls("grep", args{"pattern": "needle"}).Says("Done."))
	w.Write("app/[slug]/page.tsx", nil)
	elsewhere := t.TempDir()
	check(t, os.WriteFile(filepath.Join(elsewhere, "a"), []byte("needle\n"), 0o644))
	check(t, os.Symlink(elsewhere, filepath.Join(w.dir, "lib")))
	results := w.ToolResults()
	equal(t, "what glob finds", results[0], "app/[slug]/page.tsx\n")
	requireInOrder(t, results[1], "No matches.", "not followed: lib.")
}

func TestAWriteNeedsEveryLineToHaveBeenRead(t *testing.T) {
	t.Parallel()
	write := args{"path": "a.txt", "content": "new\n"}
	w := newWorld(t, model.Calls("read", args{"path": "a.txt", "limit": 1}).Calls("write", write).
		Calls("read", args{"path": "a.txt", "offset": 3}).Calls("write", write).Says("With a gap.").
		Calls("read", args{"path": "./link", "offset": 2}).Calls("write", write).Says("All of it."))
	w.Write("a.txt", []byte("1\n2\n3\n"))
	check(t, os.Symlink("a.txt", filepath.Join(w.dir, "link")))
	results := w.ToolResults()
	w.Holds("a.txt", "1\n2\n3\n")
	requireInOrder(t, results[3], "nothing was written", "offset 2")
	w.ToolResults("-c")
	w.Holds("a.txt", "new\n")
}

func TestWhatASubagentOrASummaryHasSeenAllowsNoWrite(t *testing.T) {
	t.Parallel()
	read, write := args{"path": "a.txt"}, args{"path": "a.txt", "content": "new\n"}
	w := newWorld(t, model.Calls("task", args{"prompt": "Read it."}).Calls("read", read).Says("Read.").Calls("write", write).
		Calls("read", read).Calls("task", args{"prompt": "Write it."}).Calls("write", write).Says("Refused.").Says("Delegated.").
		Says("The gist.").Calls("write", write).Says("Compacted before."))
	w.Configure(`permissions.allow = ["edit"]`)
	w.Write("a.txt", []byte("the user's\n"))
	term := w.StartTUI("go").Sees("Delegated.", "/help for keys")
	term.Submit("/compact").Sees("Compacted.").Submit("again").Sees("Compacted before.")
	w.Holds("a.txt", "the user's\n")
}

func TestARewindForgetsTheReadsThatItUndoes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("read", args{"path": "a.txt"}).Says("Read it.").Calls("write", args{"path": "a.txt", "content": "new\n"}).Says("Tried."))
	w.Configure(`permissions.allow = ["edit"]`)
	w.Write("a.txt", []byte("the user's\n"))
	term := w.StartTUI("go").Sees("Read it.", "/help for keys").Submit("/rewind").Sees("Enter for a preview", "go")
	term.Press("Enter").Sees("Rewind the conversation").Press("Down", "Enter").Lacks("Read it.").Sees("› go")
	term.Press("Enter").Sees("Tried.")
	w.Holds("a.txt", "the user's\n")
}

func TestAWorkspaceThatHasGoneIsNamedAsTheCause(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": `rmdir "$PWD"`}).
		Calls("shell", args{"command": "true"}).Calls("shell", args{"command": "true", "background": true}).
		Calls("read", args{"path": "a"}).Calls("glob", args{"pattern": "*"}).Calls("write", args{"path": "a", "content": "x"}).Says("Done."))
	for _, result := range w.ToolResults()[1:] {
		requireInOrder(t, result, filepath.Base(w.dir)+" no longer exists")
	}

	w = newWorld(t, model.Script{})
	term := w.StartTUI()
	check(t, os.Remove(w.dir))
	term.Submit("!true").Sees("the workspace's folder")
}

func TestACommandsOutputIsWhatATerminalWouldShow(t *testing.T) {
	t.Parallel()
	const command = `printf '\033[1;31mred\033[0m\n10%%\r50%%\r100%%\n'`
	w := newWorld(t, model.Calls("shell", args{"command": command}).Calls("shell", args{"command": command, "background": true}).Answers(awaitsJob))
	results := w.ToolResults()
	equal(t, "the output", results[0], "red\n100%\n")
	// A job that is slow to start gives its output to the call that waits for it.
	if !slices.ContainsFunc(results[1:], func(text string) bool { return strings.HasPrefix(text, "red\n100%\n[") }) {
		t.Errorf("the job's results are %q", results[1:])
	}
	requireInOrder(t, w.MarkdownOf(w.Sessions()[0]), "```text\nred\n100%\n```")
}

func TestALineThatReadCutIsNotOverwritten(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 9000) + "end\n"
	read, write := args{"path": "a"}, args{"path": "a", "content": "new\n"}
	w := newWorld(t, model.Calls("read", read).Calls("write", write).Calls("edit", editOf("a", "end", "END")).
		Calls("write", args{"path": "own", "content": long}).Calls("read", args{"path": "own"}).
		Calls("write", args{"path": "own", "content": "new\n"}).Says("Done."))
	w.Write("a", []byte(long))
	requireInOrder(t, w.ToolResults()[1], "line 1", "nothing was written", "use edit")
	w.Holds("a", strings.Replace(long, "end", "END", 1))
	w.Holds("own", "new\n")
}

func TestTheReadsOfOneReplyAddUp(t *testing.T) {
	t.Parallel()
	write := model.Call{Name: "write", Arguments: `{"path":"g","content":"new\n"}`}
	w := newWorld(t, model.Answers(func(req model.Request) model.Step {
		switch len(carriedBy(req).results) {
		case 0:
			return model.Step{Calls: []model.Call{
				{Name: "read", Arguments: `{"path":"g","offset":1990}`}, {Name: "read", Arguments: `{"path":"g"}`}, write,
			}}
		case 3:
			return model.Step{Calls: []model.Call{write}}
		}
		return model.Step{Text: "Done."}
	}))
	w.Write("g", []byte(strings.Repeat("x\n", 3000)))
	requireInOrder(t, w.ToolResults()[2], "have not seen")
	w.Holds("g", "new\n")
}
