//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	model "agent/internal/model/modeltest"
)

func (term *terminal) HasTitle(title string) *terminal {
	term.t.Helper()
	waitForText(term.t, func() string { return term.run("display-message", "-p", "<#{pane_title}>") }, "<"+title+">")
	return term
}

func TestCtrlZSuspendsAndFgComesBackAtTheNewSize(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello."))
	term := w.inTerminal("sh", "-i")
	term.run("select-pane", "-T", "mine")
	term.Submit(binary + "; echo back").Sees("›").Submit("hi").Sees("Hello.").HasTitle("hi · agent").Type("a draft").Sees("a draft")
	term.Press("C-z").Lacks("a draft").HasTitle("mine").Sees("Stopped").Submit("echo $((6*7))nd").Sees("42nd")
	term.run("resize-window", "-x", "100", "-y", "30")
	term.Submit("fg").Sees("Hello.", "› a draft", strings.Repeat("─", 100)).HasTitle("hi · agent")
	term.Type(" more").Sees("a draft more").Press("C-c", "C-d").Sees("To continue").HasTitle("mine")
}

func TestAResizeLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	term := newWorld(t, model.Calls("shell", args{"command": "go test ./x"})).StartTUI().Submit("hi")
	term.Approval()
	term.run("resize-window", "-x", "5", "-y", "16")
	term.Sees("┃ R…")
	term.run("resize-window", "-x", "40", "-y", "16")
	term.Sees("[ Deny ] 2/6")
	term.run("resize-window", "-x", "80", "-y", "12")
	before := strings.Fields(term.ScreenWith("Allow once", "test *)"))
	equal(t, "how often the rule shows", strings.Count(strings.Join(before, " "), "test *)"), 1)
}

func TestAlwaysSavesTheRuleThatWasShown(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "git add a.txt"}).Says("Added.").Calls("shell", args{"command": "git add ."}).Says("Again."))
	w.commitAFile()
	term := w.StartTUI().Submit("add")
	term.Approval("$ git add a.txt").Press("Right", "Right", "Right").Sees("[ Always ]", "Saves for this workspace: shell(git add *)")
	term.Press("Enter").Sees("Added.").Quit()
	w.Run("send", "add").Exits(0).Prints("Again.")
}

func TestSendsPromptTakesAMessageAndSavesARule(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Calls("shell", args{"command": "ls -a"}).Calls("shell", args{"command": "ls -l"}).Says("Listed.").
		Calls("shell", args{"command": "ls"}).Says("Again."))
	w.InTerminal("send", "list").Sees("shell(ls *)", "Allow?").Submit("n Use -L").Sees("│ ls -l").Submit("s").Sees("[exit 0]")
	equal(t, "what the model was told", w.model.Requests()[1].Last().Text, "denied by the user, who says: Use -L")
	w.Run("send", "list").Exits(0).Prints("Again.")
}

func TestADesktopNoticeIsSentAndAPortOpenedElsewhereShowsAtOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t, model.Says("Hello."))
	w.Configure("terminal.notify = 'desktop'\n")
	term, raw := w.StartTUI(), filepath.Join(t.TempDir(), "raw")
	term.run("pipe-pane", "cat > "+raw)
	term.Submit("hi").Sees("Hello.", "/help for keys")
	waitForText(t, func() string { sent, _ := os.ReadFile(raw); return string(sent) }, "\x1b]9;Finished · hi · agent\a")
	w.Run("companion", "--no-open").Exits(0)
	term.Sees("web :")
}
